package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Replacement;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.spi.Refusal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Holds back the children of a new record while the tables still have the deleted record under its
 * key. They would belong to that one, and be deleted by its cascade.
 */
record ReplacementGate(Ledger ledger, Peers peers) {

  /** By record, why each of the parcels that must wait cannot be written now. */
  Map<Key, Refusal> holds(Lane lane, List<Courier.Parcel> parcels) {
    Map<Key, Refusal> holds = new HashMap<>();
    for (ParentMapping parent :
        lane.holdsRows() ? lane.route().parents() : List.<ParentMapping>of()) {
      Lane target = parent.beside(lane);
      if (!ledger.isSplit() && ledger.outbox().isEmpty(target.id())) {
        continue;
      }
      Map<Key, List<Key>> children = new LinkedHashMap<>();
      for (Courier.Parcel parcel : parcels) {
        Key child = parcel.item().key();
        for (Key named : parent.addedBy(lane, child, parcel.write())) {
          children.computeIfAbsent(named, unused -> new ArrayList<>()).add(child);
        }
      }
      Map<Key, Entry> own = ledger.records().getAll(parent.route().id(), children.keySet());
      Map<Key, Entry> entries = new HashMap<>(own);
      entries.putAll(
          peers.entries(
              parent.route(),
              own.keySet().stream()
                  .filter(key -> own.getOrDefault(key, Entry.NONE).isSpent())
                  .toList()));
      children.forEach(
          (named, its) -> {
            if (Replacement.isPending(entries.getOrDefault(named, Entry.NONE), target.side())) {
              its.forEach(child -> holds.putIfAbsent(child, refusal(parent, named)));
            }
          });
    }
    return holds;
  }

  private static Refusal refusal(ParentMapping parent, Key key) {
    return new Refusal(
        Refusal.Kind.BLOCKED,
        "it depends on %s %s, which is a new record; it waits until the old record under that key has been deleted"
            .formatted(parent.route().mapping().name(), key));
  }
}
