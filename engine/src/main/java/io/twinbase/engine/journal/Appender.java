package io.twinbase.engine.journal;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.engine.ledger.JournalState;
import io.twinbase.engine.ledger.Spool;
import io.twinbase.spi.Refusal;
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
final class Appender {
  private static final int ENOUGH = 2000;

  private final JournalForm form;
  private final JournalState state;
  private final LongSupplier highestKnown;
  private final Supplier<Instant> clock;
  private @Nullable Table table;

  /** {@code highestKnown} is the last number that any journal has written to the same table. */
  Appender(
      JournalForm form, JournalState state, LongSupplier highestKnown, Supplier<Instant> clock) {
    this.highestKnown = highestKnown;
    this.form = form;
    this.state = state;
    this.clock = clock;
  }

  /**
   * Writes a batch, and says whether there was one.
   *
   * @throws Refusal if it has to wait, or the table takes no rows
   */
  boolean work(TableStore store, Journals.Post post) {
    if (state.breach().isEmpty() && state.spool.oldest().isEmpty()) {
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
    Admission admission = new Admission(store, table);
    long last = store.lastKey(table);
    Lines lines = new Lines(form, Math.max(last, highestKnown.getAsLong()));
    long through = fill(lines);
    List<Row> rows = admission.fitted(lines.rows());
    try {
      writeOrMend(admission, post, rows, through, lines.lastSeq());
    } catch (Refusal refusal) {
      // Unless another sync has taken the same numbers.
      if (store.lastKey(admission.table()) == last) {
        throw refusal;
      }
    }
    return true;
  }

  private void writeOrMend(
      Admission admission, Journals.Post post, List<Row> rows, long through, long lastSeq) {
    try {
      write(admission, post, rows, through, lastSeq);
    } catch (Refusal refusal) {
      if (refusal.kind() != Refusal.Kind.MISFIT) {
        throw refusal;
      }
      write(admission, post, admission.mended(rows), through, lastSeq);
    }
  }

  /** Gives the last bundle that it has taken. */
  private long fill(Lines lines) {
    if (state.breach().isPresent()) {
      lines.gap(state.breach().get(), clock.get());
      return JournalState.BREACH;
    }
    Spool.Front front = state.spool.front(ENOUGH);
    lines.addAll(front.items(), state.fingerprints);
    return front.through();
  }

  private void write(
      Admission admission, Journals.Post post, List<Row> rows, long through, long lastSeq) {
    state.intend(through, lastSeq);
    try {
      if (!rows.isEmpty()) {
        post.write(form.table().store(), writes -> writes.insert(admission.table(), rows));
      }
    } catch (Refusal refusal) {
      state.settle(false, clock.get());
      throw refusal;
    }
    state.settle(true, clock.get());
  }
}
