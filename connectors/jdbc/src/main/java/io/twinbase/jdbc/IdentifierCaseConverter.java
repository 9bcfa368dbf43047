package io.twinbase.jdbc;

import java.util.Locale;

/**
 * Converts identifiers between a database's case and Twinbase's. Oracle, like the SQL standard,
 * stores an unquoted name in upper case. Twinbase shows such a name in lower case, as other stores
 * do. @see <a
 * href="https://docs.oracle.com/en/database/oracle/oracle-database/19/sqlrf/Database-Object-Names-and-Qualifiers.html">Naming
 * rules</a>
 */
public final class IdentifierCaseConverter {
  private IdentifierCaseConverter() {}

  /**
   * Converts a column name from either spelling to the other. A mixed-case name stays as it is, so
   * two names never collide.
   */
  public static String flipCase(String name) {
    String upper = name.toUpperCase(Locale.ROOT);
    String lower = name.toLowerCase(Locale.ROOT);
    // A letter such as the sharp s would not survive the round trip.
    boolean reversible =
        upper.toLowerCase(Locale.ROOT).equals(lower)
            && lower.toUpperCase(Locale.ROOT).equals(upper);
    return !reversible ? name : name.equals(upper) ? lower : name.equals(lower) ? upper : name;
  }

  /**
   * Returns a table or schema name as the data dictionary stores it. As in SQL, case matters only
   * within quotes.
   */
  public static String stored(String given) {
    return given.matches("\".+\"")
        ? given.substring(1, given.length() - 1)
        : given.toUpperCase(Locale.ROOT);
  }

  public static String shown(String stored) {
    String small = stored.toLowerCase(Locale.ROOT);
    return stored(small).equals(stored) ? small : '"' + stored + '"';
  }
}
