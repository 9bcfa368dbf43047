package io.twinbase.records.table;

import io.twinbase.core.mapping.TableNode;
import io.twinbase.ledger.BackReferences;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;

/** Finds the rows that a record depends on, by which a feed's events are traced to the record. */
final class BackReferenceFinder {
  private final TableRecordMapper mapper;
  private final SilentCascadeTracker cascades;
  private final Set<TableNode> exclusive = new HashSet<>();

  BackReferenceFinder(TableRecordMapper mapper, SilentCascadeTracker cascades) {
    this.mapper = mapper;
    this.cascades = cascades;
    addExclusiveEmbedsOf(mapper.root());
  }

  private void addExclusiveEmbedsOf(TableNode parent) {
    for (TableNode embed : parent.embeds()) {
      if (embed.isOwned()
          && !cascades.affectsOtherRows(embed.table().name())
          && parent.table().isKey(embed.join().parentColumns())
          && mapper
                  .root()
                  .all()
                  .filter(node -> node.table().name().equals(embed.table().name()))
                  .count()
              == 1) {
        exclusive.add(embed);
        addExclusiveEmbedsOf(embed);
      }
    }
  }

  boolean isNeeded() {
    return !mapper.root().embeds().isEmpty() || !cascades.parents().isEmpty();
  }

  /** Whether an embedded row of a node is part of one record of the mapping at most. */
  boolean isExclusive(TableNode node) {
    return exclusive.contains(node);
  }

  Set<BackReferences.BackReference> of(StoredRecordRows stored) {
    if (!isNeeded()) {
      return Set.of();
    }
    Set<BackReferences.BackReference> references = new LinkedHashSet<>(stored.unshown());
    stored
        .rows()
        .forEach(
            (path, row) -> {
              TableNode node = mapper.mapping().node(path);
              if (!path.isRoot()) {
                references.add(
                    new BackReferences.BackReference(
                        node.table().name(), row.key(node.table().key()), false));
              }
              cascades.references(node, row).forEach(references::add);
            });
    return references;
  }
}
