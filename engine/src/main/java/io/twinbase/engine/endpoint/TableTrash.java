package io.twinbase.engine.endpoint;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Restoration;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.engine.endpoint.RowEdits.Edit;
import io.twinbase.engine.ledger.DeletedRecord;
import io.twinbase.engine.ledger.DeletedRecord.CascadedRow;
import io.twinbase.engine.ledger.Links;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes an item of the trash from the rows that one record's write deletes. */
record TableTrash(TableForm form, Side side, TrashAccess trash) {

  /** {@code copies} has no row for an edit that has turned out to be a move. */
  void keep(
      DeleteGuard.Change change, Function<Edit, @Nullable Row> copies, List<CascadedRow> cascaded) {
    Content.Editor lost = change.current().edit();
    Map<RowPath, Row> originals = new LinkedHashMap<>();
    Set<Links.Link> movable = new LinkedHashSet<>();
    for (Edit edit : change.edits().deletes()) {
      Row row = copies.apply(edit);
      if (row == null) {
        lost.remove(edit.path());
      } else {
        originals.put(edit.path(), row);
        if (Claims.isMovable(edit.node())) {
          movable.add(edit.link());
        }
      }
    }
    NavigableSet<RowPath> tops = tops(lost.view(), change.edits().expected(), originals.keySet());
    if (!tops.isEmpty()) {
      Key rowKey = form.identities().rowKey(change.record()).orElse(null);
      Content content = Restoration.capture(lost.done(), tops);
      trash.keep(
          change.record(),
          new DeletedRecord(
              form.mapping().places(), side, tops, rowKey, content, originals, cascaded),
          movable);
    }
  }

  /** A soft delete takes a row out of its record, and a blanked flattened row stays in it. */
  private NavigableSet<RowPath> tops(Content current, Content expected, Set<RowPath> copied) {
    NavigableSet<RowPath> tops = new TreeSet<>();
    current.forEach(
        (path, row) -> {
          boolean goes =
              copied.contains(path) || (!expected.has(path) && form.mapping().node(path).isOwned());
          if (goes && (tops.isEmpty() || !tops.last().contains(path))) {
            tops.add(path);
          }
        });
    return tops;
  }
}
