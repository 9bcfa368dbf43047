package io.twinbase.offline;

import static io.twinbase.core.CountFormatter.count;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.reconcile.ManualConflictResolver;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.PipelineStage;
import io.twinbase.kernel.apply.InDoubtBatchRecovery;
import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.merge.ChangeMerger;
import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.spi.CentralSyncServerStore;
import io.twinbase.spi.KeyScan;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Recovers an offline client that was restored from a backup, which shows as a receipt in the
 * {@link CentralSyncServerStore} that is newer than the client's ledger. Edits that the restored
 * ledger lists as pending may already be on the server, and applying one again would count a {@code
 * sum} twice. So this class reverts every pending edit on the client and saves it in the conflict
 * log.
 */
public final class ClientRestoreRecovery implements PipelineStage {
  private static final Logger LOG = LoggerFactory.getLogger(ClientRestoreRecovery.class);

  private static final int PAGE_SIZE = 1000;

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final MergeRecorder recorder;
  private final InDoubtBatchRecovery batchRecovery;
  private final ChangeMerger merger;
  private final MappingRegistry registry;

  public ClientRestoreRecovery(
      Ledger ledger,
      Scheduler scheduler,
      MergeRecorder recorder,
      InDoubtBatchRecovery batchRecovery,
      ChangeMerger merger,
      MappingRegistry registry) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.recorder = recorder;
    this.batchRecovery = batchRecovery;
    this.merger = merger;
    this.registry = registry;
  }

  @Override
  public void start() {
    performIfDue();
  }

  @Override
  public boolean beforeMerge(List<MappingSide> sides) {
    performIfDue();
    return false;
  }

  private void performIfDue() {
    batchRecovery.adoptReceiptsAheadOfLedger(
        store -> {
          // A mapping that cannot run now is paused, and the user must decide how to resume it.
          registry.statuses().stream()
              .filter(
                  status ->
                      status.spec().stores().contains(store)
                          && registry
                              .runningOf(status)
                              .filter(running -> !running.isHeld())
                              .isEmpty())
              .forEach(status -> status.pauseForBackupRestore(store, scheduler.now()));
          int records =
              registry
                  .sides()
                  .filter(
                      mappingSide ->
                          mappingSide.store().equals(store)
                              && mappingSide.opposite().sends()
                              && !mappingSide.running().isHeld()
                              && !isRewound(mappingSide.running()))
                  .mapToInt(this::revertPendingEdits)
                  .sum();
          LOG.warn(
              "Store {} has writes from this client that the ledger has no record of, probably"
                  + " because the client was restored from a backup. The pending changes to {}"
                  + " were reverted and saved in the conflict log",
              store,
              count(records, "record"));
        });
  }

  /**
   * Whether the client's own store was also restored from a backup, so that nothing in it counts as
   * an edit.
   */
  private static boolean isRewound(RunningMapping running) {
    return Optional.ofNullable(running.state().pause())
        .filter(pause -> pause.cause() == MappingStateTable.Cause.REWOUND)
        .isPresent();
  }

  private int revertPendingEdits(MappingSide mappingSide) {
    boolean more = true;
    while (more) {
      more = merger.mergeBatch(mappingSide.opposite());
    }
    List<Key> unsent = recordsWithPendingChanges(mappingSide);
    for (Key key : unsent) {
      RecordState state = recorder.state(mappingSide.running(), key);
      Mapping mapping = mappingSide.running().mapping();
      boolean awaitsKey =
          OfflineKeyAssigner.isProvisional(key) && !state.lastRead(mappingSide.side()).exists();
      recorder.record(
          mappingSide.running(),
          key,
          state,
          awaitsKey
              ? ManualConflictResolver.withdrawInsert(mapping, state, mappingSide.side())
              : ManualConflictResolver.undo(mapping, state, mappingSide.side()),
          scheduler.now());
    }
    return unsent.size();
  }

  /**
   * The write queue cannot tell, because it lacks a record that waits to be read again on the
   * server.
   */
  private List<Key> recordsWithPendingChanges(MappingSide mappingSide) {
    int mapping = mappingSide.running().id();
    KeyScan scan =
        KeyScan.paged(null, (after, limit) -> ledger.records().keysAfter(mapping, after, limit));
    return Stream.generate(() -> scan.next(PAGE_SIZE))
        .takeWhile(page -> !page.isEmpty())
        .flatMap(List::stream)
        .filter(key -> ledger.records().get(mapping, key).hasPending(mappingSide.side()))
        .toList();
  }
}
