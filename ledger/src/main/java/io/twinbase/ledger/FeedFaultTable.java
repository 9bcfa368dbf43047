package io.twinbase.ledger;

import java.util.List;

/**
 * The change feeds that have failed their self-test. A fault stays until the feed passes the test,
 * so a restart cannot hide it.
 */
public final class FeedFaultTable {
  private final LedgerConnection db;

  FeedFaultTable(LedgerConnection db) {
    this.db = db;
  }

  public List<FeedFault> all() {
    return db.awaitsUpgrade()
        ? List.of()
        : db.query(
            "SELECT store, kind, since FROM feed_faults ORDER BY store, kind",
            row ->
                new FeedFault(
                    row.getString(1),
                    FeedFault.Kind.valueOf(row.getString(2)),
                    LedgerConnection.instant(row.getLong(3))));
  }

  /** Stores a fault. A fault that is already stored keeps its original time. */
  public void add(FeedFault fault) {
    db.update(
        "INSERT INTO feed_faults VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        fault.store(),
        fault.kind().name(),
        fault.since());
  }

  public void remove(String store, FeedFault.Kind kind) {
    db.update("DELETE FROM feed_faults WHERE store = ? AND kind = ?", store, kind.name());
  }

  /** Removes the faults of a store whose feed is no longer read. */
  public void forget(String store) {
    db.update("DELETE FROM feed_faults WHERE store = ?", store);
  }
}
