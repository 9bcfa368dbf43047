package io.twinbase.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.value.Key;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Remembers when the record under a key was deleted, and whether it was restored. That tells
 * whether a reference in an item of the trash still means the same record. The notes outlast their
 * own items, which may be purged or expire first, and so they hold only a hash of the key.
 *
 * <p>Hashes scatter over an index, and few deletes are ever followed by a restore. So a ledger that
 * cannot be split stores the notes of a batch as one bundle, and indexes the bundles only when it
 * needs a note.
 */
public final class TrashedKeyHistoryLog {
  private static final int MIN_BUNDLE_SIZE = 16;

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

  /** Says that an item of the trash holds the record which had the key with this hash. */
  private record Note(long hash, long item) {
    void write(LedgerEncoder out) {
      out.number(hash);
      out.number(item);
    }
  }

  private record Bundle(int mapping, Instant deletedAt, List<Note> notes) {
    static Bundle read(ResultSet row) throws SQLException {
      return new Bundle(
          row.getInt(1),
          LedgerConnection.instant(row.getLong(2)),
          LedgerDecoder.readChecksummed(
              row.getBytes(3),
              ColumnListDictionary.NONE,
              in -> in.each(() -> new Note(in.number(), in.number()))));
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
    List<Note> notes = new ArrayList<>(items.size());
    items.forEach(
        (item, addition) -> {
          if (addition.deleted().isWhole()) {
            notes.add(new Note(hash(addition.key()), item));
            Key rowKey = addition.deleted().rowKey();
            if (rowKey != null && !rowKey.equals(addition.key())) {
              notes.add(new Note(hash(rowKey), item));
            }
          }
        });
    if (db.canBeSplit() || notes.size() < MIN_BUNDLE_SIZE) {
      insert(mapping, notes, now);
    } else {
      db.update(
          "INSERT INTO deleted_key_bundles (mapping, deleted_at, notes) VALUES (?, ?, ?)",
          mapping,
          now,
          LedgerEncoder.writeChecksummed(
              ColumnListDictionary.NONE, out -> out.each(notes, note -> note.write(out))));
    }
  }

  private void insert(int mapping, List<Note> notes, Instant deletedAt) {
    db.updateRows(
        "INSERT INTO deleted_keys VALUES %s ON CONFLICT DO NOTHING",
        mapping,
        notes.stream()
            .map(note -> List.of(note.hash(), note.item(), deletedAt, Instant.EPOCH))
            .toList());
  }

  /** Moves the notes of all bundles into the table, where they can be looked up. */
  void indexBundles() {
    for (long id : db.query("SELECT id FROM deleted_key_bundles", row -> row.getLong(1))) {
      db.one(
              "DELETE FROM deleted_key_bundles WHERE id = ? RETURNING mapping, deleted_at, notes",
              Bundle::read,
              id)
          .ifPresent(bundle -> insert(bundle.mapping(), bundle.notes(), bundle.deletedAt()));
    }
  }

  /** Forgets the deletes of the items that meet a condition, because they have not committed. */
  void withdraw(String itemCondition, Object... parameters) {
    if (db.count("SELECT 1 FROM trash WHERE " + itemCondition + " LIMIT 1", parameters) > 0) {
      indexBundles();
      db.update(
          "DELETE FROM deleted_keys WHERE item IN (SELECT id FROM trash WHERE "
              + itemCondition
              + ")",
          parameters);
    }
  }

  /** Transfers the notes of a renamed mapping to its new id. */
  void moveAll(int from, int to) {
    db.update("UPDATE deleted_keys SET mapping = ? WHERE mapping = ?", to, from);
    db.update("UPDATE deleted_key_bundles SET mapping = ? WHERE mapping = ?", to, from);
  }

  /**
   * Logs a restore as a row of its own, so that it survives when a split ledger's copies are
   * merged.
   */
  public void restored(long item, Instant now) {
    indexBundles();
    db.update(
        "INSERT INTO deleted_keys SELECT mapping, hash, item, deleted_at, CAST(? AS BIGINT) FROM"
            + " deleted_keys WHERE item = ? ON CONFLICT DO NOTHING",
        now,
        item);
  }

  /** Returns the deletes under {@code reference}, which is a row's key or a document's id. */
  public History of(int mapping, Key reference) {
    indexBundles();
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
    // Only an item that is being restored outlasts its time, and a restore begins by indexing the
    // bundles.
    db.update("DELETE FROM deleted_key_bundles WHERE deleted_at < ?", before);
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
