package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What each parked write waits for. A fact is any tuple of values, such as "this e-mail address is
 * free in that table". Only its hash is stored, and a collision costs one needless retry.
 */
final class ParkedWriteDependencyTable {
  private final LedgerConnection db;
  private @Nullable KeyHashFilter facts;
  private boolean shrunk;

  /** A pending write that waits for a fact. */
  record Waiter(int sideId, Key key) {}

  ParkedWriteDependencyTable(LedgerConnection db) {
    this.db = db;
  }

  private KeyHashFilter facts() {
    if (facts == null) {
      KeyHashFilter loaded = new KeyHashFilter();
      db.stream("SELECT DISTINCT fact FROM outbox_needs", row -> row.getInt(1), loaded::add);
      facts = loaded;
    }
    return facts;
  }

  void replace(int sideId, Key key, Collection<Key> awaited) {
    remove(sideId, key);
    List<Integer> hashes = awaited.stream().map(KeyHashFilter::hashOf).distinct().toList();
    hashes.forEach(facts()::add);
    db.updateRows(
        "INSERT INTO outbox_needs (lane, key, fact) VALUES %s",
        sideId, hashes.stream().map(hash -> List.of(key, hash)).toList());
  }

  void remove(int sideId, Key key) {
    if (!isEmpty()) {
      shrunk |= db.update("DELETE FROM outbox_needs WHERE lane = ? AND key = ?", sideId, key) > 0;
    }
  }

  void forget(int sideId) {
    shrunk |= db.update("DELETE FROM outbox_needs WHERE lane = ?", sideId) > 0;
  }

  boolean isEmpty() {
    return facts().isEmpty();
  }

  boolean mayBeAwaited(Key fact) {
    return facts().mayContain(KeyHashFilter.hashOf(fact));
  }

  List<Waiter> waitersFor(Key fact) {
    int hash = KeyHashFilter.hashOf(fact);
    return !facts().mayContain(hash)
        ? List.of()
        : db.query(
            "SELECT lane, key FROM outbox_needs WHERE fact = ?",
            row -> new Waiter(row.getInt(1), db.key(row, 2)),
            hash);
  }

  /** Nothing can be taken out of the filter, so it starts anew once the table is empty. */
  void tidy() {
    if (shrunk && db.count("SELECT 1 FROM outbox_needs LIMIT 1") == 0) {
      facts = new KeyHashFilter();
    }
    shrunk = false;
  }
}
