package io.twinbase.mysql;

import io.twinbase.jdbc.SqlConnection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The filter that decides which databases' rows a server writes to its binlog: {@code binlog_do_db}
 * and {@code binlog_ignore_db}. The server consults the second option only if the first is not set.
 */
record ServerBinlogFilterSettings(
    String included, String ignored, TableNameCaseSensitivity nameCase) {
  static ServerBinlogFilterSettings of(SqlConnection sql) {
    TableNameCaseSensitivity nameCase = TableNameCaseSensitivity.of(sql);
    List<ServerBinlogFilterSettings> status =
        sql.query(
            BinlogPosition.statusQuery(sql),
            row ->
                new ServerBinlogFilterSettings(
                    row.getString("binlog_do_db"), row.getString("binlog_ignore_db"), nameCase));
    return status.get(0);
  }

  /** The setting that keeps a database's rows out of the binlog, if there is one. */
  Optional<String> settingThatExcludes(String database) {
    if (!included.isEmpty()) {
      return lists(included, database) ? Optional.empty() : Optional.of("binlog_do_db=" + included);
    }
    return lists(ignored, database) ? Optional.of("binlog_ignore_db=" + ignored) : Optional.empty();
  }

  private boolean lists(String databases, String database) {
    return Stream.of(databases.split(",", -1)).anyMatch(each -> nameCase.isSame(each, database));
  }
}
