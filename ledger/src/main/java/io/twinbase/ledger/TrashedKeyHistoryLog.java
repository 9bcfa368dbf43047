package io.twinbase.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.value.Key;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Remembers when the record under a key was deleted, and whether it was restored. That tells
 * whether a reference in an item of the trash still means the same record. The notes outlast their
 * own items, which may be purged or expire first, and so they hold only a hash of the key.
 */
public final class TrashedKeyHistoryLog {
  private final LedgerConnection db;

  /**
   * The delete of a whole record.
   *
   * @param restoredAt the epoch, if the record has not been restored
   */
  public record Delete(long item, Instant at, Instant restoredAt) {}

  /** The deletes under one key, oldest first. */
  public record History(List<Delete> deletes) {
    /** The delete that ended the record which had the key at a moment, unless it was restored. */
    public Optional<Delete> endOfRecordAt(Instant moment) {
      Instant alive = moment;
      for (Delete delete : deletes) {
        if (delete.at().isBefore(alive)) {
          continue;
        } else if (delete.restoredAt().equals(Instant.EPOCH)) {
          return Optional.of(delete);
        }
        // Records that had the key between the delete and the restore were different records.
        alive = delete.restoredAt();
      }
      return Optional.empty();
    }
  }

  TrashedKeyHistoryLog(LedgerConnection db) {
    this.db = db;
  }

  /**
   * Logs each delete under both the row's key and the document's id, because a reference may hold
   * either.
   */
  void add(int mapping, Map<Long, Trash.Addition> items, Instant now) {
    db.updateRows(
        "INSERT INTO deleted_keys VALUES %s ON CONFLICT DO NOTHING",
        mapping,
        items.entrySet().stream()
            .filter(item -> item.getValue().deleted().isWhole())
            .flatMap(
                item ->
                    Stream.concat(
                            Stream.of(item.getValue().key()),
                            Stream.ofNullable(item.getValue().deleted().rowKey()))
                        .map(TrashedKeyHistoryLog::hash)
                        .distinct()
                        .map(hash -> List.<Object>of(hash, item.getKey(), now, Instant.EPOCH)))
            .toList());
  }

  /**
   * Logs a restore as a row of its own, so that it survives when a split ledger's copies are
   * merged.
   */
  public void restored(long item, Instant now) {
    db.update(
        "INSERT INTO deleted_keys SELECT mapping, hash, item, deleted_at, CAST(? AS BIGINT) FROM"
            + " deleted_keys WHERE item = ? ON CONFLICT DO NOTHING",
        now,
        item);
  }

  /** Returns the deletes under {@code reference}, which is a row's key or a document's id. */
  public History of(int mapping, Key reference) {
    return new History(
        db.query(
            "SELECT item, deleted_at, max(restored_at) FROM deleted_keys WHERE mapping = ? AND hash"
                + " = ? GROUP BY item, deleted_at ORDER BY deleted_at, item",
            row ->
                new Delete(
                    row.getLong(1),
                    LedgerConnection.instant(row.getLong(2)),
                    LedgerConnection.instant(row.getLong(3))),
            mapping,
            hash(reference)));
  }

  /** Forgets the deletes before a time, unless the trash still has their items. */
  public void prune(Instant before) {
    db.update(
        "DELETE FROM deleted_keys WHERE deleted_at < ? AND NOT EXISTS (SELECT 1 FROM trash WHERE id"
            + " = item)",
        before);
  }

  /** Hashes the key's text, because a reference may have a different type from the key's column. */
  private static long hash(Key key) {
    return RowDigest.hash(key.toString().getBytes(UTF_8));
  }
}
