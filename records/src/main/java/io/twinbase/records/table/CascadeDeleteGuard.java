package io.twinbase.records.table;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DeletedRecord.CascadedRow;
import io.twinbase.records.BatchWriteOutcomeCollector;
import io.twinbase.records.table.RowEdits.Edit;
import io.twinbase.spi.ReadSizeLimiter;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Guards a batch's deletes inside its transaction. Before the deletes, it refuses any that would
 * cascade further than the mapping allows, and reads every affected row. Afterwards it copies those
 * rows to the trash.
 */
final class CascadeDeleteGuard {
  private final TableRecordMapper mapper;
  private final Side side;
  private final RefreshingCatalog catalog;
  private final CascadeTableAllowlist rules;
  private final TableStore.Writes transaction;
  private final BatchWriteOutcomeCollector attempt;
  private final Map<BackReferences.BackReference, Row> copies = new HashMap<>();
  private List<Change> changes = List.of();
  private Map<Key, List<CascadedRow>> cascaded = Map.of();

  /** One record's write: what its tables hold now, and the edits that are planned. */
  record Change(Key record, RecordContent current, RowEdits edits) {}

  CascadeDeleteGuard(
      Side side,
      RefreshingCatalog catalog,
      CascadeTableAllowlist rules,
      TableStore.Writes transaction,
      BatchWriteOutcomeCollector attempt) {
    mapper = rules.mapper();
    this.side = side;
    this.catalog = catalog;
    this.rules = rules;
    this.transaction = transaction;
    this.attempt = attempt;
  }

  /**
   * Checks the planned deletes, and reads the rows that they affect.
   *
   * @param moved the rows that get another parent instead of being deleted
   * @throws StoreRefusedException if a delete is not allowed, or cannot be copied
   */
  void beforeDeletes(List<Change> planned, Set<BackReferences.BackReference> moved) {
    changes = List.of();
    copies.clear();
    boolean keeps = attempt.trash().isEnabled();
    if (planned.isEmpty() || (!keeps && rules.allowsAll())) {
      return;
    }
    PreDeleteRowReader reader =
        new PreDeleteRowReader(catalog, transaction, keeps, new ReadSizeLimiter(planned.size()));
    readOwnRows(planned, moved, reader);
    List<CascadedRowFinder.RowToDelete> toDelete = new ArrayList<>();
    for (Change change : planned) {
      for (Edit delete : change.edits().deletes()) {
        Row row = copies.get(referenceTo(delete));
        if (row != null) {
          toDelete.add(
              new CascadedRowFinder.RowToDelete(
                  change.record(), !change.edits().expected().exists(), referenceTo(delete), row));
        }
      }
    }
    Set<BackReferences.BackReference> accountedFor = new HashSet<>(moved);
    toDelete.forEach(row -> accountedFor.add(row.reference()));
    CascadedRowFinder finder = new CascadedRowFinder(catalog, rules, reader, accountedFor);
    finder.follow(toDelete);
    finder.forbidden.forEach(attempt::rejectAfterWrite);
    if (!finder.forbidden.isEmpty()) {
      throw finder.forbidden.values().iterator().next();
    } else if (keeps) {
      changes = planned;
      cascaded = finder.found;
    }
  }

  /** In the second of two SQL stores, the table is not the node's own. */
  private BackReferences.BackReference referenceTo(Edit edit) {
    return new BackReferences.BackReference(mapper.table(edit.node()).name(), edit.key(), false);
  }

  private void readOwnRows(
      List<Change> planned, Set<BackReferences.BackReference> moved, PreDeleteRowReader reader) {
    Map<TableNode, List<Key>> keys = new LinkedHashMap<>();
    planned.stream()
        .flatMap(change -> change.edits().deletes().stream())
        .filter(edit -> !moved.contains(referenceTo(edit)))
        .forEach(
            edit -> keys.computeIfAbsent(edit.node(), node -> new ArrayList<>()).add(edit.key()));
    keys.forEach(
        (node, its) -> {
          Table table = catalog.whole(mapper.table(node));
          for (Row row : reader.read(table, table.key(), its)) {
            copies.put(
                new BackReferences.BackReference(table.name(), row.key(table.key()), false), row);
          }
        });
  }

  void afterDeletes() {
    if (changes.isEmpty()) {
      return;
    }
    ForeignKeyResetRows reset =
        ForeignKeyResetRows.read(
            catalog,
            new PreDeleteRowReader(catalog, transaction, true, new ReadSizeLimiter(changes.size())),
            cascaded.values().stream().flatMap(List::stream).toList());
    for (Change change : changes) {
      new TableTrashCopier(mapper, side, attempt.trash())
          .keep(
              change,
              edit -> copies.get(referenceTo(edit)),
              cascaded.getOrDefault(change.record(), List.of()).stream()
                  .map(reset::describe)
                  .toList());
    }
  }
}
