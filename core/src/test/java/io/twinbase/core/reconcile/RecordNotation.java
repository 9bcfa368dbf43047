package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.record.ElementOrder;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads and prints the short form in which tables of cases state records and conflicts.
 *
 * <p>A record is its fields, as in {@code a=5 lines[7].qty=2}, or {@code none}. The order of an
 * array is {@code lines[]=8,7}. A conflict is {@code EDIT a=5 vs a=3: docs}: its kind, the version
 * of {@code shop}, the version of {@code docs}, and its outcome.
 */
final class RecordNotation {
  private static final Pattern ROW_STEP = Pattern.compile("(\\w+)(?:\\[(\\d+)])?");

  private RecordNotation() {}

  static List<String> split(String text, String separator) {
    return Pattern.compile(separator, Pattern.LITERAL)
        .splitAsStream(text)
        .map(String::strip)
        .filter(part -> !part.isEmpty())
        .toList();
  }

  static RowPath row(String path) {
    RowPath row = RowPath.ROOT;
    for (Matcher step = ROW_STEP.matcher(path); step.find(); ) {
      row =
          row.child(step.group(1), step.group(2) == null ? Key.NONE : Key.of(value(step.group(2))));
    }
    return row;
  }

  static FieldPath field(String path) {
    int dot = path.lastIndexOf('.');
    return new FieldPath(row(path.substring(0, dot + 1)), path.substring(dot + 1));
  }

  static Value value(String text) {
    if (text.equals("null")) {
      return NULL;
    }
    return text.matches("-?\\d+") ? new Value.Int(Long.parseLong(text)) : new Value.Text(text);
  }

  static Value value(FieldPath field, String text) {
    return ElementOrder.embedOf(field).isEmpty()
        ? value(text)
        : new ElementOrder(split(text, ",").stream().map(key -> Key.of(value(key))).toList())
            .value();
  }

  static String print(RecordContent content) {
    List<String> words = new ArrayList<>();
    content.forEach(
        (path, row) -> {
          if (row.isEmpty() && !path.isRoot()) {
            words.add(path.toString());
          }
          new TreeMap<>(row.values())
              .forEach((column, value) -> words.add(print(new FieldPath(path, column), value)));
        });
    return content.exists() ? String.join(" ", words) : "none";
  }

  private static String print(FieldPath field, Value value) {
    return field
        + "="
        + (ElementOrder.embedOf(field).isEmpty()
            ? Values.text(value)
            : ElementOrder.of(value).keys().stream().map(Key::toString).collect(joining(",")));
  }

  /** Prints a conflict. {@code withoutWinner} is the outcome to show if neither side won. */
  static String print(Mapping mapping, Conflict conflict, String withoutWinner) {
    return String.format(
        Locale.ROOT,
        "%s %s vs %s: %s",
        conflict.kind(),
        print(conflict.versions().get(mapping.columnSide()).content()),
        print(conflict.versions().get(mapping.columnSide().other()).content()),
        conflict.winner() == null ? withoutWinner : mapping.store(conflict.winner()));
  }
}
