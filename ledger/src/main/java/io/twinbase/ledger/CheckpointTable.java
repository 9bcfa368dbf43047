package io.twinbase.ledger;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Stores, for each store, the position of its change feed and the last batch that committed in it.
 */
public final class CheckpointTable {
  private final LedgerConnection db;

  /**
   * The ledger's counterpart of a store's receipt.
   *
   * @param intended a batch that may have committed and is not finalized, or 0
   */
  public record BatchProgress(long committed, long intended) {}

  CheckpointTable(LedgerConnection db) {
    this.db = db;
  }

  /** Returns the stores whose change feeds this ledger has read, or to which it has written. */
  public List<String> stores() {
    return db.query("SELECT name FROM stores", row -> row.getString(1));
  }

  public Optional<String> position(String store) {
    return db.one(
        "SELECT position FROM stores WHERE name = ? AND position IS NOT NULL",
        row -> row.getString(1),
        store);
  }

  /** Removes all checkpoints and feed faults, when a sync is uninstalled. */
  public void forgetAll() {
    db.update("DELETE FROM stores");
    db.update("DELETE FROM feed_faults");
  }

  public void position(String store, @Nullable String position) {
    db.update(LedgerConnection.upsert("stores", "name", "position", "(?, ?)"), store, position);
  }

  /** Returns a number that grows with each batch that any partition commits in a store. */
  public long committedInAllPartitions(String store) {
    return db.count("SELECT sum(landed) FROM stores WHERE name = ?", store);
  }

  /** Clears the batch numbers of a store that keeps no receipts. */
  public void forgetBatches(String store) {
    db.update(
        "UPDATE stores SET landed = NULL, intended = NULL WHERE name = ? AND landed IS NOT NULL",
        store);
  }

  /** Empty for a store that this ledger has never written to. */
  public Optional<BatchProgress> batches(String store) {
    return db.one(
        "SELECT landed, intended FROM stores WHERE name = ? AND landed IS NOT NULL",
        row -> new BatchProgress(row.getLong(1), row.getLong(2)),
        store);
  }

  public void batches(String store, BatchProgress batches) {
    db.update(
        LedgerConnection.upsert("stores", "name", "landed, intended", "(?1, ?2, ?3)")
            + " WHERE stores.landed IS DISTINCT FROM ?2 OR stores.intended IS DISTINCT FROM ?3",
        store,
        batches.committed(),
        batches.intended());
  }
}
