package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.util.List;

/**
 * Queues the rows that one partition has moved out of another partition's records, until that
 * partition has recorded the move. The queue survives when a split ledger is made whole again.
 */
public final class CrossPartitionMoveQueue {
  private final LedgerConnection db;

  /** A row that has left a record. */
  public record MovedRow(Key record, BackReferences.BackReference row) {}

  CrossPartitionMoveQueue(LedgerConnection db) {
    this.db = db;
  }

  /** Queues moved rows for their owners, in a ledger that has the given number of partitions. */
  public void add(int sideId, List<MovedRow> movedRows, int partitions) {
    db.updateRows(
        "INSERT INTO departures VALUES %s",
        sideId,
        movedRows.stream()
            .map(
                each ->
                    List.of(
                        PartitionKeyFilter.ownerOf(each.record(), partitions),
                        each.record(),
                        each.row().table(),
                        each.row().row()))
            .toList());
  }

  /** Removes and returns the rows that have left one partition's records. */
  public List<MovedRow> take(int sideId, PartitionKeyFilter keyFilter) {
    return db.canBeSplit()
        ? db.query(
            "DELETE FROM departures WHERE lane = ? AND part = ? RETURNING record, tbl, row",
            row ->
                new MovedRow(
                    db.key(row, 1),
                    new BackReferences.BackReference(row.getString(2), db.key(row, 3), false)),
            sideId,
            keyFilter.index())
        : List.of();
  }

  void forget(int sideId) {
    if (db.canBeSplit()) {
      db.update("DELETE FROM departures WHERE lane = ?", sideId);
    }
  }
}
