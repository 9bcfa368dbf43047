package io.twinbase.jdbc;

import java.util.Locale;

/**
 * Oracle, like the standard, keeps a name that was written without quotes in capitals, and Twinbase
 * shows that in small letters, as other stores do.
 *
 * @see <a
 *     href="https://docs.oracle.com/en/database/oracle/oracle-database/19/sqlrf/Database-Object-Names-and-Qualifiers.html">Naming
 *     rules</a>
 */
public final class IdentifierCaseConverter {
  private IdentifierCaseConverter() {}

  /**
   * A column, from either spelling to the other. A name in both cases stays, and so no two names
   * meet.
   */
  public static String flipCase(String name) {
    String upper = name.toUpperCase(Locale.ROOT);
    String lower = name.toLowerCase(Locale.ROOT);
    // A letter such as the sharp s would not come back.
    boolean reversible =
        upper.toLowerCase(Locale.ROOT).equals(lower)
            && lower.toUpperCase(Locale.ROOT).equals(upper);
    return !reversible ? name : name.equals(upper) ? lower : name.equals(lower) ? upper : name;
  }

  /** A table or a schema as the dictionary has it. As in SQL, case counts only within quotes. */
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
