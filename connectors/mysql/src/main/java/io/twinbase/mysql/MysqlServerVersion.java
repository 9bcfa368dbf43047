package io.twinbase.mysql;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.jdbc.SqlConnection;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A server's product, MySQL or MariaDB, and its release. */
record MysqlServerVersion(boolean isMariaDb, int major, int minor, int patch) {
  static final String OLDEST_SUPPORTED = "MySQL 8.0 or MariaDB 10.5";

  // Some proxies pass on the prefix that MariaDB 10 shows to old replicas.
  private static final Pattern SERIES =
      Pattern.compile("(?:5\\.5\\.5-(?=\\d))?(\\d{1,4})\\.(\\d{1,4})(?:\\.(\\d{1,4}))?");

  static MysqlServerVersion of(SqlConnection sql) {
    return parse(sql.strings("SELECT VERSION()").get(0));
  }

  /**
   * Parses a version string. A string without a number, which only the option {@code --version} can
   * cause, counts as version 0.0.
   */
  static MysqlServerVersion parse(String text) {
    Matcher series = SERIES.matcher(text);
    boolean isMariaDb = text.contains("MariaDB");
    return series.lookingAt()
        ? new MysqlServerVersion(
            isMariaDb,
            Integer.parseInt(series.group(1)),
            Integer.parseInt(series.group(2)),
            Integer.parseInt(requireNonNullElse(series.group(3), "0")))
        : new MysqlServerVersion(isMariaDb, 0, 0, 0);
  }

  boolean isSupported() {
    return isMariaDb ? isAtLeast(10, 5) : isAtLeast(8, 0);
  }

  /**
   * Whether the server takes a batch of inserts as one command, and runs triggers correctly for it.
   * MariaDB did not until 2024 (MDEV-24411).
   */
  boolean hasBulkInserts() {
    return isMariaDb
        && (isAtLeast(11, 8)
            || (major == 11 && minor == 4 && patch >= 5)
            || (major == 10 && minor == 11 && patch >= 11));
  }

  boolean isAtLeast(int otherMajor, int otherMinor) {
    return major > otherMajor || (major == otherMajor && minor >= otherMinor);
  }

  @Override
  public String toString() {
    return (isMariaDb ? "MariaDB " : "MySQL ") + major + "." + minor;
  }
}
