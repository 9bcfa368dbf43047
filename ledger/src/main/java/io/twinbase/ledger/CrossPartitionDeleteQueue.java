package io.twinbase.ledger;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import java.util.List;

/**
 * Queues the rows that a partition has found deleted, so that the relay can tell the other
 * partitions. A cascade may have deleted rows of their records too.
 */
public final class CrossPartitionDeleteQueue {
  private final LedgerConnection db;

  /** A row of a table. */
  public record DeletedRow(Place table, Key row) {}

  CrossPartitionDeleteQueue(LedgerConnection db) {
    this.db = db;
  }

  public void add(DeletedRow deletedRow) {
    db.update(
        "INSERT INTO lost_rows (store, tbl, row) VALUES (?, ?, ?)",
        deletedRow.table().store(),
        deletedRow.table().dataset(),
        deletedRow.row());
  }

  /** Removes and returns some of the queued rows of one store. */
  public List<DeletedRow> take(String store) {
    return db.query(
        "DELETE FROM lost_rows WHERE id IN (SELECT id FROM lost_rows WHERE store = ? ORDER BY id"
            + " LIMIT 5000) RETURNING tbl, row",
        row -> new DeletedRow(new Place(store, row.getString(1)), db.key(row, 2)),
        store);
  }
}
