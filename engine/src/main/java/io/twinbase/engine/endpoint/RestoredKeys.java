package io.twinbase.engine.endpoint;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.DeletedRecord;
import io.twinbase.engine.ledger.Links;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds out whether the keys of deleted records are still free, and gives the keys back. */
public record RestoredKeys(Identities identities, Sides<Endpoint> endpoints) {

  /** A record, and what is to be restored of it. */
  public record Candidate(long item, Key record, DeletedRecord deleted) {}

  private Mapping mapping() {
    return identities.mapping;
  }

  /** By item, the reason for each candidate that needs a key which a store has given out again. */
  public Map<Long, String> findTaken(List<Candidate> candidates) {
    TableEndpoint tables = (TableEndpoint) endpoints.get(mapping().columnSide());
    Map<Long, Set<Links.Link>> needed = new LinkedHashMap<>();
    Map<Key, Set<Links.Link>> whole = new HashMap<>();
    for (Candidate candidate : candidates) {
      needed.put(candidate.item(), rowsOf(candidate, tables));
      if (candidate.deleted().isWhole()) {
        whole.put(candidate.record(), Set.of());
      }
    }
    Set<Links.Link> existing =
        tables.existing(needed.values().stream().flatMap(Set::stream).toList());
    Set<Key> lacking = endpoints.get(mapping().columnSide().other()).lacking(whole);
    Map<Long, String> taken = new LinkedHashMap<>();
    for (Candidate candidate : candidates) {
      Optional<Links.Link> row =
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
  private Set<Links.Link> rowsOf(Candidate candidate, TableEndpoint tables) {
    DeletedRecord deleted = candidate.deleted();
    Set<Links.Link> rows = new LinkedHashSet<>();
    Key rowKey = deleted.rowKey();
    if (deleted.isWhole() && rowKey != null && !isSoftDeleted(RowPath.ROOT)) {
      rows.add(new Links.Link(mapping().root().table().name(), rowKey, false));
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
                    .map(Node::table)
                    .ifPresent(
                        table ->
                            rows.add(new Links.Link(table.name(), row.key(table.key()), false))));
    deleted.cascaded().stream()
        .filter(row -> !row.reset() && !row.link().row().parts().isEmpty())
        .forEach(row -> rows.add(row.link()));
    return rows;
  }

  private boolean isSoftDeleted(RowPath path) {
    return path.topmost(row -> mapping().node(row).selection().softDelete() != null).isPresent();
  }

  /** Whether no other record goes by a row's key, not even one that has yet to get its row. */
  public boolean isFree(Key record, @Nullable Key rowKey) {
    if (rowKey == null || identities.rowKey(record).equals(Optional.of(rowKey))) {
      return true;
    }
    return identities.isVacant(rowKey);
  }

  /** Ties a document to its row's old key again, where its id does not lead there. */
  public void giveBack(Key record, Key rowKey) {
    if (!identities.rowKey(record).equals(Optional.of(rowKey))) {
      identities.give(record, rowKey);
    }
  }
}
