package io.twinbase.records.table;

import io.twinbase.core.mapping.RowOperation;
import io.twinbase.core.mapping.SoftDelete;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.records.MissingDependencyException;
import io.twinbase.records.table.RowEdits.Edit;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Finds a record's stored rows that are not kept. Those under a row that is only flagged stay, to
 * come back with it.
 */
final class RowRemovalPlanner {
  final List<Edit> deletes = new ArrayList<>();
  final List<Edit> flaggings = new ArrayList<>();

  private final TableRecordMapper form;
  private final StoredRecordRows stored;
  private final RecordContent target;
  private final Set<RowPath> kept;
  private final InstantSource clock;

  RowRemovalPlanner(
      TableRecordMapper form,
      StoredRecordRows stored,
      RecordContent target,
      Set<RowPath> kept,
      InstantSource clock) {
    this.clock = clock;
    this.form = form;
    this.stored = stored;
    this.target = target;
    this.kept = kept;
    if (stored.rows().exists()) {
      sweep(form.root(), RowPath.ROOT, false);
    }
  }

  private void sweep(TableNode node, RowPath path, boolean underFlag) {
    SoftDelete flag = form.selection(node).softDelete();
    boolean goes = !kept.contains(path);
    if (goes && (stored.flagged().contains(path) || comesBack(node, path))) {
      requireParent(node, path, underFlag);
      return;
    } else if (goes && flag != null) {
      requireParent(node, path, underFlag);
      Key key = removable(node, path);
      flaggings.add(
          new Edit(
              node,
              path,
              key,
              Row.of(form.table(node).key(), key)
                  .with(flag.column().name(), flag.flag(clock.instant()))));
    } else if (goes && !underFlag) {
      deletes.add(new Edit(node, path, removable(node, path), Row.EMPTY));
    }
    for (TableNode embed : node.embeds()) {
      if (embed.isOwned()) {
        stored
            .rows()
            .children(path, embed.name())
            .forEach(child -> sweep(embed, child, goes && (underFlag || flag != null)));
      }
    }
  }

  private Key removable(TableNode node, RowPath path) {
    form.require(node, RowOperation.DELETE);
    return stored.rows().row(path).key(form.table(node).key());
  }

  /**
   * Whether a row lies under one that is being revived, by a document that has nothing in its
   * place.
   */
  private boolean comesBack(TableNode node, RowPath path) {
    return !path.isRoot()
        && !stored.shows(path)
        && kept.contains(path.parent())
        && (node.isFlat() || target.children(path.parent(), node.name()).isEmpty());
  }

  /** A flagged row stays, and so keeps its parent from being deleted. */
  private void requireParent(TableNode node, RowPath flagged, boolean underFlag) {
    if (!flagged.isRoot() && !kept.contains(flagged.parent()) && !underFlag) {
      Table parent = form.mapping().node(flagged.parent()).table();
      if (node.table().foreignKeys().stream()
          .anyMatch(
              key ->
                  node.join().follows(key, parent) && key.onDelete() == ForeignKey.Action.REFUSE)) {
        throw new MissingDependencyException(
            "its rows of "
                + node.table().name()
                + " are only flagged when deleted, and still point at "
                + parent.name()
                + "; give that a 'soft_delete' too, or delete them in SQL",
            null,
            null);
      }
    }
  }
}
