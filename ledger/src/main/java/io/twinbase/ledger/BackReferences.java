package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Indexes records by the rows that they depend on. The index is needed because a change feed seldom
 * names the former parent of a deleted or moved row.
 */
public final class BackReferences {
  private static final int PAGE_SIZE = 1000;
  private static final String OF_ROW =
      " FROM links WHERE lane = ? AND tbl = ? AND row = ? AND cascades = ?";

  private final LedgerConnection db;

  /**
   * A row that a record depends on.
   *
   * @param cascades false for a row that is part of the record; true for a row whose deletion or
   *     new key changes the record without an event in the change feed
   */
  public record BackReference(String table, Key row, boolean cascades) {}

  BackReferences(LedgerConnection db) {
    this.db = db;
  }

  /** Returns the back-references of each record, and omits records that have none. */
  public Map<Key, Set<BackReference>> of(int sideId, Collection<Key> records) {
    Map<Key, Set<BackReference>> references = new HashMap<>();
    db.queryAmong(
            "SELECT record, tbl, row, cascades FROM links INDEXED BY links_by_record WHERE lane = ?"
                + " AND record IN (%s)",
            sideId,
            List.copyOf(records),
            row ->
                Map.entry(
                    db.key(row, 1),
                    new BackReference(row.getString(2), db.key(row, 3), row.getBoolean(4))))
        .forEach(
            found ->
                references
                    .computeIfAbsent(found.getKey(), unused -> new LinkedHashSet<>())
                    .add(found.getValue()));
    return references;
  }

  /** Returns those of the given rows that any record depends on, directly or through a cascade. */
  public Set<Key> referencedAmong(int sideId, String table, List<Key> rows) {
    Set<Key> referenced = new HashSet<>();
    selectAmong(
        "SELECT DISTINCT row FROM links WHERE lane = ? AND tbl = ?",
        sideId,
        table,
        rows,
        row -> db.key(row, 1),
        referenced::add);
    return referenced;
  }

  /** Returns each record that contains any of the given rows, with the rows that it contains. */
  public Map<Key, Set<BackReference>> recordsContaining(
      int sideId, Collection<BackReference> rows) {
    Map<Key, Set<BackReference>> holders = new LinkedHashMap<>();
    rows.stream()
        .collect(
            Collectors.groupingBy(
                BackReference::table,
                LinkedHashMap::new,
                Collectors.mapping(BackReference::row, Collectors.toList())))
        .forEach(
            (table, keys) ->
                selectAmong(
                    "SELECT record, row FROM links WHERE lane = ? AND tbl = ? AND NOT cascades",
                    sideId,
                    table,
                    keys,
                    row ->
                        Map.entry(db.key(row, 1), new BackReference(table, db.key(row, 2), false)),
                    found ->
                        holders
                            .computeIfAbsent(found.getKey(), unused -> new LinkedHashSet<>())
                            .add(found.getValue())));
    return holders;
  }

  private <T> void selectAmong(
      String select,
      int sideId,
      String table,
      List<Key> rows,
      LedgerConnection.RowReader<T> reader,
      Consumer<T> sink) {
    LedgerConnection.inChunks(
        rows,
        some ->
            db.stream(
                select + " AND row IN (?" + ", ?".repeat(some.size() - 1) + ")",
                reader,
                sink,
                Stream.concat(Stream.of(sideId, table), some.stream()).toArray()));
  }

  /** Replaces the back-references of some records, and returns the ones that were removed. */
  public List<BackReference> replace(int sideId, Map<Key, Set<BackReference>> references) {
    Map<Key, Set<BackReference>> earlier = of(sideId, references.keySet());
    List<List<Object>> added = new ArrayList<>();
    List<BackReference> dropped = new ArrayList<>();
    references.forEach(
        (record, current) -> {
          Set<BackReference> before = earlier.getOrDefault(record, Set.of());
          current.stream()
              .filter(reference -> !before.contains(reference))
              .forEach(
                  reference ->
                      added.add(
                          List.of(
                              reference.table(), reference.row(), reference.cascades(), record)));
          for (BackReference reference : before) {
            if (!current.contains(reference)) {
              db.update(
                  "DELETE FROM links WHERE lane = ? AND tbl = ? AND row = ? AND cascades = ? AND"
                      + " record = ?",
                  sideId,
                  reference.table(),
                  reference.row(),
                  reference.cascades(),
                  record);
              dropped.add(reference);
            }
          }
        });
    db.updateRows("INSERT INTO links VALUES %s", sideId, added);
    return dropped;
  }

  public boolean holdsRowsOf(int sideId, String table) {
    return db.count(
            "SELECT 1 FROM links WHERE lane = ? AND tbl = ? AND NOT cascades LIMIT 1",
            sideId,
            table)
        > 0;
  }

  /**
   * Visits the records that depend on a row, and returns whether there were any. Any number of
   * records may embed one row, so they are read a page at a time.
   */
  boolean forEachRecord(int sideId, BackReference reference, Consumer<Key> visitor) {
    Key after = null;
    for (boolean any = false; ; any = true) {
      List<Key> page = recordsAfter(sideId, reference, after, PAGE_SIZE);
      page.forEach(visitor);
      if (page.size() < PAGE_SIZE) {
        return any || !page.isEmpty();
      }
      after = page.get(PAGE_SIZE - 1);
    }
  }

  /** A page of the records that depend on a row, in the ledger's own order. */
  public List<Key> recordsAfter(
      int sideId, BackReference reference, @Nullable Key after, int limit) {
    return db.query(
        "SELECT record" + OF_ROW + " AND record > ? ORDER BY record LIMIT ?",
        row -> db.key(row, 1),
        sideId,
        reference.table(),
        reference.row(),
        reference.cascades(),
        after == null ? new byte[0] : after,
        limit);
  }

  long countRecords(int sideId, BackReference reference) {
    return db.count(
        "SELECT count(*)" + OF_ROW,
        sideId,
        reference.table(),
        reference.row(),
        reference.cascades());
  }

  void forget(int sideId) {
    db.update("DELETE FROM links WHERE lane = ?", sideId);
  }
}
