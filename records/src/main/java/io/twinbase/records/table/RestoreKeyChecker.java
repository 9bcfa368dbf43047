package io.twinbase.records.table;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DeletedRecord;
import io.twinbase.records.Endpoint;
import io.twinbase.records.identity.RecordKeyResolver;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds out whether the keys of deleted records are still free, and gives the keys back. */
public record RestoreKeyChecker(RecordKeyResolver keyResolver, PerSide<Endpoint> endpoints) {

  /** A record, and what is to be restored of it. */
  public record Candidate(long item, Key record, DeletedRecord deleted) {}

  private Mapping mapping() {
    return keyResolver.mapping;
  }

  /** By item, the reason for each candidate that needs a key which a store has given out again. */
  public Map<Long, String> findTaken(List<Candidate> candidates) {
    TableEndpoint tables = (TableEndpoint) endpoints.get(mapping().columnSide());
    Map<Long, Set<BackReferences.BackReference>> needed = new LinkedHashMap<>();
    Map<Key, Set<BackReferences.BackReference>> whole = new HashMap<>();
    for (Candidate candidate : candidates) {
      needed.put(candidate.item(), rowsOf(candidate, tables));
      if (candidate.deleted().isWhole()) {
        whole.put(candidate.record(), Set.of());
      }
    }
    Set<BackReferences.BackReference> existing =
        tables.existing(needed.values().stream().flatMap(Set::stream).toList());
    Set<Key> lacking = endpoints.get(mapping().columnSide().other()).recordsWithMissingRows(whole);
    Map<Long, String> taken = new LinkedHashMap<>();
    for (Candidate candidate : candidates) {
      Optional<BackReferences.BackReference> row =
          needed.getOrDefault(candidate.item(), Set.of()).stream()
              .filter(existing::contains)
              .findFirst();
      if (candidate.deleted().isWhole()
          && (!lacking.contains(candidate.record())
              || !isFree(candidate.record(), candidate.deleted().rowKey()))) {
        taken.put(candidate.item(), "its key has been taken since");
      } else if (row.isPresent()) {
        taken.put(
            candidate.item(),
            "the key "
                + row.get().row()
                + " of table "
                + row.get().table()
                + " has been taken since");
      }
    }
    return taken;
  }

  /** The rows that a restore inserts on the column side. A soft delete has left its rows there. */
  private Set<BackReferences.BackReference> rowsOf(Candidate candidate, TableEndpoint tables) {
    DeletedRecord deleted = candidate.deleted();
    Set<BackReferences.BackReference> rows = new LinkedHashSet<>();
    Key rowKey = deleted.rowKey();
    if (deleted.isWhole() && rowKey != null && !isSoftDeleted(RowPath.ROOT)) {
      rows.add(new BackReferences.BackReference(mapping().root().table().name(), rowKey, false));
    }
    if (deleted.side() != mapping().columnSide()) {
      tables
          .movableRows(candidate.record(), deleted.content())
          .forEach(
              (row, path) -> {
                if (!isSoftDeleted(path) && deleted.covers(path)) {
                  rows.add(row);
                }
              });
      return rows;
    }
    deleted
        .originals()
        .forEach(
            (path, row) ->
                mapping()
                    .root()
                    .find(path)
                    .map(TableNode::table)
                    .ifPresent(
                        table ->
                            rows.add(
                                new BackReferences.BackReference(
                                    table.name(), row.key(table.key()), false))));
    deleted.cascaded().stream()
        .filter(row -> !row.reset() && !row.reference().row().parts().isEmpty())
        .forEach(row -> rows.add(row.reference()));
    return rows;
  }

  private boolean isSoftDeleted(RowPath path) {
    return path.topmost(row -> mapping().node(row).selection().softDelete() != null).isPresent();
  }

  /** Whether no other record goes by a row's key, not even one that has yet to get its row. */
  public boolean isFree(Key record, @Nullable Key rowKey) {
    if (rowKey == null || keyResolver.rowKey(record).equals(Optional.of(rowKey))) {
      return true;
    }
    return keyResolver.isRowKeyFree(rowKey);
  }

  /** Ties a document to its row's old key again, where its id does not lead there. */
  public void restoreAlias(Key record, Key rowKey) {
    if (!keyResolver.rowKey(record).equals(Optional.of(rowKey))) {
      keyResolver.assignRowKey(record, rowKey);
    }
  }
}
