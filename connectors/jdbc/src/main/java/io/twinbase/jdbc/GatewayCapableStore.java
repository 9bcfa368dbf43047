package io.twinbase.jdbc;

import java.sql.Connection;

/**
 * A store that the gateway can proxy, which means that it speaks MySQL's SQL. Any thread may call
 * these methods.
 */
public interface GatewayCapableStore {
  /** Opens a new connection with the session settings that an application would get. */
  Connection connectAsApplication();

  /**
   * Returns whether a transaction was open at the connection's last successful reply. This method
   * does not query the server.
   */
  boolean isInTransaction(Connection connection);

  SqlStoreDialect dialect();
}
