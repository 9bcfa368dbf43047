package io.twinbase.jdbc;

import java.sql.Connection;

/**
 * A store that the gateway can stand in front of, which means that it speaks MySQL's SQL. Any
 * thread may make these calls.
 */
public interface GatewaySqlBackend {
  /** A new connection, as an application would have it. */
  Connection connectAsApplication();

  /** As of the connection's last reply that was no error. It does not ask the server. */
  boolean isInTransaction(Connection connection);

  SqlStoreDialect dialect();
}
