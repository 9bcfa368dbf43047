package io.twinbase.engine.endpoint;

import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.Content;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.engine.endpoint.RowEdits.Edit;
import io.twinbase.engine.ledger.DeletedRecord.CascadedRow;
import io.twinbase.engine.ledger.Links;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.Scale;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Watches over a batch's deletes, in its transaction. Before them, it refuses a delete that would
 * cascade further than the mapping allows, and reads all that goes. After them, it hands that to
 * the trash.
 */
final class DeleteGuard {
  private final TableForm form;
  private final Side side;
  private final CurrentCatalog catalog;
  private final CascadeRules rules;
  private final TableStore.Writes transaction;
  private final Attempt attempt;
  private final Map<Links.Link, Row> copies = new HashMap<>();
  private List<Change> changes = List.of();
  private Map<Key, List<CascadedRow>> cascaded = Map.of();

  /** One record's write: what its tables hold now, and the edits that are planned. */
  record Change(Key record, Content current, RowEdits edits) {}

  DeleteGuard(
      Side side,
      CurrentCatalog catalog,
      CascadeRules rules,
      TableStore.Writes transaction,
      Attempt attempt) {
    form = rules.form();
    this.side = side;
    this.catalog = catalog;
    this.rules = rules;
    this.transaction = transaction;
    this.attempt = attempt;
  }

  /**
   * @param moved the rows that get another parent, in place of being deleted
   * @throws Refusal if a delete is not allowed, or cannot be copied
   */
  void beforeDeletes(List<Change> planned, Set<Links.Link> moved) {
    boolean keeps = attempt.trash().isEnabled();
    if (planned.isEmpty() || (!keeps && rules.allowsAll())) {
      return;
    }
    DeletedRowReader reader =
        new DeletedRowReader(catalog, transaction, keeps, new Scale(planned.size()));
    readOwnRows(planned, moved, reader);
    List<CascadeFinder.Doomed> doomed = new ArrayList<>();
    for (Change change : planned) {
      for (Edit delete : change.edits().deletes()) {
        Row row = copies.get(linkOf(delete));
        if (row != null) {
          doomed.add(
              new CascadeFinder.Doomed(
                  change.record(), !change.edits().expected().exists(), linkOf(delete), row));
        }
      }
    }
    Set<Links.Link> accountedFor = new HashSet<>(moved);
    doomed.forEach(row -> accountedFor.add(row.link()));
    CascadeFinder finder = new CascadeFinder(catalog, rules, reader, accountedFor);
    finder.follow(doomed);
    finder.forbidden.forEach(attempt::spoils);
    if (!finder.forbidden.isEmpty()) {
      throw finder.forbidden.values().iterator().next();
    } else if (keeps) {
      changes = planned;
      cascaded = finder.found;
    }
  }

  /** In the second of two SQL stores, the table is not the node's own. */
  private Links.Link linkOf(Edit edit) {
    return new Links.Link(form.table(edit.node()).name(), edit.key(), false);
  }

  private void readOwnRows(List<Change> planned, Set<Links.Link> moved, DeletedRowReader reader) {
    Map<Node, List<Key>> keys = new LinkedHashMap<>();
    planned.stream()
        .flatMap(change -> change.edits().deletes().stream())
        .filter(edit -> !moved.contains(linkOf(edit)))
        .forEach(
            edit -> keys.computeIfAbsent(edit.node(), node -> new ArrayList<>()).add(edit.key()));
    keys.forEach(
        (node, its) -> {
          Table table = catalog.whole(form.table(node));
          for (Row row : reader.read(table, table.key(), its)) {
            copies.put(new Links.Link(table.name(), row.key(table.key()), false), row);
          }
        });
  }

  void afterDeletes() {
    if (changes.isEmpty()) {
      return;
    }
    ResetRows reset =
        ResetRows.read(
            catalog,
            new DeletedRowReader(catalog, transaction, true, new Scale(changes.size())),
            cascaded.values().stream().flatMap(List::stream).toList());
    for (Change change : changes) {
      new TableTrash(form, side, attempt.trash())
          .keep(
              change,
              edit -> copies.get(linkOf(edit)),
              cascaded.getOrDefault(change.record(), List.of()).stream()
                  .map(reset::describe)
                  .toList());
    }
  }
}
