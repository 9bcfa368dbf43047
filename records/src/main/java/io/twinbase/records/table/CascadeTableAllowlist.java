package io.twinbase.records.table;

import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.TableCatalog;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * The tables into which a mapping's deletes may cascade. Deleting a record may reach any table
 * whose rows belong to the records of some mapping. Removing an element may reach only the tables
 * that are embedded in the same mapping.
 *
 * @param anywhere whether every table is allowed, as with {@code cascade: true}
 * @param mapped the store's tables whose rows belong to the records of some mapping
 */
public record CascadeTableAllowlist(
    TableRecordMapper mapper, boolean anywhere, Set<String> mapped) {

  /** A statement that came through the gateway cascades as it would have in SQL. */
  boolean allowsAll() {
    return anywhere || mapper.isSwitched();
  }

  boolean allows(ForeignKey key, boolean deletesRecord) {
    return allowsAll() || (deletesRecord && mapped.contains(key.table())) || isEmbedding(key);
  }

  private boolean isEmbedding(ForeignKey key) {
    return mapper
        .root()
        .all()
        .anyMatch(
            node ->
                node.embeds().stream()
                    .anyMatch(
                        embed ->
                            embed.table().name().equals(key.table())
                                && embed.join().follows(key, node.table())));
  }

  static List<ForeignKey> actingOn(TableCatalog catalog, String table) {
    return catalog.referencesTo(table).stream()
        .filter(key -> key.onDelete() != ForeignKey.Action.REFUSE)
        .toList();
  }

  /** The tables whose rows would hold back the delete of a record. */
  SortedSet<String> forbiddenTables(TableCatalog catalog) {
    SortedSet<String> forbidden = new TreeSet<>();
    Deque<String> unvisited =
        new ArrayDeque<>(
            mapper
                .root()
                .all()
                .filter(
                    node -> node.isOwned() && mapper.selection(mapper.root()).softDelete() == null)
                .map(node -> mapper.table(node).name())
                .toList());
    Set<String> visited = new HashSet<>(unvisited);
    while (!unvisited.isEmpty()) {
      for (ForeignKey key : actingOn(catalog, unvisited.remove())) {
        if (!allows(key, true)) {
          forbidden.add(key.table());
        } else if (key.onDelete() == ForeignKey.Action.CASCADE && visited.add(key.table())) {
          unvisited.add(key.table());
        }
      }
    }
    return forbidden;
  }
}
