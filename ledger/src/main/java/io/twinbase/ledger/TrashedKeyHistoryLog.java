package io.twinbase.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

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

  /**
   * Says that an item of the trash holds the record which had the key with this hash.
   *
   * @param otherSideAt until when the key counts as that record's on the mapping's other side
   */
  private record Note(long hash, long item, Instant otherSideAt) {
    void write(LedgerEncoder out) {
      out.number(hash);
      out.number(item);
      out.instant(otherSideAt);
    }
  }

  /** The notes of one batch, which has deleted records from a store. */
  private record Bundle(int mapping, String store, Instant deletedAt, List<Note> notes) {
    static Bundle read(ResultSet row) throws SQLException {
      return new Bundle(
          row.getInt(1),
          row.getString(2),
          LedgerConnection.instant(row.getLong(3)),
          LedgerDecoder.readChecksummed(
              row.getBytes(4),
              ColumnListDictionary.NONE,
              in -> in.each(() -> new Note(in.number(), in.number(), in.instant()))));
    }
  }

  TrashedKeyHistoryLog(LedgerConnection db) {
    this.db = db;
  }

  /**
   * Logs each delete under both the row's key and the document's id, because a reference may hold
   * either.
   */
  void add(int mapping, String store, Map<Long, Trash.Addition> items, Instant now) {
    List<Note> notes = new ArrayList<>(items.size());
    items.forEach(
        (item, addition) -> {
          if (addition.deleted().isWhole()) {
            Instant otherSideAt = requireNonNullElse(addition.replacedAt(), now);
            notes.add(new Note(hash(addition.key()), item, otherSideAt));
            Key rowKey = addition.deleted().rowKey();
            if (rowKey != null && !rowKey.equals(addition.key())) {
              notes.add(new Note(hash(rowKey), item, otherSideAt));
            }
          }
        });
    if (db.canBeSplit() || notes.size() < MIN_BUNDLE_SIZE) {
      insert(new Bundle(mapping, store, now, notes));
    } else {
      db.update(
          "INSERT INTO deleted_key_bundles (mapping, store, deleted_at, notes) VALUES (?, ?, ?, ?)",
          mapping,
          store,
          now,
          LedgerEncoder.writeChecksummed(
              ColumnListDictionary.NONE, out -> out.each(notes, note -> note.write(out))));
    }
  }

  private void insert(Bundle bundle) {
    db.updateRows(
        "INSERT INTO deleted_keys VALUES %s ON CONFLICT DO NOTHING",
        bundle.mapping(),
        bundle.notes().stream()
            .map(
                note ->
                    List.of(
                        note.hash(),
                        note.item(),
                        bundle.deletedAt(),
                        Instant.EPOCH,
                        bundle.store(),
                        note.otherSideAt()))
            .toList());
  }

  /** Moves the notes of all bundles into the table, where they can be looked up. */
  void indexBundles() {
    indexBundles("true");
  }

  private void indexBundles(String condition, Object... parameters) {
    for (long id :
        db.query(
            "SELECT id FROM deleted_key_bundles WHERE " + condition,
            row -> row.getLong(1),
            parameters)) {
      db.one(
              "DELETE FROM deleted_key_bundles WHERE id = ? RETURNING mapping, store, deleted_at,"
                  + " notes",
              Bundle::read,
              id)
          .ifPresent(this::insert);
    }
  }

  /** Forgets the deletes of the items that meet a condition, because they have not committed. */
  void withdraw(String itemCondition, Object... parameters) {
    indexBundles(
        "deleted_at IN (SELECT deleted_at FROM trash WHERE " + itemCondition + ")", parameters);
    db.update(
        "DELETE FROM deleted_keys WHERE item IN (SELECT id FROM trash WHERE " + itemCondition + ")",
        parameters);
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
        "INSERT INTO deleted_keys SELECT mapping, hash, item, deleted_at, CAST(? AS BIGINT), store,"
            + " other_side_at FROM deleted_keys WHERE item = ? ON CONFLICT DO NOTHING",
        now,
        item);
  }

  /**
   * Returns the deletes under {@code reference}, which is a row's key or a document's id, with the
   * times that hold for a reference in the given store.
   */
  public History of(int mapping, Key reference, String store) {
    indexBundles();
    return new History(
        db.query(
            "SELECT item, min(CASE WHEN store = ? THEN deleted_at ELSE other_side_at END) AS"
                + " ended_at, max(restored_at) FROM deleted_keys WHERE mapping = ? AND hash = ?"
                + " GROUP BY item ORDER BY ended_at, item",
            row ->
                new Delete(
                    row.getLong(1),
                    LedgerConnection.instant(row.getLong(2)),
                    LedgerConnection.instant(row.getLong(3))),
            store,
            mapping,
            hash(reference)));
  }

  /** Forgets the deletes before a time, unless the trash still has their items. */
  public void prune(Instant before) {
    indexBundles(
        "deleted_at < ?1 AND deleted_at IN (SELECT deleted_at FROM trash WHERE deleted_at < ?1)",
        before);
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
