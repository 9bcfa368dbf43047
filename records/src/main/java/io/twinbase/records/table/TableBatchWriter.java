package io.twinbase.records.table;

import io.twinbase.core.schema.TableCatalog;
import io.twinbase.records.BatchPart;
import io.twinbase.records.BatchWriteOutcomeCollector;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes batches into tables, and leaves out the records that are locked or refused.
 *
 * <p>The first transaction assumes that all is well, so an ordinary batch pays for nothing. If a
 * row is locked, the next transaction skips locked records. If a statement is refused, the next one
 * writes under savepoints. At most one transaction commits, so the batch needs only one receipt.
 */
final class TableBatchWriter {
  private final TableStore store;
  private final TableCatalog catalog;
  private boolean foundRefusals;

  TableBatchWriter(TableStore store, TableCatalog catalog) {
    this.store = store;
    this.catalog = catalog;
  }

  /**
   * Throws a {@link StoreRefusedException} if the records at fault cannot be told apart.
   *
   * @param together whether to wait briefly for locks, and to try blocked records again after the
   *     others
   */
  void write(List<BatchPart> parts, boolean together) {
    new Batch(parts, together).writeWithRetries();
  }

  private static StoreRefusedException lockedTable() {
    return new StoreRefusedException(
        StoreRefusedException.Kind.BUSY, "another transaction has locked its table");
  }

  private final class Batch {
    private final List<BatchPart> parts;
    private final boolean together;
    private final BatchWriteOutcomeCollector attempt;
    private final boolean isOneRecord;
    private final Map<TableEndpoint, List<UnfilledNotNullColumn>> columns = new HashMap<>();
    private boolean skipsLocked;
    private boolean skipsRefused;

    /** A row that is never free, and for which the next transaction therefore queues first. */
    private LockedRecordFinder.@Nullable LockedRow awaited;

    private boolean awaitsLock;

    /** The endpoints whose rows cannot even be asked for, because a whole table is locked. */
    private final Set<TableEndpoint> withLockedTable = new HashSet<>();

    private boolean isCollectingLocks;

    /** The writer of the part that was begun last, by which a refusal is judged. */
    private @Nullable TableRecordWriter writer;

    private TableEndpoint endpoint;

    Batch(List<BatchPart> parts, boolean together) {
      this.parts = parts;
      this.together = together;
      attempt = parts.get(0).attempt();
      endpoint = TableEndpoint.of(parts.get(0));
      isOneRecord = parts.size() == 1 && parts.get(0).writes().size() == 1;
      // In a flood of refusals, the first transaction would only be wasted.
      skipsRefused = foundRefusals && !isOneRecord;
      foundRefusals = false;
      skipsLocked = parts.stream().anyMatch(part -> !part.contention().busiest().isEmpty());
    }

    void writeWithRetries() {
      writer = null;
      isCollectingLocks = false;
      try (KeyGeneratingTransaction transaction =
          new KeyGeneratingTransaction(store.begin(), attempt.random())) {
        write(transaction);
      } catch (StoreRefusedException refusal) {
        TableRecordWriter last = writer;
        if (last == null) {
          throw refusal;
        } else if ((isOneRecord && !skipsLocked) || !takeMoreCare(last, refusal)) {
          throw explain(refusal, last.inserts());
        }
        parts.forEach(part -> part.attempt().startOver());
        writeWithRetries();
      }
    }

    private void write(KeyGeneratingTransaction transaction) {
      if (awaited != null) {
        transaction.awaitLock(awaited.table(), awaited.key());
      }
      List<BatchPart> free = skipsLocked ? withoutLocked(transaction) : parts;
      if (!attempt.mayCommit()) {
        return;
      }
      for (BatchPart part : free) {
        if (skipsRefused) {
          writeSkippingRefused(transaction, part);
        } else {
          begin(transaction, part).write(part.writes());
        }
      }
      if (together && !isOneRecord && store.hasSavepoints()) {
        new BlockedRecordRewriter(
                part -> writeSkippingRefused(transaction, part),
                cycle -> WriteCycleBreaker.writeUnderSavepoints(transaction, catalog, cycle))
            .rewrite(free);
      }
      attempt.commit(transaction);
    }

    private TableRecordWriter begin(KeyGeneratingTransaction transaction, BatchPart part) {
      endpoint = TableEndpoint.of(part);
      writer = endpoint.writer(transaction, part.attempt());
      return writer;
    }

    private void writeSkippingRefused(KeyGeneratingTransaction transaction, BatchPart part) {
      foundRefusals |= begin(transaction, part).writeSkippingRefused(part.writes(), this::explain);
    }

    /** Reports the records that other transactions have locked, and returns the other writes. */
    private List<BatchPart> withoutLocked(KeyGeneratingTransaction transaction) {
      RowLockCollector locks =
          new RowLockCollector(withoutLockedTables(), part -> begin(transaction, part));
      isCollectingLocks = true;
      locks.lock(/* patiently= */ together);
      isCollectingLocks = false;
      if (awaited == null) {
        awaited = locks.busiestLockedRow().orElse(null);
        if (awaited != null) {
          throw RowLockCollector.locked();
        }
      }
      return locks.reportLocked();
    }

    private List<BatchPart> withoutLockedTables() {
      List<BatchPart> free = new ArrayList<>();
      for (BatchPart part : parts) {
        if (withLockedTable.contains(TableEndpoint.of(part))) {
          part.writes().keySet().forEach(key -> part.attempt().refused(key, lockedTable()));
        } else {
          free.add(part);
        }
      }
      return free;
    }

    /** Returns false if no further precaution would avoid the refusal. */
    private boolean takeMoreCare(TableRecordWriter last, StoreRefusedException refusal) {
      if (refusal.kind() == StoreRefusedException.Kind.BUSY) {
        if (together && isCollectingLocks) {
          withLockedTable.add(endpoint);
        } else if (awaited != null && !awaitsLock) {
          awaitsLock = true;
        } else if (skipsLocked || last.step() != TableRecordWriter.Step.LOCKING) {
          return false;
        }
        skipsLocked = true;
      } else {
        if (skipsRefused
            || last.step() != TableRecordWriter.Step.WRITING
            || !last.areIndependent()
            || !store.hasSavepoints()) {
          return false;
        }
        skipsRefused = true;
      }
      return true;
    }

    private StoreRefusedException explain(
        StoreRefusedException refusal, Stream<RowEdits.Edit> inserts) {
      return refusal.kind() == StoreRefusedException.Kind.MISFIT
          ? UnfilledNotNullColumn.explain(
              refusal, columns.computeIfAbsent(endpoint, TableEndpoint::columns), inserts)
          : refusal;
    }
  }
}
