package io.twinbase.gtm;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.RunSchedule;
import io.twinbase.core.schema.Column;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A column of a view.
 *
 * @param invalidAsNull whether a value that cannot be converted is treated as NULL
 * @param references the view whose key this column holds, if the configuration declares one
 */
record GtmViewColumn(
    String name,
    MumpsValueCodec codec,
    Source source,
    boolean invalidAsNull,
    boolean unique,
    @Nullable String references) {
  /** The source of a column's values. */
  sealed interface Source {}

  /**
   * A column that comes from the subscript variable with the given index. A node whose subscript is
   * among the exceptions is not a row.
   */
  record Subscript(int index, List<String> exceptions) implements Source {}

  /**
   * A column that comes from a piece of the view's node with the given index. Piece 0 is the node's
   * whole value.
   */
  record Piece(int node, String delimiter, int number) implements Source {
    String of(String value) {
      int start = 0;
      for (int piece = 1; piece < number; piece++) {
        int end = value.indexOf(delimiter, start);
        if (end < 0) {
          return "";
        }
        start = end + delimiter.length();
      }
      int end = number == 0 ? -1 : value.indexOf(delimiter, start);
      return value.substring(start, end < 0 ? value.length() : end);
    }

    /** Returns M code that extracts this piece from the result of the given M code. */
    String code(String value) {
      return number == 0
          ? value
          : "$zpiece("
              + value
              + delimiter
                  .chars()
                  .mapToObj(Integer::toString)
                  .collect(joining(",", ",$zchar(", "),"))
              + number
              + ")";
    }
  }

  /**
   * A column that is computed by M code. The code finds the row's keys in {@code %twk} and its node
   * values in {@code %twv}.
   *
   * @param reads the nodes outside the row that the column depends on, including their descendants
   * @param history whether triggers compute the column for a journal, or null if that is not
   *     configured
   */
  record Computed(
      String code,
      List<GlobalNodePattern> reads,
      @Nullable RunSchedule schedule,
      @Nullable Boolean history)
      implements Source {}

  Column described() {
    return new Column(
        name, codec.type(), "", !(source instanceof Subscript), source instanceof Computed, false);
  }

  /** Returns the column's computation, or empty if the column is not computed. */
  Optional<Computed> computed() {
    return source instanceof Computed computed ? Optional.of(computed) : Optional.empty();
  }
}
