package io.twinbase.engine.endpoint;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.engine.ledger.Links;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The changes to rows that take one record from its present content to its target.
 *
 * @param inserts parents first
 * @param updates each row holds its key and the columns to set
 * @param expected the target, with each written value as its column will hold it
 */
record RowEdits(List<Edit> inserts, List<Edit> updates, List<Edit> deletes, Content expected) {
  /** One row, in the store's terms. */
  record Edit(Node node, RowPath path, Key key, Row row) {
    Links.Link link() {
      return new Links.Link(node.table().name(), key, false);
    }
  }

  /** Throws {@link Misfit} for the first value that its column cannot hold. */
  static RowEdits between(TableForm form, Key record, Content current, Content target) {
    return new Planner(form, record, current, target).plan();
  }

  boolean isEmpty() {
    return inserts.isEmpty() && updates.isEmpty() && deletes.isEmpty();
  }

  private static final class Planner {
    private final TableForm form;
    private final Key record;
    private final Content from;
    private final Content to;
    private final Content.Editor expected;

    Planner(TableForm form, Key record, Content current, Content target) {
      this.form = form;
      this.record = record;
      from = form.mapping().editable(current);
      to = form.mapping().editable(target);
      expected = target.edit();
    }

    RowEdits plan() {
      List<Edit> inserts = new ArrayList<>();
      List<Edit> updates = new ArrayList<>();
      List<Edit> deletes = new ArrayList<>();
      to.rows()
          .forEach(
              (path, row) -> {
                if (!from.has(path)) {
                  inserts.add(insert(path));
                } else if (!row.differences(from.row(path)).isEmpty()) {
                  Edit edit = locate(to, path);
                  Row key = Row.of(form.table(edit.node()).key(), edit.key());
                  updates.add(
                      new Edit(
                          edit.node(),
                          path,
                          edit.key(),
                          key.with(fit(path, row.differences(from.row(path))))));
                }
              });
      from.rows().keySet().stream()
          .filter(path -> !to.has(path))
          .forEach(path -> deletes.add(locate(from, path)));
      return new RowEdits(inserts, updates, deletes, expected.done());
    }

    private Edit locate(Content content, RowPath path) {
      return new Edit(
          form.mapping().node(path), path, form.rowKey(record, content, path), Row.EMPTY);
    }

    private Edit insert(RowPath path) {
      Edit edit = locate(to, path);
      Row placement = form.placement(record, to, path);
      try {
        form.table(edit.node()).dataset().requireFit(edit.key());
      } catch (Misfit e) {
        throw path.isRoot() ? e : e.in(path.toString());
      }
      if (path.isRoot() && !form.recordKey(edit.key()).equals(record)) {
        throw new Misfit("the table's key cannot hold " + record + " exactly");
      }
      return new Edit(
          edit.node(), path, edit.key(), placement.with(fit(path, to.row(path).values().keySet())));
    }

    private Row fit(RowPath path, Collection<String> columns) {
      Node node = form.mapping().node(path);
      Map<String, Value> values = new LinkedHashMap<>();
      for (Binding binding : node.fields()) {
        if (columns.contains(binding.name())) {
          Field field = new Field(path, binding.name());
          Value stored;
          try {
            stored = form.fit(node, binding, to.get(field));
          } catch (Misfit e) {
            throw path.isRoot() ? e : e.in(path.toString());
          }
          values.put(form.column(node, binding).name(), stored);
          if (!form.read(binding, stored).equals(to.get(field))) {
            expected.set(field, form.read(binding, stored));
          }
        }
      }
      return new Row(values);
    }
  }
}
