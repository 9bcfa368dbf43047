package io.twinbase.mysql;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Configuration;
import org.mariadb.jdbc.Connection;
import org.mariadb.jdbc.client.Context;
import org.mariadb.jdbc.client.impl.StandardClient;
import org.mariadb.jdbc.client.util.ClosableLock;

/**
 * Patches one statement of the MariaDB driver's client. The driver's first statement contains an
 * empty string, and so fails on a server whose {@code sql_mode} has {@code EMPTY_STRING_IS_NULL}.
 * No driver option runs anything earlier, or omits that statement.
 */
final class PatchedMariaDbClient extends StandardClient {
  private PatchedMariaDbClient(Configuration configuration, ClosableLock lock) throws SQLException {
    super(configuration, configuration.addresses().get(0), lock, false);
  }

  static Connection connect(Configuration configuration) throws SQLException {
    ClosableLock lock = new ClosableLock();
    return new Connection(configuration, lock, new PatchedMariaDbClient(configuration, lock));
  }

  @Override
  public @Nullable String createSessionVariableQuery(Context context) {
    String query = super.createSessionVariableQuery(context);
    return query == null ? null : query.replace("',last_gtid','')", "',last_gtid',SPACE(0))");
  }
}
