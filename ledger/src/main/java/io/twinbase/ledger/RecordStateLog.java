package io.twinbase.ledger;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The entries that are newer than those in the table of records. Each commit appends its own as one
 * row, which is far cheaper than putting them in their places. Their table is called {@code
 * journal}, and has nothing to do with a mapping's.
 */
final class RecordStateLog {
  private static final int MOST_ROWS = 2000;
  private static final int MOST_BYTES = 32 << 20;

  private final LedgerConnection db;
  private long last;
  private final Deque<Integer> sizes = new ArrayDeque<>();
  private long bytes;

  /** An entry as it is stored. One that is spent has no bytes. */
  @SuppressWarnings("ArrayRecordComponent")
  record EncodedState(int mapping, byte[] key, byte[] entry) {}

  RecordStateLog(LedgerConnection db) {
    this.db = db;
  }

  /**
   * Passes on the lines that have come since the last call, after {@code emptied} if the earlier
   * ones are gone.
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
                row.getValue(),
                ColumnListDictionary.NONE,
                in -> in.each(() -> new EncodedState((int) in.number(), in.blob(), in.blob())))
            .forEach(reader);
      }
    }
  }

  /** Returns the row's id. */
  long append(List<EncodedState> lines) {
    byte[] row =
        LedgerEncoder.writeChecksummed(
            ColumnListDictionary.NONE,
            out -> {
              out.reserve(
                  lines.stream()
                      .mapToInt(line -> line.key().length + line.entry().length + 8)
                      .sum());
              out.each(
                  lines,
                  line -> {
                    out.number(line.mapping());
                    out.blob(line.key());
                    out.blob(line.entry());
                  });
            });
    db.update("INSERT INTO journal VALUES (?, ?)", last + 1, row);
    count(last + 1, row);
    return last;
  }

  /** The later rows stay true, as each entry's last line is its latest. */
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
    return sizes.size() > MOST_ROWS || bytes > MOST_BYTES;
  }

  /**
   * For when the table has newer entries than the log. An empty row stays, from which a reader can
   * tell.
   */
  void empty() {
    db.update("DELETE FROM journal");
    sizes.clear();
    bytes = 0;
    append(List.of());
  }
}
