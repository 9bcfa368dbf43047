package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Queues the changes that are to be written to one journal, in order. An item is <em>sealed</em>
 * once the feed's saved position has passed it. Only sealed items are written, because the feed
 * repeats the others after a crash.
 */
public final class JournalSpool {
  private final LedgerConnection db;
  private final int journal;
  private Optional<Instant> oldest;

  /** The order is part of the format. */
  public enum Kind {
    INSERT,
    UPDATE,
    DELETE,
    /** A read of the source found the record. */
    FOUND,
    /** A read of the source did not find the record. */
    MISSING,
    /** Changes may be missing here, so the whole source has to be read again. */
    GAP,
    /** Like {@link #GAP}, but no gap row is written to the journal. */
    RECHECK;

    public boolean isOfARecord() {
      return this != GAP && this != RECHECK;
    }
  }

  /** A row of a journal, with a number that changes when its values do. */
  public record JournalRow(Row row, long fingerprint) {}

  /**
   * One row or document of the source at one moment.
   *
   * @param rows the journal's rows for the item, by element; the root's element is the empty string
   * @param note the change's position, or a gap's reason
   * @param origin the store in which the change was made; empty if that is not known
   * @param transaction the change's transaction in the source; empty if that is not known
   */
  public record Item(
      Kind kind,
      Key key,
      Map<String, JournalRow> rows,
      Instant at,
      String note,
      String origin,
      String transaction) {
    public Item(Kind kind, Key key, Map<String, JournalRow> rows, Instant at, String note) {
      this(kind, key, rows, at, note, "", "");
    }

    private Item from(String store) {
      return new Item(kind, key, rows, at, note, store, transaction);
    }

    private Item in(String name) {
      return new Item(kind, key, rows, at, note, origin, name);
    }

    /** Returns the fingerprints by element, or empty if the record no longer exists. */
    public Optional<Map<String, Long>> fingerprints() {
      Map<String, Long> fingerprints = new LinkedHashMap<>();
      rows.forEach((element, line) -> fingerprints.put(element, line.fingerprint()));
      return kind == Kind.DELETE || kind == Kind.MISSING
          ? Optional.empty()
          : Optional.of(fingerprints);
    }
  }

  /**
   * Some sealed items that are stored together. The bundles that the journals of one store have
   * sealed up to any one time hold only whole transactions.
   */
  public record Bundle(long id, Instant sealedAt, int items, int bytes) {}

  JournalSpool(LedgerConnection db, int journal) {
    this.db = db;
    this.journal = journal;
    oldest = findOldest();
  }

  private Optional<Instant> findOldest() {
    return db.number(
            "SELECT since FROM spool WHERE journal = ? AND sealed = true ORDER BY id LIMIT 1",
            journal)
        .map(LedgerConnection::instant);
  }

  /** Appends items. Sealed items must not be added after unsealed ones. */
  public void add(List<Item> items, boolean sealed, Instant now) {
    if (!items.isEmpty()) {
      db.update(
          "INSERT INTO spool (journal, sealed, since, size, items) VALUES (?, ?, ?, ?, ?)",
          journal,
          sealed,
          now,
          items.size(),
          LedgerEncoder.writeChecksummed(ColumnListDictionary.NONE, out -> writeAll(items, out)));
      oldest = sealed ? oldest.or(() -> Optional.of(now)) : oldest;
    }
  }

  /** The origins and transactions come last, because the bundles of older ledgers have none. */
  private static void writeAll(List<Item> items, LedgerEncoder out) {
    out.each(items, item -> write(item, out));
    items.forEach(item -> out.text(item.origin()));
    items.forEach(item -> out.text(item.transaction()));
  }

  private static List<Item> readAll(LedgerDecoder in) {
    List<Item> items = new ArrayList<>(in.each(() -> read(in)));
    if (in.hasMore()) {
      items.replaceAll(item -> item.from(in.text()));
      items.replaceAll(item -> item.in(in.text()));
    }
    return items;
  }

  private static void write(Item item, LedgerEncoder out) {
    out.constant(item.kind());
    out.key(item.key());
    out.each(
        item.rows().entrySet(),
        line -> {
          out.text(line.getKey());
          out.row(line.getValue().row());
          out.number(line.getValue().fingerprint());
        });
    out.instant(item.at());
    out.text(item.note());
  }

  private static Item read(LedgerDecoder in) {
    return new Item(
        in.constant(Kind.values()),
        in.key(),
        in.pairs(in::text, () -> new JournalRow(in.row(), in.number())),
        in.instant(),
        in.text());
  }

  public void seal(Instant now) {
    db.update(
        "UPDATE spool SET sealed = true, since = ? WHERE journal = ? AND sealed = false",
        now,
        journal);
    oldest = findOldest();
  }

  public void dropUnsealed() {
    db.update("DELETE FROM spool WHERE journal = ? AND sealed = false", journal);
  }

  /** Returns the bundles at the head of the queue. */
  public List<Bundle> firstSealed(int limit) {
    return db.query(
        "SELECT id, since, size, length(items) FROM spool WHERE journal = ? AND sealed = true ORDER"
            + " BY id LIMIT ?",
        row ->
            new Bundle(
                row.getLong(1),
                LedgerConnection.instant(row.getLong(2)),
                row.getInt(3),
                row.getInt(4)),
        journal,
        limit);
  }

  /** Returns the items of the sealed bundles up to one bundle. */
  public List<Item> through(long id) {
    return db
        .query(
            "SELECT items FROM spool WHERE journal = ? AND sealed = true AND id <= ? ORDER BY id",
            row ->
                LedgerDecoder.readChecksummed(
                    row.getBytes(1), ColumnListDictionary.NONE, JournalSpool::readAll),
            journal,
            id)
        .stream()
        .flatMap(List::stream)
        .toList();
  }

  void removeThrough(long id) {
    db.update(
        "DELETE FROM spool WHERE journal = ? AND sealed IN (false, true) AND id <= ?", journal, id);
    oldest = findOldest();
  }

  /** Returns when Twinbase noticed the first sealed item. */
  public Optional<Instant> oldest() {
    return oldest;
  }

  public long count() {
    return db.count("SELECT sum(size) FROM spool WHERE journal = ?", journal);
  }
}
