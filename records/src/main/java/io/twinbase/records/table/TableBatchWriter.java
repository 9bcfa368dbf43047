package io.twinbase.records.table;

import static java.util.Objects.requireNonNullElseGet;

import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import io.twinbase.records.BatchWriteOutcomeCollector;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.util.List;
import java.util.Map;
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
  private final TableEndpoint endpoint;
  private @Nullable List<UnfilledNotNullColumn> columns;
  private boolean skipsLocked;
  private boolean skipsRefused;
  private boolean foundRefusals;

  TableBatchWriter(TableStore store, TableEndpoint endpoint) {
    this.store = store;
    this.endpoint = endpoint;
  }

  /** Throws a {@link StoreRefusedException} if the records at fault cannot be told apart. */
  void write(Map<Key, RecordWritePlan> writes, BatchWriteOutcomeCollector attempt) {
    skipsLocked = false;
    // In a flood of refusals, the first transaction would only be wasted.
    skipsRefused = foundRefusals && writes.size() > 1;
    foundRefusals = false;
    columns = null;
    writeWithEnoughCare(writes, attempt);
  }

  private void writeWithEnoughCare(
      Map<Key, RecordWritePlan> writes, BatchWriteOutcomeCollector attempt) {
    TableRecordWriter writer = null;
    try (KeyGeneratingTransaction transaction =
        new KeyGeneratingTransaction(store.begin(), attempt.random())) {
      writer = endpoint.writer(transaction, attempt);
      Map<Key, RecordWritePlan> free = skipsLocked ? writer.withoutLocked(writes) : writes;
      if (skipsRefused) {
        foundRefusals = writer.writeSkippingRefused(free, this::explain);
      } else {
        writer.write(free);
      }
    } catch (StoreRefusedException refusal) {
      if (writer == null) {
        throw refusal;
      } else if (writes.size() == 1 || !takeMoreCare(writer, refusal)) {
        throw explain(refusal, writer.inserts());
      }
      attempt.startOver();
      writeWithEnoughCare(writes, attempt);
    }
  }

  /** Returns false if no further precaution would avoid the refusal. */
  private boolean takeMoreCare(TableRecordWriter writer, StoreRefusedException refusal) {
    if (refusal.kind() == StoreRefusedException.Kind.BUSY) {
      if (skipsLocked || writer.step() != TableRecordWriter.Step.LOCKING) {
        return false;
      }
      skipsLocked = true;
    } else {
      if (skipsRefused
          || writer.step() != TableRecordWriter.Step.WRITING
          || !writer.areIndependent()
          || !store.hasSavepoints()) {
        return false;
      }
      skipsRefused = true;
    }
    return true;
  }

  private StoreRefusedException explain(
      StoreRefusedException refusal, Stream<RowEdits.Edit> inserts) {
    if (refusal.kind() != StoreRefusedException.Kind.MISFIT) {
      return refusal;
    }
    columns = requireNonNullElseGet(columns, endpoint::columns);
    return UnfilledNotNullColumn.explain(refusal, columns, inserts);
  }
}
