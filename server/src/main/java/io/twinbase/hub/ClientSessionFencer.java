package io.twinbase.hub;

import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.Store;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Keeps the rules of receipt and fence for each client. Its receipt lies in the store, like any
 * writer's. Its session is only in memory: a new one shuts out whatever is still on its way, and so
 * does a restart.
 */
final class ClientSessionFencer {
  private final Function<String, Store> opener;
  private final Map<String, Writer> writers = new ConcurrentHashMap<>();

  record Session(String id, BatchReceipt receipt) {}

  private static final class Writer {
    String session = "";
  }

  /** {@code opener} opens the store for a writer. */
  ClientSessionFencer(Function<String, Store> opener) {
    this.opener = opener;
  }

  private Writer of(RegisteredClient client) {
    return writers.computeIfAbsent(client.writer(), unused -> new Writer());
  }

  Session open(RegisteredClient client) {
    Writer writer = of(client);
    synchronized (writer) {
      writer.session = UUID.randomUUID().toString();
      try (Store store = opener.apply(client.writer())) {
        return new Session(writer.session, store.fence());
      }
    }
  }

  /** {@code after} is the last batch that the client knows to have landed. */
  void write(
      RegisteredClient client, String session, long after, Function<Store, BatchReceipt> writing) {
    Writer writer = of(client);
    synchronized (writer) {
      if (session.isEmpty() || !session.equals(writer.session)) {
        throw superseded();
      }

      try (Store store = opener.apply(client.writer())) {
        if (store.fence().batch() != after) {
          throw superseded();
        }

        // In a store that cannot commit all as one, the client must learn which writes missed.
        if (!writing.apply(store).missed().isEmpty()) {
          throw superseded();
        }
      }
    }
  }

  private static ClientCallDeniedException superseded() {
    return new ClientCallDeniedException(
        ClientCallDeniedException.Kind.SUPERSEDED,
        "The client's session has ended.",
        "Sync again. Two devices must not share a token.");
  }
}
