package io.twinbase.mysql;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.network.protocol.command.QueryCommand;
import java.io.IOException;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * Extends the binlog library's client so that its session does not depend on the server's settings.
 */
final class BinlogClient extends BinaryLogClient {
  // The client reads the server's ID and checksum type with its own statements, which these
  // settings must not limit. Also, MariaDB withholds events flagged skip_replication from a session
  // that has that variable on.
  private static final String SESSION =
      "SET sql_select_limit = 18446744073709551615, sql_big_selects = 1, NAMES utf8mb4"
          + " /*M! , skip_replication = 0, max_statement_time = 0 */";

  // The library logs every connection, under its own package and under the client's class. That
  // logging is turned off, since errors reach the feed as events. This list is needed because a
  // logger keeps its level only while it is referenced.
  private static final List<Logger> LIBRARY_LOGGERS =
      List.of(
          Logger.getLogger("com.github.shyiko"), Logger.getLogger(BinlogClient.class.getName()));

  BinlogClient(String host, int port, String user, String password) {
    super(host, port, user, password);
    LIBRARY_LOGGERS.forEach(logger -> logger.setLevel(Level.OFF));
    setEventDeserializer(UndecodedBinlogEvent.splitter());
  }

  @Override
  protected void setupConnection() throws IOException {
    channel.write(new QueryCommand(SESSION));
    checkError(channel.read());
    super.setupConnection();
  }
}
