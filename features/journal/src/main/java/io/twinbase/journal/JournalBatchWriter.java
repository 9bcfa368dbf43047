package io.twinbase.journal;

import io.twinbase.core.mapping.Place;
import io.twinbase.ledger.JournalSpool;
import io.twinbase.ledger.JournalState;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Appends to the journals that have the same source and are in the same store, in one transaction
 * and under that store's receipt. So the rows of a source transaction become visible together.
 */
final class JournalBatchWriter {
  private final TableStore store;
  private final JournalCoordinator.ReceiptedCommitter committer;
  private final Supplier<Instant> clock;

  JournalBatchWriter(
      TableStore store, JournalCoordinator.ReceiptedCommitter committer, Supplier<Instant> clock) {
    this.store = store;
    this.committer = committer;
    this.clock = clock;
  }

  /**
   * Writes one batch, and returns whether there was anything to write.
   *
   * @throws StoreRefusedException if the write has to wait, or a table accepts no rows
   */
  boolean append(List<JournalAppender> journals) {
    List<JournalAppender.Rows> batch = prepare(journals);
    if (batch.isEmpty()) {
      return false;
    }
    String name = journals.get(0).definition.table().store();
    try {
      writeOrSanitize(name, batch);
    } catch (StoreRefusedException refusal) {
      // If another sync has used the same sequence numbers meanwhile, the next call tries again.
      if (batch.stream()
          .allMatch(part -> store.lastKey(part.sanitizer().table()) == part.lastStored())) {
        throw refusal;
      }
    }
    return true;
  }

  /** A gap's row takes the place of a journal's other rows, so it is written by itself. */
  private List<JournalAppender.Rows> prepare(List<JournalAppender> journals) {
    Map<JournalAppender, List<JournalSpool.Bundle>> spools = new LinkedHashMap<>();
    for (JournalAppender journal : journals) {
      if (journal.state.gapReason().isPresent()) {
        return List.of(journal.prepare(store, JournalState.GAP_ONLY_BUNDLE, 0));
      } else if (journal.hasWork()) {
        spools.put(
            journal, journal.state.spool.firstSealed(JournalBatchCutter.BUNDLES_TO_CONSIDER));
      }
    }
    List<JournalAppender.Rows> batch = new ArrayList<>();
    Map<Place, Long> lastSeqs = new HashMap<>();
    JournalBatchCutter.cut(spools)
        .forEach(
            (journal, through) -> {
              Place table = journal.definition.table();
              JournalAppender.Rows rows =
                  journal.prepare(store, through, lastSeqs.getOrDefault(table, 0L));
              lastSeqs.put(table, rows.lastSeq());
              batch.add(rows);
            });
    return batch;
  }

  private void writeOrSanitize(String name, List<JournalAppender.Rows> batch) {
    try {
      write(name, batch);
    } catch (StoreRefusedException refusal) {
      if (refusal.kind() != StoreRefusedException.Kind.MISFIT) {
        throw refusal;
      }
      write(name, batch.stream().map(JournalAppender.Rows::withoutRefusedValues).toList());
    }
  }

  private void write(String name, List<JournalAppender.Rows> batch) {
    batch.forEach(part -> part.state().intend(part.through(), part.lastSeq()));
    try {
      if (batch.stream().anyMatch(part -> !part.rows().isEmpty())) {
        committer.write(
            name,
            writes -> batch.forEach(part -> writes.insert(part.sanitizer().table(), part.rows())));
      }
    } catch (StoreRefusedException refusal) {
      batch.forEach(part -> part.state().finalizeWrite(false, clock.get()));
      throw refusal;
    }
    batch.forEach(part -> part.state().finalizeWrite(true, clock.get()));
  }
}
