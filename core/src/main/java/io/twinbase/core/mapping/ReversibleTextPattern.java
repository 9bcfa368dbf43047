package io.twinbase.core.mapping;

import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ValueCaster;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A pattern such as {@code usr_{}}, which formats values as text and parses the text back. */
public final class ReversibleTextPattern {
  public static final String PLACEHOLDER = "{}";

  private final List<String> texts;
  private final Pattern pattern;

  public ReversibleTextPattern(String text) {
    texts = List.of(text.split(Pattern.quote(PLACEHOLDER), -1));
    // Every placeholder but the last matches only integers, so that a text can be parsed in only
    // one way.
    StringBuilder regex = new StringBuilder(Pattern.quote(texts.get(0)));
    for (int i = 1; i < texts.size(); i++) {
      regex
          .append(i == placeholderCount() ? "(.*)" : "(-?\\d++)")
          .append(Pattern.quote(texts.get(i)));
    }
    pattern = Pattern.compile(regex.toString(), Pattern.DOTALL);
  }

  public int placeholderCount() {
    return texts.size() - 1;
  }

  public Value.Text fill(List<Value> values) {
    StringBuilder text = new StringBuilder(texts.get(0));
    for (int i = 0; i < placeholderCount(); i++) {
      text.append(Values.text(values.get(i))).append(texts.get(i + 1));
    }
    return new Value.Text(text.toString());
  }

  /** The values that would give exactly this text. */
  public Optional<List<Value>> parse(Value held, List<ColumnType> types) {
    Matcher holes = pattern.matcher(Values.text(held));
    if (!(held instanceof Value.Text) || !holes.matches()) {
      return Optional.empty();
    }
    try {
      return Optional.of(
              IntStream.range(0, placeholderCount())
                  .mapToObj(i -> ValueCaster.to(types.get(i), new Value.Text(holes.group(i + 1))))
                  .toList())
          .filter(values -> fill(values).equals(held));
    } catch (ValueMismatchException e) {
      return Optional.empty();
    }
  }

  @Override
  public String toString() {
    return String.join(PLACEHOLDER, texts);
  }
}
