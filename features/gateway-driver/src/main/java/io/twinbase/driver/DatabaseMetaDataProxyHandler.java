package io.twinbase.driver;

import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The SQL store's own answers, so that a framework takes the gateway for that store. */
final class DatabaseMetaDataProxyHandler extends JdbcProxyHandler<DatabaseMetaData> {
  private static final Set<String> OF_THE_DRIVER =
      Set.of(
          "getDriverName",
          "getDriverVersion",
          "getDriverMajorVersion",
          "getDriverMinorVersion",
          "toString",
          "hashCode");

  private final ConnectionProxyHandler connection;
  private final String url;

  DatabaseMetaDataProxyHandler(ConnectionProxyHandler connection, String url) throws SQLException {
    super(DatabaseMetaData.class, connection.delegate.getMetaData());
    this.connection = connection;
    this.url = url;
  }

  @Override
  @Nullable Object handle(Call call) throws SQLException {
    return switch (call.name()) {
      case "getConnection" -> connection.proxy;
      case "getURL" -> url;
      case "supportsResultSetType" ->
          call.argument(0, Integer.class) == ResultSet.TYPE_FORWARD_ONLY;
      default -> OF_THE_DRIVER.contains(call.name()) ? call.proceed() : ask(call);
    };
  }

  private @Nullable Object ask(Call call) throws SQLException {
    ResultSet answer =
        connection.queryGateway(
            call.name(),
            Stream.of(call.arguments())
                .map(
                    argument ->
                        argument instanceof String[] names
                            ? String.join(",", names)
                            : argument instanceof int[] ? null : argument)
                .toList());
    if (call.method().getReturnType() == ResultSet.class) {
      return answer;
    }
    try (answer) {
      return answer.next() ? answer.getObject(1, call.method().getReturnType()) : null;
    }
  }
}
