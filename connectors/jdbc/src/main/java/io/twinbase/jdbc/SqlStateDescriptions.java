package io.twinbase.jdbc;

import static java.util.Map.entry;

import java.util.Map;

/** Describes a SQLSTATE in words, for an error whose own message must not be shown. */
public final class SqlStateDescriptions {
  // A key of two characters is a whole class of states.
  private static final Map<String, String> MEANINGS =
      Map.ofEntries(
          entry("22", "a value does not fit its type"),
          entry("22001", "a value is too long for its column"),
          entry("22003", "a number is out of range"),
          entry("22007", "a value is not in the format of its type"),
          entry("22008", "a date or time is out of range"),
          entry("22012", "a division by zero"),
          entry("22021", "text has a character that the database's encoding lacks"),
          entry("22P02", "a value is not valid for its type, such as a uuid or an enum"),
          entry("22P05", "text has a character that the database's encoding lacks"),
          entry("23", "a constraint is violated"),
          entry("23502", "a NOT NULL column would be NULL"),
          entry("23503", "a foreign key is violated"),
          entry("23505", "a unique constraint is violated"),
          entry("23514", "a CHECK constraint is violated"),
          entry("45000", "a trigger or routine raised an error"),
          entry("P0", "a trigger or routine raised an error"));

  private SqlStateDescriptions() {}

  /**
   * Returns text such as "SQLSTATE 22003: a number is out of range", or only the code for an
   * unlisted state.
   */
  public static String describe(String state) {
    String meaning =
        MEANINGS.getOrDefault(state, MEANINGS.get(state.substring(0, Math.min(2, state.length()))));
    return "SQLSTATE " + state + (meaning == null ? "" : ": " + meaning);
  }
}
