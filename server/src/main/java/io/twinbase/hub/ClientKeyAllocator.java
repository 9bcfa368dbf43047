package io.twinbase.hub;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.value.Key;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.util.List;

/**
 * Reserves keys for clients in tables that generate their own keys, and checks that a client
 * inserts only under its own keys.
 */
record ClientKeyAllocator(ClientRegistry registry, ClientChangeIndex index) {
  private static final int MOST_UNUSED = 100_000;

  List<Long> reserve(Store store, PublishedDataset published, RegisteredClient client, int count) {
    if (published.write().isNever() || registry.countReserved(client) + count > MOST_UNUSED) {
      throw new StoreRefusedException(
          StoreRefusedException.Kind.MISFIT,
          "the table is read-only, or this client has too many keys that it has not used");
    }
    List<Long> keys =
        published.generatesKeys()
            ? ((TableStore) store).reserveKeys(requireNonNull(published.table()), count)
            : List.of();
    if (keys.isEmpty()) {
      throw new StoreRefusedException(
          StoreRefusedException.Kind.MISFIT,
          "the server's table has no counter from which keys can be taken ahead");
    }
    registry.reserve(client, published.name(), keys);
    return keys;
  }

  /**
   * Rejects inserts under keys that are not the client's own. Such a key may be reserved for
   * another client, or may exhaust the counter. A key that the client has seen is allowed, because
   * that insert restores a deleted row.
   */
  void requireOwn(PublishedDataset published, RegisteredClient client, List<Key> inserted) {
    if (published.generatesKeys()
        && !inserted.stream()
            .allMatch(
                key ->
                    registry.isReserved(client, published.name(), key.parts().get(0))
                        || index.wasSeen(published, client, key))) {
      throw new StoreRefusedException(
          StoreRefusedException.Kind.BLOCKED,
          "the server chooses the keys of this table; give a new row a negative one, in a two-way"
              + " mapping");
    }
  }

  void used(PublishedDataset published, RegisteredClient client, List<Key> inserted) {
    if (published.generatesKeys()) {
      registry.release(client, published.name(), inserted);
    }
  }
}
