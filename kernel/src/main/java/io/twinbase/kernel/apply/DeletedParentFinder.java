package io.twinbase.kernel.apply;

import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.OtherPartitions;
import io.twinbase.kernel.mapping.ParentMapping;
import io.twinbase.ledger.DeletedKeyLog;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.Trash;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the records that an item of the trash refers to, and that have been deleted. Their keys are
 * vacant or a stranger's. The order of the items does not tell which those are, because a child can
 * reach the trash after its parent. So a reference means the record that had the key when the child
 * last changed.
 */
public record DeletedParentFinder(Ledger ledger, OtherPartitions partitions) {

  /**
   * A record that was deleted, and is not back yet.
   *
   * @param reference its key, as the child holds it
   * @param item null if that has been purged or has expired
   * @param isForeign whether the item is in another partition, which decides about it by itself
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

  /** {@code write} is the one that restores the item to a lane. */
  public List<Parent> of(MappingSide mappingSide, Trash.Item child, RecordWritePlan write) {
    List<Parent> parents = new ArrayList<>();
    DeletedKeyLog keys = whole().deletedKeys();
    for (ParentMapping mapping : mappingSide.running().parents()) {
      for (Key reference : mapping.referencesAddedBy(mappingSide, child.key(), write)) {
        keys.of(mapping.running().id(), reference)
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
