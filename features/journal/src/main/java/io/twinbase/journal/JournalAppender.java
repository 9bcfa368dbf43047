package io.twinbase.journal;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.ledger.JournalSpool;
import io.twinbase.ledger.JournalState;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.time.Instant;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes one journal's spool to its table, under the store's receipt. Each write numbers its rows
 * on from the table's last, and that is its primary key. So rows become visible in the order of
 * their numbers, however many write to the table.
 */
final class JournalAppender {
  private static final int ENOUGH = 2000;

  private final JournalDefinition form;
  private final JournalState state;
  private final LongSupplier highestKnown;
  private final Supplier<Instant> clock;
  private @Nullable Table table;

  /** {@code highestKnown} is the last number that any journal has written to the same table. */
  JournalAppender(
      JournalDefinition form,
      JournalState state,
      LongSupplier highestKnown,
      Supplier<Instant> clock) {
    this.highestKnown = highestKnown;
    this.form = form;
    this.state = state;
    this.clock = clock;
  }

  /**
   * Writes a batch, and says whether there was one.
   *
   * @throws StoreRefusedException if it has to wait, or the table takes no rows
   */
  boolean work(TableStore store, JournalCoordinator.ReceiptedCommitter committer) {
    if (state.gapReason().isEmpty() && state.spool.oldest().isEmpty()) {
      return false;
    }
    if (table == null) {
      table =
          store
              .describe(form.table().dataset())
              .orElseThrow(
                  () ->
                      Problem.unreachable(
                          "The journal " + form.table() + " has been dropped.",
                          "The next start makes it again.",
                          null));
    }
    JournalRowSanitizer sanitizer = new JournalRowSanitizer(store, table);
    long last = store.lastKey(table);
    JournalRowBuilder rowBuilder =
        new JournalRowBuilder(form, Math.max(last, highestKnown.getAsLong()));
    long through = fill(rowBuilder);
    List<Row> rows = sanitizer.fitToColumns(rowBuilder.rows());
    try {
      writeOrMend(sanitizer, committer, rows, through, rowBuilder.lastSeq());
    } catch (StoreRefusedException refusal) {
      // Unless another sync has taken the same numbers.
      if (store.lastKey(sanitizer.table()) == last) {
        throw refusal;
      }
    }
    return true;
  }

  private void writeOrMend(
      JournalRowSanitizer sanitizer,
      JournalCoordinator.ReceiptedCommitter committer,
      List<Row> rows,
      long through,
      long lastSeq) {
    try {
      write(sanitizer, committer, rows, through, lastSeq);
    } catch (StoreRefusedException refusal) {
      if (refusal.kind() != StoreRefusedException.Kind.MISFIT) {
        throw refusal;
      }
      write(sanitizer, committer, sanitizer.withoutRefusedValues(rows), through, lastSeq);
    }
  }

  /** Gives the last bundle that it has taken. */
  private long fill(JournalRowBuilder rowBuilder) {
    if (state.gapReason().isPresent()) {
      rowBuilder.gap(state.gapReason().get(), clock.get());
      return JournalState.GAP_ONLY_BUNDLE;
    }
    JournalSpool.SealedBatch batch = state.spool.firstSealed(ENOUGH);
    rowBuilder.addAll(batch.items(), state.fingerprints);
    return batch.through();
  }

  private void write(
      JournalRowSanitizer sanitizer,
      JournalCoordinator.ReceiptedCommitter committer,
      List<Row> rows,
      long through,
      long lastSeq) {
    state.intend(through, lastSeq);
    try {
      if (!rows.isEmpty()) {
        committer.write(form.table().store(), writes -> writes.insert(sanitizer.table(), rows));
      }
    } catch (StoreRefusedException refusal) {
      state.finalizeWrite(false, clock.get());
      throw refusal;
    }
    state.finalizeWrite(true, clock.get());
  }
}
