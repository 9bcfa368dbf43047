package io.twinbase.testkit.memory;

import io.twinbase.spi.DocumentStore;
import io.twinbase.testkit.DocumentStoreContract;

final class MemoryDocumentStoreTest extends DocumentStoreContract {
  private final MemoryServer server = new MemoryServer(MemoryServerFaultInjector.NONE);

  @Override
  protected DocumentStore connect(String writer) {
    return server.asDocuments(writer);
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
