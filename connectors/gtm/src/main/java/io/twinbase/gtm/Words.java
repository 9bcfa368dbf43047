package io.twinbase.gtm;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** A request to the agent, or a part of one: raw strings, in the order in which it reads them. */
final class Words {
  private final List<String> all = new ArrayList<>();

  static Words of(String first) {
    return new Words().add(first);
  }

  Words add(String raw) {
    all.add(raw);
    return this;
  }

  Words add(long number) {
    return add(Long.toString(number));
  }

  Words add(Words more) {
    all.addAll(more.all);
    return this;
  }

  /** Their number, and then each. */
  Words list(Collection<String> raws) {
    add(raws.size());
    all.addAll(raws);
    return this;
  }

  Words each(Collection<Words> parts) {
    add(parts.size());
    parts.forEach(this::add);
    return this;
  }

  List<String> all() {
    return all;
  }
}
