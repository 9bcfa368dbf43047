package io.twinbase.journal;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.ledger.JournalState;
import io.twinbase.spi.TableStore;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Prepares the rows that one journal appends to its table. Each write numbers its rows from the
 * table's last sequence number, which is the primary key. So rows become visible in the order of
 * their numbers, even if several syncs write to the table.
 */
final class JournalAppender {
  final JournalDefinition definition;
  final JournalState state;
  private final LongSupplier highestKnown;
  private final Supplier<Instant> clock;
  private @Nullable Table table;

  /**
   * One journal's part of a write.
   *
   * @param through the last spooled bundle that the rows come from
   * @param lastStored the table's last sequence number before the write
   */
  record Rows(
      JournalState state,
      JournalRowSanitizer sanitizer,
      List<Row> rows,
      long through,
      long lastStored,
      long lastSeq) {
    Rows withoutRefusedValues() {
      return rows.isEmpty()
          ? this
          : new Rows(
              state, sanitizer, sanitizer.withoutRefusedValues(rows), through, lastStored, lastSeq);
    }
  }

  /** {@code highestKnown} is the last number that any journal has written to the same table. */
  JournalAppender(
      JournalDefinition definition,
      JournalState state,
      LongSupplier highestKnown,
      Supplier<Instant> clock) {
    this.highestKnown = highestKnown;
    this.definition = definition;
    this.state = state;
    this.clock = clock;
  }

  boolean hasWork() {
    return state.gapReason().isPresent() || state.spool.oldest().isPresent();
  }

  /**
   * Builds the rows of the spool up to one bundle, or only a gap's row if one is due.
   *
   * @param lastInWrite the last number that other journals use in the same table and write
   */
  Rows prepare(TableStore store, long through, long lastInWrite) {
    if (table == null) {
      table =
          store
              .describe(definition.table().dataset())
              .orElseThrow(
                  () ->
                      Problem.unreachable(
                          "The journal table " + definition.table() + " has been dropped.",
                          "Twinbase creates the table again the next time it starts.",
                          null));
    }
    JournalRowSanitizer sanitizer = new JournalRowSanitizer(store, table);
    long last = store.lastKey(table);
    JournalRowBuilder rowBuilder =
        new JournalRowBuilder(
            definition, Math.max(Math.max(last, lastInWrite), highestKnown.getAsLong()));
    Optional<String> gap = state.gapReason();
    gap.ifPresentOrElse(
        reason -> rowBuilder.gap(reason, clock.get()),
        () -> rowBuilder.addAll(state.spool.through(through), state.fingerprints));
    return new Rows(
        state,
        sanitizer,
        sanitizer.fitToColumns(rowBuilder.rows()),
        gap.isPresent() ? JournalState.GAP_ONLY_BUNDLE : through,
        last,
        rowBuilder.lastSeq());
  }
}
