package io.twinbase.mysql;

import io.twinbase.jdbc.SqlConnection;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A server's product, MySQL or MariaDB, and its release series. */
record MysqlServerVersion(boolean isMariaDb, int major, int minor) {
  static final String OLDEST_SUPPORTED = "MySQL 8.0 or MariaDB 10.5";

  // Some proxies pass on the prefix that MariaDB 10 shows to old replicas.
  private static final Pattern SERIES =
      Pattern.compile("(?:5\\.5\\.5-(?=\\d))?(\\d{1,4})\\.(\\d{1,4})");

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
            isMariaDb, Integer.parseInt(series.group(1)), Integer.parseInt(series.group(2)))
        : new MysqlServerVersion(isMariaDb, 0, 0);
  }

  boolean isSupported() {
    return isMariaDb ? isAtLeast(10, 5) : isAtLeast(8, 0);
  }

  boolean isAtLeast(int otherMajor, int otherMinor) {
    return major > otherMajor || (major == otherMajor && minor >= otherMinor);
  }

  @Override
  public String toString() {
    return (isMariaDb ? "MariaDB " : "MySQL ") + major + "." + minor;
  }
}
