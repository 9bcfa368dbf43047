package io.twinbase.gtm;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * A request to the M agent, or a part of a request. It holds raw strings in the order in which the
 * agent reads them.
 */
final class MumpsAgentRequest {
  private final List<String> all = new ArrayList<>();

  static MumpsAgentRequest of(String first) {
    return new MumpsAgentRequest().add(first);
  }

  MumpsAgentRequest add(String raw) {
    all.add(raw);
    return this;
  }

  MumpsAgentRequest add(long number) {
    return add(Long.toString(number));
  }

  MumpsAgentRequest add(MumpsAgentRequest more) {
    all.addAll(more.all);
    return this;
  }

  /** Adds the number of strings, followed by the strings. */
  MumpsAgentRequest list(Collection<String> raws) {
    add(raws.size());
    all.addAll(raws);
    return this;
  }

  MumpsAgentRequest each(Collection<MumpsAgentRequest> parts) {
    add(parts.size());
    parts.forEach(this::add);
    return this;
  }

  List<String> all() {
    return all;
  }
}
