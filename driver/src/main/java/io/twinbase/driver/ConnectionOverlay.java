package io.twinbase.driver;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import org.apache.calcite.avatica.AvaticaConnection;
import org.jspecify.annotations.Nullable;

final class ConnectionOverlay extends Overlay<Connection> {
  private final Line line;
  private final String url;
  private int savepoints;
  private boolean aborted;

  private record Point(int getSavepointId, String getSavepointName) implements Savepoint {
    String quoted() {
      return "`" + getSavepointName.replace("`", "``") + "`";
    }
  }

  ConnectionOverlay(AvaticaConnection under, String url) {
    super(Connection.class, under);
    this.url = url;
    line = (Line) under.getService();
  }

  @Override
  @Nullable Object take(Call call) throws SQLException {
    switch (call.name()) {
      case "createStatement", "prepareStatement" -> {
        return statement(call);
      }
      case "prepareCall" ->
          throw unsupported("CallableStatement; a CALL in a plain statement works");
      case "getMetaData" -> {
        return new MetadataOverlay(this, url).proxy;
      }
      case "isValid" -> {
        return !aborted && !under.isClosed() && line.ping(call.argument(0, Integer.class));
      }
      case "isClosed" -> {
        return aborted || under.isClosed();
      }
      case "getNetworkTimeout" -> {
        return line.timeout();
      }
      case "setNetworkTimeout" -> line.timeout(call.argument(1, Integer.class));
      case "setSavepoint" -> {
        Point point =
            new Point(++savepoints, call.find(String.class).orElse("twinbase_" + savepoints));
        run("SAVEPOINT " + point.quoted());
        return point;
      }
      case "releaseSavepoint" -> run("RELEASE SAVEPOINT " + call.argument(0, Point.class).quoted());
      case "rollback" -> {
        if (call.arguments().length == 0) {
          under.rollback();
        } else {
          run("ROLLBACK TO " + call.argument(0, Point.class).quoted());
        }
      }
      case "setAutoCommit", "setReadOnly", "setTransactionIsolation", "setCatalog" -> {
        call.pass();
        // Avatica tells the server only once it is asked.
        under.getAutoCommit();
      }
      case "close", "abort" -> close();
      default -> {
        return call.pass();
      }
    }
    return null;
  }

  /** Every statement has its generated keys, so what a caller says of those does not count. */
  private Statement statement(Call call) throws SQLException {
    List<Integer> kinds =
        Stream.of(call.arguments())
            .filter(Integer.class::isInstance)
            .map(Integer.class::cast)
            .toList();
    if (kinds.size() > 1
        && (kinds.get(0) != ResultSet.TYPE_FORWARD_ONLY
            || kinds.get(1) != ResultSet.CONCUR_READ_ONLY)) {
      throw unsupported("results that scroll or can be updated");
    }
    return call.name().equals("createStatement")
        ? new StatementOverlay(this, Statement.class, under.createStatement()).proxy
        : new StatementOverlay(
                this,
                PreparedStatement.class,
                under.prepareStatement(call.argument(0, String.class)))
            .proxy;
  }

  private void run(String sql) throws SQLException {
    try (Statement statement = under.createStatement()) {
      statement.execute(sql);
    }
  }

  /** Asks the gateway what the protocol has no request for. */
  ResultSet ask(String what, List<? extends @Nullable Object> arguments) throws SQLException {
    PreparedStatement statement =
        under.prepareStatement("TWINBASE " + what + " ?".repeat(arguments.size()));
    try {
      for (int i = 0; i < arguments.size(); i++) {
        statement.setObject(i + 1, arguments.get(i));
      }
      statement.closeOnCompletion();
      return new ResultOverlay(statement.executeQuery(), null, 0).proxy;
    } catch (SQLException e) {
      statement.close();
      throw e;
    }
  }

  private void close() {
    try {
      under.close();
    } catch (SQLException | RuntimeException gone) {
      // The gateway ends it once it has fallen silent.
      aborted = true;
    }
    line.close();
  }
}
