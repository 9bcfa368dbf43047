package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A record, with the id of the mapping side to which its changes are written. */
public record TargetRecord(int sideId, Key key) {
  /** Returns the id of the mapping's other side; see {@link MappingStateTable.State#sideId}. */
  public int sourceSideId() {
    return sideId ^ 1;
  }

  /** Returns the keys of some records, by the id of their side. */
  public static Map<Integer, List<Key>> keysBySide(Collection<TargetRecord> records) {
    Map<Integer, List<Key>> keys = new TreeMap<>();
    records.forEach(
        record -> keys.computeIfAbsent(record.sideId, unused -> new ArrayList<>()).add(record.key));
    return keys;
  }
}
