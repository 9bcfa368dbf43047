package io.twinbase.ledger;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * A queue table whose rows each hold a bundle of items for one mapping side. Bundles are cheap to
 * store, but their items cannot be looked up by key.
 */
final class BundledQueueTable<T> {
  static final int BUNDLE_SIZE = 500;

  private final LedgerConnection db;
  private final String table;
  private final ItemCodec<T> codec;
  private final LedgerTableEmptinessCache emptiness;

  record ItemCodec<T>(
      Function<T, Instant> since,
      BiConsumer<LedgerEncoder, T> writing,
      Function<LedgerDecoder, T> reading) {}

  record Bundle<T>(long id, List<T> items) {}

  BundledQueueTable(LedgerConnection db, String table, ItemCodec<T> codec) {
    this.db = db;
    this.table = table;
    this.codec = codec;
    emptiness = new LedgerTableEmptinessCache(db, table);
  }

  /** Stores items, and returns the bundles that hold them. */
  List<Bundle<T>> add(int sideId, List<T> items) {
    List<Bundle<T>> added = new ArrayList<>();
    for (int start = 0; start < items.size(); start += BUNDLE_SIZE) {
      List<T> some = items.subList(start, Math.min(items.size(), start + BUNDLE_SIZE));
      long id =
          db.count(
              "INSERT INTO "
                  + table
                  + " (lane, since, size, items) VALUES (?, ?, ?, ?) RETURNING id",
              sideId,
              codec.since().apply(Collections.min(some, Comparator.comparing(codec.since()))),
              some.size(),
              LedgerEncoder.writeChecksummed(
                  ColumnListDictionary.NONE,
                  out -> out.each(some, item -> codec.writing().accept(out, item))));
      added.add(new Bundle<>(id, some));
      emptiness.added(sideId);
    }
    return added;
  }

  void remove(Bundle<T> bundle) {
    db.update("DELETE FROM " + table + " WHERE id = ?", bundle.id());
  }

  List<Bundle<T>> bundles(int sideId) {
    return read(sideId, Integer.MAX_VALUE);
  }

  /** Removes and returns the items of the oldest bundle, or an empty list if there is no bundle. */
  List<T> takeOldest(int sideId) {
    List<Bundle<T>> oldest = read(sideId, 1);
    if (oldest.isEmpty()) {
      emptiness.invalidate();
      return List.of();
    }
    remove(oldest.get(0));
    return oldest.get(0).items();
  }

  List<T> all(int sideId) {
    return bundles(sideId).stream().flatMap(bundle -> bundle.items().stream()).toList();
  }

  private List<Bundle<T>> read(int sideId, int limit) {
    return !emptiness.mayHave(sideId)
        ? List.of()
        : db.query(
            "SELECT id, items FROM " + table + " WHERE lane = ? ORDER BY since, id LIMIT ?",
            row ->
                new Bundle<>(
                    row.getLong(1),
                    LedgerDecoder.readChecksummed(
                        row.getBytes(2),
                        ColumnListDictionary.NONE,
                        in -> in.each(() -> codec.reading().apply(in)))),
            sideId,
            limit);
  }

  Optional<Instant> oldest(int sideId) {
    return emptiness.mayHave(sideId)
        ? db.number("SELECT min(since) FROM " + table + " WHERE lane = ?", sideId)
            .map(LedgerConnection::instant)
        : Optional.empty();
  }

  long count(int sideId) {
    return emptiness.mayHave(sideId)
        ? db.count("SELECT sum(size) FROM " + table + " WHERE lane = ?", sideId)
        : 0;
  }

  void forget(int sideId) {
    db.update("DELETE FROM " + table + " WHERE lane = ?", sideId);
  }
}
