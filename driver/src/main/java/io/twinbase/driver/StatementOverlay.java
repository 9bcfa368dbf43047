package io.twinbase.driver;

import static java.util.Objects.requireNonNull;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Calendar;
import java.util.List;
import java.util.Set;
import org.apache.calcite.avatica.AvaticaStatement;
import org.jspecify.annotations.Nullable;

final class StatementOverlay extends Overlay<Statement> {
  private static final Set<String> EXECUTIONS =
      Set.of("execute", "executeUpdate", "executeLargeUpdate");

  private final ConnectionOverlay connection;
  private @Nullable ResultOverlay result;
  private @Nullable ResultSet keys;

  StatementOverlay(ConnectionOverlay connection, Class<? extends Statement> face, Statement under) {
    super(face, under);
    this.connection = connection;
  }

  @Override
  @Nullable Object take(Call call) throws SQLException {
    if (call.method().getDeclaringClass() == PreparedStatement.class
        && call.name().startsWith("set")) {
      ((PreparedStatement) under)
          .setObject(
              call.argument(0, Integer.class),
              call.name().equals("setNull")
                  ? null
                  : Conversions.toWire(
                      call.arguments()[1],
                      call.find(Calendar.class),
                      call.arguments().length > 2 && call.name().endsWith("Stream")
                          ? call.argument(2, Number.class).intValue()
                          : Integer.MAX_VALUE));
      return null;
    } else if (EXECUTIONS.contains(call.name()) && call.arguments().length == 2) {
      String sql = call.argument(0, String.class);
      return switch (call.name()) {
        case "execute" -> under.execute(sql);
        case "executeUpdate" -> under.executeUpdate(sql);
        default -> under.executeLargeUpdate(sql);
      };
    }
    return switch (call.name()) {
      case "executeQuery", "getResultSet" -> overlaid((ResultSet) call.pass());
      case "executeBatch", "executeLargeBatch" -> batch(call);
      case "getGeneratedKeys" -> generatedKeys();
      case "getConnection" -> connection.proxy;
      case "cancel" -> throw unsupported("cancelling a statement");
      case "close" -> close();
      default -> call.pass();
    };
  }

  private @Nullable ResultSet overlaid(@Nullable ResultSet rows) throws SQLException {
    if (rows != null && (result == null || !result.under.equals(rows))) {
      result = new ResultOverlay(rows, proxy, under.getLargeMaxRows());
    }
    return rows == null ? null : requireNonNull(result).proxy;
  }

  /** They come through a statement of their own, which must not outlive this one. */
  private ResultSet generatedKeys() throws SQLException {
    closeKeys();
    keys = connection.ask("KEYS", List.of(((AvaticaStatement) under).getId()));
    return keys;
  }

  private void closeKeys() throws SQLException {
    if (keys != null) {
      keys.close();
    }
  }

  private static @Nullable Object batch(Call call) throws SQLException {
    try {
      return call.pass();
    } catch (SQLException e) {
      throw Failure.ofBatch(e);
    }
  }

  private @Nullable Object close() {
    try {
      closeKeys();
      under.close();
    } catch (SQLException | RuntimeException gone) {
      // It has ended with its connection.
    }
    return null;
  }
}
