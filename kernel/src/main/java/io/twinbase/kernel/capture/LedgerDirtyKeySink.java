package io.twinbase.kernel.capture;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.scan.ReconciliationScanner;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.Ledger;
import java.util.List;
import java.util.function.Consumer;

/** Stores dirty keys and scan requests in this process's ledger. */
public record LedgerDirtyKeySink(Ledger ledger, OpenStores stores, ReconciliationScanner scanner)
    implements DirtyKeySink {
  @Override
  public void markDirty(MappingSide mappingSide, DirtyKeys.DirtyKey dirtyKey) {
    if (dirtyKey.explainsLoss()) {
      mappingSide
          .running()
          .status()
          .expiry(mappingSide)
          .ifPresent(expiry -> expiry.beforeDelete(dirtyKey));
    }
    ledger.dirtyKeys().add(mappingSide.id(), dirtyKey);
  }

  @Override
  public boolean markReferencingRecordsDirty(
      MappingSide mappingSide,
      BackReferences.BackReference reference,
      DirtyKeys.DirtyKey dirtyKey,
      Consumer<Key> marked) {
    return canWait(mappingSide, reference)
        ? ledger.dirtyKeys().addFanOut(mappingSide.id(), reference, dirtyKey, marked)
        : ledger.dirtyKeys().addReferencingRecords(mappingSide.id(), reference, dirtyKey, marked);
  }

  /**
   * Whether the records that depend on a row may be refreshed in the background. A cascade changes
   * writable columns, so those records must be dirty before any write to them.
   */
  static boolean canWait(MappingSide mappingSide, BackReferences.BackReference reference) {
    return !reference.cascades() && mappingSide.endpoint().embedsReadOnly(reference.table());
  }

  @Override
  public void rekeyed(MappingSide mappingSide, Key record) {
    RecordState state = ledger.records().get(mappingSide.running().id(), record);
    if (!state.isGoneEverywhere()) {
      ledger.records().put(mappingSide.running().id(), record, state.withLogsUnmapped(true));
    }
  }

  @Override
  public void expired(MappingSide mappingSide, Key record) {
    mappingSide.running().status().expiry(mappingSide).ifPresent(expiry -> expiry.expired(record));
  }

  @Override
  public void scheduleScan(MappingSide mappingSide) {
    if (stores.outage(List.of(mappingSide.store())).isPresent()) {
      scanner.restart(mappingSide.id());
    } else {
      scanner.schedule(mappingSide);
    }
  }

  /** A mapping that has yet to finish its copy has nothing to repair. */
  @Override
  public void repairing(MappingSide mappingSide) {
    if (!mappingSide.running().state().task().copies()) {
      ledger.audits().update(mappingSide.id(), state -> state.repairing(0));
    }
  }

  @Override
  public void wiped(MappingSide mappingSide, String dataset) {
    if (knowsRows(mappingSide, dataset)) {
      mappingSide
          .running()
          .status()
          .pauseForWipe(mappingSide.side(), new Place(mappingSide.store(), dataset));
    }
  }

  private boolean knowsRows(MappingSide mappingSide, String dataset) {
    if (dataset.equals(mappingSide.endpoint().dataset().name())) {
      return !ledger.records().isEmpty(mappingSide.running().id());
    }
    return mappingSide.endpoint().written().stream().anyMatch(table -> table.name().equals(dataset))
        && ledger.backReferences().holdsRowsOf(mappingSide.id(), dataset);
  }
}
