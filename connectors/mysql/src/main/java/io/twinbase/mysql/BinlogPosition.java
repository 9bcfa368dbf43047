package io.twinbase.mysql;

import io.twinbase.jdbc.SqlConnection;
import java.util.List;

/** A place in one server's binlog. */
record BinlogPosition(String file, long offset) implements Comparable<BinlogPosition> {
  /** The end of the binlog. Its last transactions may not be visible yet. */
  static BinlogPosition head(SqlConnection sql) {
    return sql.query(statusQuery(sql), row -> new BinlogPosition(row.getString(1), row.getLong(2)))
        .get(0);
  }

  /** MariaDB's position of what readers see. */
  static BinlogPosition visibleInMariaDb(SqlConnection sql) {
    // Sorted by name: the file, then the position.
    List<String> parts =
        sql.query("SHOW STATUS LIKE 'binlog\\_snapshot\\_%'", row -> row.getString(2));
    return new BinlogPosition(parts.get(0), Long.parseLong(parts.get(1)));
  }

  /** MySQL renamed the statement in 8.2. */
  static String statusQuery(SqlConnection sql) {
    MysqlServerVersion version = MysqlServerVersion.of(sql);
    return version.isMariaDb() || !version.isAtLeast(8, 2)
        ? "SHOW MASTER STATUS"
        : "SHOW BINARY LOG STATUS";
  }

  /** Files are numbered with at least six digits. */
  @Override
  public int compareTo(BinlogPosition other) {
    int order = Integer.compare(file.length(), other.file.length());
    order = order != 0 ? order : file.compareTo(other.file);
    return order != 0 ? order : Long.compare(offset, other.offset);
  }
}
