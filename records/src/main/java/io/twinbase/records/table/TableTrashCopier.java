package io.twinbase.records.table;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.UndeletePlanner;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DeletedRecord;
import io.twinbase.ledger.DeletedRecord.CascadedRow;
import io.twinbase.records.BatchTrashOperations;
import io.twinbase.records.table.RowEdits.Edit;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Creates a trash item from the rows that one record's write deletes. */
record TableTrashCopier(TableRecordMapper mapper, Side side, BatchTrashOperations trash) {

  /** {@code copies} has no row for an edit that has turned out to be a move. */
  void keep(
      CascadeDeleteGuard.Change change,
      Function<Edit, @Nullable Row> copies,
      List<CascadedRow> cascaded) {
    RecordContent.Editor lost = change.current().edit();
    Map<RowPath, Row> originals = new LinkedHashMap<>();
    Set<BackReferences.BackReference> movable = new LinkedHashSet<>();
    for (Edit edit : change.edits().deletes()) {
      Row row = copies.apply(edit);
      if (row == null) {
        lost.remove(edit.path());
      } else {
        originals.put(edit.path(), row);
        if (edit.node().isMovable()) {
          movable.add(edit.reference());
        }
      }
    }
    NavigableSet<RowPath> tops = tops(lost.view(), change.edits().expected(), originals.keySet());
    if (!tops.isEmpty()) {
      Key rowKey = mapper.keyResolver().rowKey(change.record()).orElse(null);
      RecordContent content = UndeletePlanner.capture(lost.done(), tops);
      trash.keep(
          change.record(),
          new DeletedRecord(
              mapper.mapping().places(), side, tops, rowKey, content, originals, cascaded),
          movable);
    }
  }

  /** A soft delete takes a row out of its record, and a blanked flattened row stays in it. */
  private NavigableSet<RowPath> tops(
      RecordContent current, RecordContent expected, Set<RowPath> copied) {
    NavigableSet<RowPath> tops = new TreeSet<>();
    current.forEach(
        (path, row) -> {
          boolean goes =
              copied.contains(path)
                  || (!expected.has(path) && mapper.mapping().node(path).isOwned());
          if (goes && (tops.isEmpty() || !tops.last().contains(path))) {
            tops.add(path);
          }
        });
    return tops;
  }
}
