package io.twinbase.kernel.apply;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.CrossPartitionCoordinator;
import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DeletedRecord;
import io.twinbase.ledger.DeletedRecord.CascadedRow;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.Trash;
import io.twinbase.records.BatchTrashOperations;
import io.twinbase.records.table.TableEndpoint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Copies the data that batches delete to the trash, and gives them the items to restore.
 *
 * @param retention how long items are kept; zero turns the trash off
 */
public record TrashRecorder(
    Ledger ledger,
    Scheduler scheduler,
    CrossPartitionCoordinator partitions,
    MappingRegistry registry,
    Duration retention) {

  Batch begin(MappingSide mappingSide) {
    return new Batch(this, mappingSide);
  }

  private TrashColumnRenamer renames() {
    return new TrashColumnRenamer(ledger, registry);
  }

  /** What one mapping side's part of a batch adds to the trash, and takes from it. */
  static final class Batch implements BatchTrashOperations {
    private final TrashRecorder recorder;
    private final MappingSide mappingSide;
    private final List<Trash.Addition> additions = new ArrayList<>();
    private final Map<Long, DeletedRecord> reclaimed = new LinkedHashMap<>();
    private final Map<Key, List<DeletedRecord>> restoring = new HashMap<>();

    private Batch(TrashRecorder recorder, MappingSide mappingSide) {
      this.recorder = recorder;
      this.mappingSide = mappingSide;
    }

    /**
     * An offline client keeps no trash. Its rows are deleted because the server has deleted them or
     * no longer offers them, and then they must not stay on the device.
     */
    @Override
    public boolean isEnabled() {
      return !recorder.retention.isZero()
          && mappingSide.policy().usesTrash()
          && mappingSide.opposite().policy().usesTrash();
    }

    @Override
    public void keep(Key record, DeletedRecord deleted, Set<BackReferences.BackReference> movable) {
      RecordState state = recorder.ledger.records().get(mappingSide.running().id(), record);
      Side side = mappingSide.side();
      additions.add(
          new Trash.Addition(
              record,
              deleted.withCascaded(deleted.cascaded().stream().map(this::withRecord).toList()),
              movable,
              state.sideState(side).lastReadAt(),
              new RecordWritePlan(mappingSide.running().mapping(), state, side).replaces()
                  ? state.sideState(side.other()).lastReadAt()
                  : null));
    }

    /** The record of a cascaded row is looked up now, because its alias is about to be dropped. */
    private CascadedRow withRecord(CascadedRow row) {
      for (RunningMapping running :
          row.reset() ? List.<RunningMapping>of() : recorder.registry.running()) {
        MappingSide rows = running.side(running.mapping().columnSide());
        if (rows.store().equals(mappingSide.store())
            && rows.endpoint() instanceof TableEndpoint table
            && table.dataset().name().equals(row.reference().table())) {
          Key key = row.values().key(running.mapping().root().table().key());
          return row.asRootOf(new DeletedRecord.RecordId(running.id(), table.recordKey(key)));
        }
      }
      return row;
    }

    @Override
    public List<DeletedRecord> restoring(Key record) {
      Trash trash = recorder.ledger.trash();
      return restoring.computeIfAbsent(
          record,
          unused ->
              trash.of(mappingSide.running().id(), record).stream()
                  .filter(Trash.Item::restoring)
                  .flatMap(item -> trash.content(item.id()).stream())
                  .map(recorder.renames()::apply)
                  .toList());
    }

    @Override
    public Map<Long, DeletedRecord> holding(Set<BackReferences.BackReference> rows) {
      Trash trash = recorder.partitions.wholeLedger().orElse(recorder.ledger).trash();
      Map<Long, DeletedRecord> items = new LinkedHashMap<>();
      for (long id : trash.holding(mappingSide.running().id(), rows)) {
        trash
            .content(id)
            .filter(deleted -> deleted.places().equals(mappingSide.running().mapping().places()))
            .map(recorder.renames()::apply)
            .ifPresent(deleted -> items.put(id, deleted));
      }
      return items;
    }

    @Override
    public void reclaimed(long item, DeletedRecord rest) {
      reclaimed.put(item, rest);
    }

    boolean hasAdditions() {
      return !additions.isEmpty();
    }

    void clear() {
      additions.clear();
      reclaimed.clear();
    }

    /** Adds the copies to the ledger, which has to commit before the store does. */
    void addInDoubt() {
      recorder
          .ledger
          .trash()
          .addInDoubt(
              mappingSide.running().id(), mappingSide.store(), additions, recorder.scheduler.now());
    }

    /** Removes from their trash items the rows that are back in their tables. */
    void removeReclaimed() {
      reclaimed.forEach(recorder.ledger.trash()::replace);
    }
  }
}
