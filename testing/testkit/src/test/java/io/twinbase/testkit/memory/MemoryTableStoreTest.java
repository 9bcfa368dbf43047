package io.twinbase.testkit.memory;

import io.twinbase.core.schema.Table;
import io.twinbase.spi.TableStore;
import io.twinbase.testkit.TableStoreContract;

final class MemoryTableStoreTest extends TableStoreContract {
  private final MemoryServer server = new MemoryServer(MemoryServerFaultInjector.NONE);

  @Override
  protected TableStore connect(String writer) {
    return server.asTables(writer);
  }

  @Override
  protected void define(String statement, Table table) {
    server.define(table);
  }

  @Override
  protected boolean sendsHeartbeats() {
    return true;
  }

  @Override
  protected boolean recognizesOwnWrites() {
    return true;
  }
}
