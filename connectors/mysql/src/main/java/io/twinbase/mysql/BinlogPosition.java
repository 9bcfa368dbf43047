package io.twinbase.mysql;

import io.twinbase.jdbc.SqlConnection;
import java.util.List;

/** A position in one server's binlog. */
record BinlogPosition(String file, long offset) implements Comparable<BinlogPosition> {
  /** Returns the end of the binlog, whose last transactions may not be visible to readers yet. */
  static BinlogPosition head(SqlConnection sql, String statusQuery) {
    return sql.query(statusQuery, row -> new BinlogPosition(row.getString(1), row.getLong(2)))
        .get(0);
  }

  /** Returns the position up to which MariaDB's transactions are visible to readers. */
  static BinlogPosition visibleInMariaDb(SqlConnection sql) {
    // The variables are sorted by name, so the file comes before the position.
    List<String> parts =
        sql.query("SHOW STATUS LIKE 'binlog\\_snapshot\\_%'", row -> row.getString(2));
    return new BinlogPosition(parts.get(0), Long.parseLong(parts.get(1)));
  }

  /** Returns the statement that shows the binlog's status. MySQL renamed it in 8.2. */
  static String statusQuery(SqlConnection sql) {
    MysqlServerVersion version = MysqlServerVersion.of(sql);
    return version.isMariaDb() || !version.isAtLeast(8, 2)
        ? "SHOW MASTER STATUS"
        : "SHOW BINARY LOG STATUS";
  }

  /** Compares the lengths of file names first, because file numbers can grow beyond six digits. */
  @Override
  public int compareTo(BinlogPosition other) {
    int order = Integer.compare(file.length(), other.file.length());
    order = order != 0 ? order : file.compareTo(other.file);
    return order != 0 ? order : Long.compare(offset, other.offset);
  }
}
