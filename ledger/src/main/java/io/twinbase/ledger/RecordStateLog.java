package io.twinbase.ledger;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * An append-only log of the record states that are newer than those in the {@link
 * RecordStateTable}. Each commit appends its states as one row, which is far cheaper than updating
 * them in place. The log's table is called {@code journal}, but is unrelated to a mapping's
 * journal.
 */
final class RecordStateLog {
  private static final int MAX_ROWS = 2000;
  private static final int MAX_BYTES = 56 << 20;

  private final LedgerConnection db;
  private long last;
  private int rows;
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
    AtomicBoolean isFirst = new AtomicBoolean(true);
    // The rows are read one by one, because together they can be larger than their states in
    // memory.
    db.stream(
        "SELECT id, iif(id > ?1, lines, x'00') FROM journal WHERE id >= ?1 ORDER BY id",
        row -> Map.entry(row.getLong(1), row.getBytes(2)),
        row -> {
          if (isFirst.getAndSet(false) && row.getKey() > known) {
            emptied.run();
          }
          if (row.getKey() > known) {
            count(row.getKey(), row.getValue());
            LedgerDecoder.readChecksummed(
                    row.getValue(), ColumnListDictionary.NONE, in -> in.each(() -> line(in)))
                .forEach(reader);
          }
        },
        known);
  }

  private static EncodedState line(LedgerDecoder in) {
    int mapping = (int) in.number();
    return new EncodedState(mapping < 0 ? ~mapping : mapping, in.blob(), in.blob(), mapping < 0);
  }

  private long nextRow() {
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

  private void count(long id, byte[] row) {
    last = id;
    rows++;
    bytes += row.length;
  }

  /** How long the log is, where 1 is as long as a reader should have to read. */
  double fullness() {
    return Math.max((double) rows / MAX_ROWS, (double) bytes / MAX_BYTES);
  }

  /**
   * Empties the log once the table has newer states. One empty row stays, so that a reader notices.
   */
  void empty() {
    db.update("DELETE FROM journal");
    rows = 0;
    bytes = 0;
    append(List.of());
  }
}
