package io.twinbase.ledger;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * An append-only log of the record states that are newer than those in the {@link
 * RecordStateTable}. Each commit appends its states as one row, which is far cheaper than updating
 * them in place. The log's table is called {@code journal}, but is unrelated to a mapping's
 * journal.
 */
final class RecordStateLog {
  private static final int MAX_ROWS = 2000;
  private static final int MAX_BYTES = 32 << 20;

  private final LedgerConnection db;
  private long last;
  private final Deque<Integer> sizes = new ArrayDeque<>();
  private long bytes;

  /**
   * An entry as it is stored. One that is spent has no bytes.
   *
   * @param isDelta whether {@code state} is a {@link BinaryDelta} from the record's previous line.
   *     The log stores that flag by negating the mapping's bits
   */
  @SuppressWarnings("ArrayRecordComponent")
  record EncodedState(int mapping, byte[] key, byte[] state, boolean isDelta) {}

  RecordStateLog(LedgerConnection db) {
    this.db = db;
  }

  /**
   * Passes on the states that were appended since the last call. Runs {@code emptied} first if the
   * earlier states are no longer in the log.
   */
  void read(Runnable emptied, Consumer<EncodedState> reader) {
    long known = last;
    List<Map.Entry<Long, byte[]>> found =
        db.query(
            "SELECT id, iif(id > ?1, lines, x'00') FROM journal WHERE id >= ?1 ORDER BY id",
            row -> Map.entry(row.getLong(1), row.getBytes(2)),
            known);
    if (!found.isEmpty() && found.get(0).getKey() > known) {
      emptied.run();
    }
    for (Map.Entry<Long, byte[]> row : found) {
      if (row.getKey() > known) {
        count(row.getKey(), row.getValue());
        LedgerDecoder.readChecksummed(
                row.getValue(), ColumnListDictionary.NONE, in -> in.each(() -> line(in)))
            .forEach(reader);
      }
    }
  }

  private static EncodedState line(LedgerDecoder in) {
    int mapping = (int) in.number();
    return new EncodedState(mapping < 0 ? ~mapping : mapping, in.blob(), in.blob(), mapping < 0);
  }

  long nextRow() {
    return last + 1;
  }

  void append(List<EncodedState> lines) {
    byte[] row =
        LedgerEncoder.writeChecksummed(
            ColumnListDictionary.NONE,
            out -> {
              out.reserve(
                  lines.stream()
                      .mapToInt(line -> line.key().length + line.state().length + 8)
                      .sum());
              out.each(
                  lines,
                  line -> {
                    out.number(line.isDelta() ? ~line.mapping() : line.mapping());
                    out.blob(line.key());
                    out.blob(line.state());
                  });
            });
    db.update("INSERT INTO journal VALUES (?, ?)", nextRow(), row);
    count(nextRow(), row);
  }

  /**
   * Drops the older rows. The later rows stay valid, because the last state logged for a record is
   * its latest.
   */
  void dropBefore(long id) {
    long first = Math.min(id, last);
    db.update("DELETE FROM journal WHERE id < ?", first);
    while (sizes.size() > last - first + 1) {
      bytes -= sizes.remove();
    }
  }

  private void count(long id, byte[] row) {
    last = id;
    sizes.add(row.length);
    bytes += row.length;
  }

  boolean isLong() {
    return sizes.size() > MAX_ROWS || bytes > MAX_BYTES;
  }

  /**
   * Empties the log once the table has newer states. One empty row stays, so that a reader notices.
   */
  void empty() {
    db.update("DELETE FROM journal");
    sizes.clear();
    bytes = 0;
    append(List.of());
  }
}
