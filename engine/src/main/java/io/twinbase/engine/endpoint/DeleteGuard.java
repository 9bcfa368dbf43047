package io.twinbase.engine.endpoint;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Restoration;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.engine.endpoint.RowEdits.Edit;
import io.twinbase.engine.ledger.DeletedRecord;
import io.twinbase.engine.ledger.Links;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.Scale;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Runs before a batch deletes rows, in its transaction. It refuses a delete that would cascade
 * further than the mapping allows, and copies all that goes to the trash.
 */
final class DeleteGuard {
  private final TableForm form;
  private final Side side;
  private final CurrentCatalog catalog;
  private final CascadeRules rules;
  private final TableStore.Reader rows;
  private final Attempt attempt;
  private final TrashAccess trash;

  /** One record's write: what its tables hold now, and the edits that are planned. */
  record Change(Key record, Content current, RowEdits edits) {}

  DeleteGuard(
      Side side,
      CurrentCatalog catalog,
      CascadeRules rules,
      TableStore.Reader rows,
      Attempt attempt) {
    form = rules.form();
    this.side = side;
    this.catalog = catalog;
    this.rules = rules;
    this.rows = rows;
    this.attempt = attempt;
    trash = attempt.trash();
  }

  /**
   * @param moved the rows that get another parent, in place of being deleted
   * @throws Refusal if a delete is not allowed, or cannot be copied
   */
  void guard(List<Change> changes, Set<Links.Link> moved) {
    if (changes.isEmpty() || (!trash.isEnabled() && rules.allowsAll())) {
      return;
    }
    Scale scale = new Scale(changes.size());
    CascadeFinder.Reader reader =
        (table, by, values, whole) -> read(table, by, values, whole, scale);
    Map<Links.Link, Row> deleted = readDeleted(changes, moved, reader);
    List<CascadeFinder.Doomed> doomed = new ArrayList<>();
    for (Change change : changes) {
      for (Edit delete : change.edits().deletes()) {
        Row row = deleted.get(linkOf(delete));
        if (row != null) {
          doomed.add(
              new CascadeFinder.Doomed(
                  change.record(), !change.edits().expected().exists(), linkOf(delete), row));
        }
      }
    }
    Set<Links.Link> accountedFor = new HashSet<>(moved);
    accountedFor.addAll(deleted.keySet());
    CascadeFinder cascades = new CascadeFinder(catalog, rules, reader, accountedFor);
    cascades.follow(doomed);
    cascades.forbidden.forEach(attempt::spoils);
    for (Refusal refusal : cascades.forbidden.values()) {
      throw refusal;
    }
    for (Change change : trash.isEnabled() ? changes : List.<Change>of()) {
      keep(change, deleted, cascades.found.getOrDefault(change.record(), List.of()));
    }
  }

  /** In the second of two SQL stores, the table is not the node's own. */
  private Links.Link linkOf(Edit edit) {
    return new Links.Link(form.table(edit.node()).name(), edit.key(), false);
  }

  private Map<Links.Link, Row> readDeleted(
      List<Change> changes, Set<Links.Link> moved, CascadeFinder.Reader reader) {
    Map<Node, List<Key>> keys = new LinkedHashMap<>();
    changes.stream()
        .flatMap(change -> change.edits().deletes().stream())
        .filter(delete -> !moved.contains(linkOf(delete)))
        .forEach(
            delete ->
                keys.computeIfAbsent(delete.node(), node -> new ArrayList<>()).add(delete.key()));
    Map<Links.Link, Row> deleted = new HashMap<>();
    keys.forEach(
        (node, its) -> {
          Table table = catalog.whole(form.table(node));
          reader
              .select(table, table.key(), its, true)
              .forEach(
                  row ->
                      deleted.put(new Links.Link(table.name(), row.key(table.key()), false), row));
        });
    return deleted;
  }

  /** Without the trash, a row is read only as far as further foreign keys point at it. */
  private List<Row> read(
      Table table, List<String> by, Collection<Key> values, boolean whole, Scale scale) {
    try {
      if (!whole) {
        return rows.select(table, by, values);
      } else if (trash.isEnabled()) {
        rows.weigh(table, by, values, scale);
        return rows.selectExactly(table, by, values);
      }
      Stream<String> pointedAt =
          CascadeRules.actingOn(catalog, table.name()).stream()
              .map(ForeignKey::parentColumns)
              .flatMap(List::stream);
      return rows.select(table.showing(Stream.concat(by.stream(), pointedAt).toList()), by, values);
    } catch (Refusal refusal) {
      if (refusal.kind() != Refusal.Kind.MISFIT) {
        throw refusal;
      }
      throw new Refusal(
          Refusal.Kind.MISFIT,
          "the rows of "
              + table.name()
              + " that it deletes cannot be copied to the trash ("
              + refusal.reason().split(";", 2)[0]
              + "); delete them in SQL, or set 'trash_retention: 0'");
    } catch (Problem problem) {
      if (problem.kind() != Problem.Kind.SETUP) {
        throw problem;
      }
      // A missing grant on an unmapped table or column must not stop the store's other records.
      throw new Refusal(
          Refusal.Kind.BLOCKED,
          "the rows of "
              + table.name()
              + " that it deletes cannot be read ("
              + problem.reason()
              + "); grant SELECT on the whole table");
    }
  }

  private void keep(
      Change change, Map<Links.Link, Row> deleted, List<DeletedRecord.CascadedRow> cascaded) {
    Content.Editor lost = change.current().edit();
    Map<RowPath, Row> originals = new LinkedHashMap<>();
    Set<Links.Link> movable = new LinkedHashSet<>();
    for (Edit delete : change.edits().deletes()) {
      Row row = deleted.get(linkOf(delete));
      if (row == null) {
        lost.remove(delete.path());
      } else {
        originals.put(delete.path(), row);
        if (Claims.isMovable(delete.node())) {
          movable.add(delete.link());
        }
      }
    }
    List<RowPath> tops = tops(lost.view(), change.edits().expected(), originals.keySet());
    if (!tops.isEmpty()) {
      trash.keep(
          change.record(),
          new DeletedRecord(
              form.mapping().places(),
              side,
              new TreeSet<>(tops),
              form.identities().rowKey(change.record()).orElse(null),
              Restoration.capture(lost.done(), tops),
              originals,
              cascaded),
          movable);
    }
  }

  /** A soft delete takes a row out of its record, and a blanked flattened row stays in it. */
  private List<RowPath> tops(Content current, Content expected, Set<RowPath> deleted) {
    List<RowPath> tops = new ArrayList<>();
    current.forEach(
        (path, row) -> {
          boolean goes =
              deleted.contains(path)
                  || (!expected.has(path) && form.mapping().node(path).isOwned());
          if (goes && (tops.isEmpty() || !tops.get(tops.size() - 1).contains(path))) {
            tops.add(path);
          }
        });
    return tops;
  }
}
