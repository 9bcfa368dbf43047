package io.twinbase.sqlite;

import io.twinbase.core.Problem;
import io.twinbase.spi.StoreSettings;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.sqlite.SQLiteConfig;

/**
 * Chooses the pragmas for Twinbase's connections to a SQLite store. No pragma that is stored in the
 * file changes what a statement reads or writes, so only the URL's options can interfere. @see <a
 * href="https://www.sqlite.org/pragma.html">PRAGMA statements</a>
 */
final class SqliteConnectionPragmas {
  private static final String BUSY_TIMEOUT_MILLIS = "30000";

  /** Twinbase relies on enforced foreign keys, and on the usual results of its statements. */
  private static final Map<String, Boolean> REQUIRED =
      Map.of("foreign_keys", true, "count_changes", false, "jdbc.get_generated_keys", false);

  private static final Map<Boolean, List<String>> SPELLINGS =
      Map.of(true, List.of("true", "on", "yes", "1"), false, List.of("false", "off", "no", "0"));

  private static final Set<String> KNOWN =
      Stream.of(SQLiteConfig.Pragma.values())
          .map(SQLiteConfig.Pragma::getPragmaName)
          .collect(Collectors.toSet());

  /** The driver's own conversions and transactions, which Twinbase does not use. */
  private static final Set<String> WITHOUT_EFFECT =
      Set.of("date_class", "date_precision", "date_string_format", "transaction_mode");

  private SqliteConnectionPragmas() {}

  /**
   * Returns Twinbase's defaults, overridden by the URL's options. They are passed as properties,
   * because the driver treats an unknown option in its URL as part of the file name, and opens
   * another file.
   */
  static Properties of(StoreSettings settings) {
    Properties pragmas = new Properties();
    pragmas.setProperty("busy_timeout", BUSY_TIMEOUT_MILLIS);
    settings
        .url()
        .options()
        .forEach(
            (name, value) -> {
              requireUsable(settings, name, value.toLowerCase(Locale.ROOT));
              pragmas.setProperty(name, value);
            });
    REQUIRED.forEach((name, value) -> pragmas.setProperty(name, value.toString()));
    return pragmas;
  }

  private static void requireUsable(StoreSettings settings, String name, String value) {
    String option = "The option " + name + " in the URL of store " + settings.name();
    Boolean required = REQUIRED.get(name);
    if (!KNOWN.contains(name) || WITHOUT_EFFECT.contains(name)) {
      throw Problem.setup(
          option + " would have no effect.", "Remove it, or correct it to the name of a pragma.");
    } else if (required != null && !SPELLINGS.getOrDefault(required, List.of()).contains(value)) {
      throw Problem.setup(option + " must be " + required + " for Twinbase.", "Remove it.");
    } else if (name.equals("busy_timeout") && !value.matches("\\d{1,9}")) {
      throw Problem.setup(option + " is not a number.", "Give the time in milliseconds.");
    }
  }
}
