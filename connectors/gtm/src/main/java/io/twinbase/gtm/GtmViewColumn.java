package io.twinbase.gtm;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.RunTimes;
import io.twinbase.core.schema.Column;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A column of a view.
 *
 * @param blanks whether a value that does not convert counts as NULL
 * @param references the view whose key it holds, if that is declared
 */
record GtmViewColumn(
    String name,
    MumpsValueCodec codec,
    Source source,
    boolean blanks,
    boolean unique,
    @Nullable String references) {
  /** Where its values come from. */
  sealed interface Source {}

  /**
   * The variable of that place among the view's. Nodes whose subscript is an exception are no rows.
   */
  record Subscript(int index, List<String> exceptions) implements Source {}

  /** Of the view's node with that index. Piece 0 is the whole of it. */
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

    /** M code for this piece of what some code gives. */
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
   * By M code, which has the row's keys in {@code %twk} and its nodes in {@code %twv}.
   *
   * @param reads the nodes outside the row that it depends on, with all under them
   * @param history whether triggers compute it for a journal; null if nobody has said
   */
  record Computed(
      String code,
      List<GlobalNodePattern> reads,
      @Nullable RunTimes schedule,
      @Nullable Boolean history)
      implements Source {}

  Column described() {
    return new Column(
        name, codec.type(), "", !(source instanceof Subscript), source instanceof Computed, false);
  }

  /** Empty unless it is computed. */
  Optional<Computed> computed() {
    return source instanceof Computed computed ? Optional.of(computed) : Optional.empty();
  }
}
