package io.twinbase.ledger;

import io.twinbase.core.Problem;
import io.twinbase.core.value.Key;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Copies of all that Twinbase has deleted. An item is committed here before its delete commits in
 * the store, so no crash can lose it. The item is in doubt, and hidden, until the batch is
 * finalized.
 */
public final class Trash {
  private static final int IN_DOUBT = 0;
  private static final int KEPT = 1;
  private static final int RESTORING = 2;
  private static final String SELECT =
      "SELECT id, mapping, key, store, deleted_at, label, state, length(detail), changed_at FROM"
          + " trash WHERE ";

  private final LedgerConnection db;

  /**
   * An item without its content.
   *
   * @param store the store from which Twinbase deleted it
   * @param label the deleted elements as a document names them; empty for a whole record
   * @param restoring whether a restore of it has yet to be written
   * @param changedAt when the record last changed in that store before the delete
   */
  public record Item(
      long id,
      int mapping,
      Key key,
      String store,
      Instant deletedAt,
      String label,
      boolean restoring,
      long bytes,
      Instant changedAt) {
    public boolean isWhole() {
      return label.isEmpty();
    }
  }

  /** The items of one mapping, or with null of all, that were deleted at or after a time. */
  public record Filter(@Nullable Integer mapping, Instant since) {
    // With a bare "mapping = ?", SQLite reads the index by record and sorts all of the mapping's
    // items for each page. Adding zero makes it walk the ids instead.
    private String condition() {
      return "state > 0 AND deleted_at >= ?"
          + (mapping == null ? "" : " AND mapping + 0 = " + mapping);
    }
  }

  /**
   * An item that is about to be added.
   *
   * @param movable those of its rows that may turn up again under another parent
   * @param changedAt when the record last changed in the store that it is deleted from
   * @param replacedAt when the other side was found to hold a new record under the same key, if it
   *     does
   */
  public record Addition(
      Key key,
      DeletedRecord deleted,
      Collection<BackReferences.BackReference> movable,
      Instant changedAt,
      @Nullable Instant replacedAt) {}

  Trash(LedgerConnection db) {
    this.db = db;
  }

  public static Problem noSuchItem(long id) {
    return Problem.setup(
        "There is no item " + id + " in the trash.",
        "It may have been restored or purged, or have expired. Run 'twinbase trash' to list the"
            + " items.");
  }

  /** Adds the items of a batch that is about to commit in a store. */
  public void addInDoubt(int mapping, String store, List<Addition> additions, Instant now) {

    List<Long> ids =
        db.insertRows(
            "INSERT INTO trash (mapping, key, store, state, deleted_at, label, detail, changed_at)"
                + " VALUES %s RETURNING id",
            mapping,
            additions.stream()
                .map(
                    addition ->
                        List.of(
                            addition.key(),
                            store,
                            IN_DOUBT,
                            now,
                            addition.deleted().label(),
                            addition.deleted().encode(),
                            addition.changedAt()))
                .toList());
    Map<Long, Addition> added = new LinkedHashMap<>();
    List<List<Object>> rows = new ArrayList<>();
    for (int i = 0; i < ids.size(); i++) {
      long id = ids.get(i);
      Addition addition = additions.get(i);
      added.put(id, addition);
      addition
          .movable()
          .forEach(row -> rows.add(List.of(row.row(), row.table(), id, addition.key())));
    }
    db.updateRows("INSERT INTO trash_rows VALUES %s ON CONFLICT DO NOTHING", mapping, rows);
    new TrashedKeyHistoryLog(db).add(mapping, store, added, now);
  }

  /**
   * Keeps the items in doubt, because the store's batch has committed or its outcome cannot be
   * determined.
   */
  public void confirm(String store) {
    db.update("UPDATE trash SET state = ? WHERE store = ? AND state = 0", KEPT, store);
  }

  /** Removes the items in doubt, because the store's batch has not committed. */
  public void withdraw(String store) {
    withdrawAll("store = ? AND state = 0", store);
  }

  /**
   * Removes the items of one write that did not commit, in a store that commits writes one by one.
   */
  public void withdraw(int mapping, Key key) {
    withdrawAll("mapping = ? AND key = ? AND state = 0", mapping, key);
  }

  private void withdrawAll(String condition, Object... parameters) {
    new TrashedKeyHistoryLog(db).withdraw(condition, parameters);
    remove(condition, parameters);
  }

  public Optional<Item> get(long id) {
    return select("id = ? AND state > 0", id).stream().findFirst();
  }

  /** Empty if the item has been removed since it was listed. */
  public Optional<DeletedRecord> content(long id) {
    return db.one(
        "SELECT detail FROM trash WHERE id = ?", row -> DeletedRecord.decode(row.getBytes(1)), id);
  }

  /** A record's items, newest first. */
  public List<Item> of(int mapping, Key key) {
    return select("mapping = ? AND key = ? AND state > 0 ORDER BY id DESC", mapping, key);
  }

  /** The deletes of a whole record that came after some item, and are not being restored. */
  public List<Item> wholeAfter(int mapping, Key key, long item) {
    return select(
        "mapping = ? AND key = ? AND label = '' AND state = 1 AND id > ? ORDER BY id",
        mapping,
        key,
        item);
  }

  /** The newest items that are older than the one numbered {@code before}. */
  public List<Item> before(Filter filter, long before, int limit) {
    return select(
        filter.condition() + " AND id < ? ORDER BY id DESC LIMIT ?", filter.since(), before, limit);
  }

  /** Newest first. */
  public List<Item> page(Filter filter, long offset, int limit) {
    return select(
        filter.condition() + " ORDER BY id DESC LIMIT ? OFFSET ?", filter.since(), limit, offset);
  }

  public long count(Filter filter) {
    return exists()
        ? db.count("SELECT count(*) FROM trash WHERE " + filter.condition(), filter.since())
        : 0;
  }

  /**
   * The numbers of the items that hold any of some embedded rows, oldest first. Items in doubt
   * count too: their partition may have committed the delete a moment ago.
   */
  public Set<Long> holding(int mapping, Set<BackReferences.BackReference> rows) {
    Set<Long> ids = new TreeSet<>();
    if (!rows.isEmpty()
        && db.count("SELECT 1 FROM trash_rows WHERE mapping = ? LIMIT 1", mapping) > 0) {
      db.queryAmong(
              "SELECT item, tbl, row FROM trash_rows WHERE mapping = ? AND row IN (%s)",
              mapping,
              rows.stream().map(BackReferences.BackReference::row).distinct().toList(),
              row ->
                  rows.contains(
                          new BackReferences.BackReference(row.getString(2), db.key(row, 3), false))
                      ? Optional.of(row.getLong(1))
                      : Optional.<Long>empty())
          .forEach(id -> id.ifPresent(ids::add));
    }
    return ids;
  }

  public void beginRestore(long id) {
    db.update("UPDATE trash SET state = ? WHERE id = ?", RESTORING, id);
  }

  /** Keeps the items of a record whose restore was discarded or overtaken. */
  public void abandonRestore(int mapping, Key key) {
    db.update(
        "UPDATE trash SET state = ? WHERE mapping = ? AND key = ? AND state = ?",
        KEPT,
        mapping,
        key,
        RESTORING);
  }

  void abandonRestores(int mapping) {
    db.update(
        "UPDATE trash SET state = ? WHERE mapping = ? AND state = ?", KEPT, mapping, RESTORING);
  }

  /** Replaces an item's content, or removes the item if nothing is left of it. */
  public void replace(long id, DeletedRecord deleted) {
    if (deleted.paths().isEmpty()) {
      remove(id);
    } else {
      db.update(
          "UPDATE trash SET detail = ?, label = ? WHERE id = ?",
          deleted.encode(),
          deleted.label(),
          id);
    }
  }

  /** Transfers the items of a renamed mapping to its new id. */
  public void moveAll(int from, int to) {
    db.update("UPDATE trash SET mapping = ? WHERE mapping = ?", to, from);
    new TrashedKeyHistoryLog(db).moveAll(from, to);
    db.update("UPDATE trash_rows SET mapping = ? WHERE mapping = ?", to, from);
  }

  public void remove(long id) {
    remove("id = ?", id);
  }

  /** Removes the items that were deleted before a time, unless they are being restored. */
  public void prune(Instant before) {
    remove("deleted_at < ? AND state = 1", before);
  }

  private void remove(String condition, Object... parameters) {
    db.update(
        "DELETE FROM trash_rows WHERE item IN (SELECT id FROM trash WHERE " + condition + ")",
        parameters);
    db.update("DELETE FROM trash WHERE " + condition, parameters);
  }

  private boolean exists() {
    return !db.awaitsUpgrade();
  }

  private List<Item> select(String condition, Object... parameters) {
    return exists() ? db.query(SELECT + condition, this::read, parameters) : List.of();
  }

  private Item read(ResultSet row) throws SQLException {
    return new Item(
        row.getLong(1),
        row.getInt(2),
        db.key(row, 3),
        row.getString(4),
        LedgerConnection.instant(row.getLong(5)),
        row.getString(6),
        row.getInt(7) == RESTORING,
        row.getLong(8),
        LedgerConnection.instant(row.getLong(9)));
  }
}
