package io.twinbase.mysql;

import io.twinbase.spi.Connector;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreSettings;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;

/** {@code mysql://} and {@code mariadb://}. Which of the two a server is, it says itself. */
public final class MysqlConnector implements Connector {
  // The binlog client logs every connection. Its faults reach us as events.
  private static final Logger BINLOG_CLIENT = Logger.getLogger("com.github.shyiko");

  /** For {@link java.util.ServiceLoader}. */
  public MysqlConnector() {
    BINLOG_CLIENT.setLevel(Level.OFF);
  }

  @Override
  public List<String> schemes() {
    return List.of("mysql", "mariadb");
  }

  @Override
  public Store open(StoreSettings settings) {
    MysqlStore store = new MysqlStore(settings, new Server(settings));
    store.now();
    return store;
  }
}
