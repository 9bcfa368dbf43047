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
 * Leads from rows back to the records that depend on them, since a log seldom names a row's old
 * parent.
 */
public final class BackReferences {
  private static final int PAGE = 1000;
  private static final String OF_ROW =
      " FROM links WHERE lane = ? AND tbl = ? AND row = ? AND cascades = ?";

  private final LedgerConnection db;

  /**
   * A row that a record depends on.
   *
   * @param cascades false for a row that is part of the record; true for one whose deletion or new
   *     key changes the record without a word in the feed
   */
  public record BackReference(String table, Key row, boolean cascades) {}

  BackReferences(LedgerConnection db) {
    this.db = db;
  }

  /** A record that has none is left out. */
  public Map<Key, Set<BackReference>> of(int sideId, Collection<Key> records) {
    Map<Key, Set<BackReference>> links = new HashMap<>();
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
                links
                    .computeIfAbsent(found.getKey(), unused -> new LinkedHashSet<>())
                    .add(found.getValue()));
    return links;
  }

  /** Those of some rows of a table that any record depends on, in whichever way. */
  public Set<Key> among(int sideId, String table, List<Key> rows) {
    Set<Key> linked = new HashSet<>();
    selectAmong(
        "SELECT DISTINCT row FROM links WHERE lane = ? AND tbl = ?",
        sideId,
        table,
        rows,
        row -> db.key(row, 1),
        linked::add);
    return linked;
  }

  /** The records that some rows are part of, each with its own among them. */
  public Map<Key, Set<BackReference>> holders(int sideId, Collection<BackReference> rows) {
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

  /** Sets the links of some records, and returns those that they no longer have. */
  public List<BackReference> replace(int sideId, Map<Key, Set<BackReference>> links) {
    Map<Key, Set<BackReference>> earlier = of(sideId, links.keySet());
    List<List<Object>> added = new ArrayList<>();
    List<BackReference> dropped = new ArrayList<>();
    links.forEach(
        (record, its) -> {
          Set<BackReference> before = earlier.getOrDefault(record, Set.of());
          its.stream()
              .filter(reference -> !before.contains(reference))
              .forEach(
                  reference ->
                      added.add(
                          List.of(
                              reference.table(), reference.row(), reference.cascades(), record)));
          for (BackReference reference : before) {
            if (!its.contains(reference)) {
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
   * Says whether there were any. Any number of records may show one row, so they come a page at a
   * time.
   */
  boolean forEachRecord(int sideId, BackReference reference, Consumer<Key> visitor) {
    Key after = null;
    for (boolean any = false; ; any = true) {
      List<Key> page = recordsAfter(sideId, reference, after, PAGE);
      page.forEach(visitor);
      if (page.size() < PAGE) {
        return any || !page.isEmpty();
      }
      after = page.get(PAGE - 1);
    }
  }

  /** A page of the records that depend on a row, in the ledger's own order. */
  List<Key> recordsAfter(int sideId, BackReference reference, @Nullable Key after, int limit) {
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
