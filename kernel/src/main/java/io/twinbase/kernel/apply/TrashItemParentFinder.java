package io.twinbase.kernel.apply;

import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.CrossPartitionCoordinator;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.ParentMapping;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.Trash;
import io.twinbase.ledger.TrashedKeyHistoryLog;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the deleted records that a trash item refers to. Their keys are either vacant or reused by
 * other records. The order of the items does not identify the parents, because a child can reach
 * the trash after its parent. So a reference means the record that had the key when the child last
 * changed.
 */
public record TrashItemParentFinder(Ledger ledger, CrossPartitionCoordinator partitions) {

  /**
   * A record that was deleted, and has not been restored yet.
   *
   * @param reference the record's key, as the child holds it
   * @param item the record's trash item, or null if the item has been purged or has expired
   * @param isForeign whether the item is in another partition, which restores it independently
   */
  public record Parent(
      ParentMapping mapping, Key reference, Trash.@Nullable Item item, boolean isForeign) {
    public String describe() {
      return "it refers to "
          + mapping.running().mapping().name()
          + " "
          + reference
          + ", which was deleted";
    }
  }

  /**
   * Returns the deleted parents of a trash item, given the write that restores the item to a side.
   */
  public List<Parent> of(MappingSide mappingSide, Trash.Item child, RecordWritePlan write) {
    List<Parent> parents = new ArrayList<>();
    TrashedKeyHistoryLog keys = whole().deletedKeys();
    for (ParentMapping mapping : mappingSide.running().parents()) {
      for (Key reference : mapping.referencesAddedBy(mappingSide, child.key(), write)) {
        keys.of(mapping.running().id(), reference, child.store())
            .endOfRecordAt(child.changedAt())
            .filter(delete -> delete.item() != child.id())
            .ifPresent(delete -> parents.add(parent(mapping, reference, delete.item())));
      }
    }
    return parents;
  }

  private Parent parent(ParentMapping mapping, Key reference, long id) {
    Trash.Item own = ledger.trash().get(id).orElse(null);
    Trash.Item item = own == null ? whole().trash().get(id).orElse(null) : own;
    return new Parent(mapping, reference, item, own == null && item != null);
  }

  private Ledger whole() {
    return partitions.wholeLedger().orElse(ledger);
  }
}
