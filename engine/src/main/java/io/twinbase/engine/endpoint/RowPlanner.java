package io.twinbase.engine.endpoint;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Form;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Operation;
import io.twinbase.core.mapping.Permissions;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.Rekeying;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.record.Sequence;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Header;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.engine.endpoint.RowEdits.Edit;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Works out the {@link RowEdits} of one record. */
final class RowPlanner {
  private final TableForm form;
  private final NewRows.Lookup lookup;
  private final Content shown;
  private Stored stored;
  private final Content from;
  private final Content to;
  private final Content.Editor expected;
  private final Map<RowPath, RowRestorer.Original> originals;
  private final NewRows newRows;
  private final Permissions permissions;
  private final Set<RowPath> kept = new HashSet<>();
  private final List<Edit> inserts = new ArrayList<>();
  private final List<Edit> updates = new ArrayList<>();
  private final List<Edit> stepsAside = new ArrayList<>();
  private final List<Edit> stepsBack = new ArrayList<>();

  RowPlanner(
      TableForm form,
      Key record,
      Stored stored,
      Content current,
      Content target,
      Map<RowPath, RowRestorer.Original> originals,
      NewRows.Lookup lookup) {
    this.form = form;
    this.stored = stored;
    this.originals = originals;
    this.lookup = lookup;
    shown = current;
    from = form.writable(current);
    to = form.writable(target);
    expected = target.edit();
    newRows = new NewRows(form, record, lookup);
    permissions = new Permissions(form.mapping());
  }

  /** Throws {@link Misfit} for the first value that its column cannot hold, or {@link Unready}. */
  RowEdits plan(InstantSource clock) {
    if (to.exists()) {
      visit(form.root(), RowPath.ROOT, Row.EMPTY, Row.EMPTY);
    }
    Removals removals = new Removals(form, stored, to, kept, clock);
    updates.addAll(removals.flaggings);
    stepsAside.addAll(stepsBack);
    return new RowEdits(
        List.copyOf(inserts),
        List.copyOf(updates),
        List.copyOf(stepsAside),
        List.copyOf(removals.deletes),
        newRows.pending.isEmpty() ? Map.of() : newRows.pending,
        expected.done());
  }

  private void visit(Node node, RowPath path, Row parent, Row place) {
    if (node.isFlat()
        && permissions.isBlank(to.subtree(path))
        && (!stored.shows(path) || cannotBeBlank(node, path))) {
      return;
    }
    kept.add(path);
    Row now = at(path, () -> write(node, path, parent, place));
    for (Node embed : node.embeds()) {
      if (embed.isOwned()) {
        visitAll(embed, path, now);
      }
    }
  }

  private static <T> T at(RowPath path, Supplier<T> planning) {
    try {
      return planning.get();
    } catch (Misfit e) {
      throw path.isRoot() ? e : e.in(path.toString());
    }
  }

  private boolean cannotBeBlank(Node node, RowPath path) {
    // What only the table may change must not go with an edit to the document.
    return node.allows(Operation.DELETE)
        && node.fields().stream()
            .noneMatch(binding -> binding.derived() && shown.row(path).get(binding.name()) != NULL)
        && changed(node, path).stream().anyMatch(binding -> !binding.column().nullable());
  }

  /** Returns the row as it will be. */
  private Row write(Node node, RowPath path, Row parent, Row place) {
    Row held = stored.rows().row(path);
    boolean exists = stored.rows().has(path);
    Row values =
        (stored.shows(path) ? fit(path, changed(node, path)) : newValues(node, path, exists))
            .with(place);
    Row row =
        exists
            ? held.with(values)
            : path.isRoot() ? newRows.root(values) : newRows.child(node, path, parent, values);
    for (Node embed : node.embeds()) {
      if (!embed.derived() && !embed.isOwned()) {
        Row pointer = point(embed, path.child(embed.name(), Key.NONE), row);
        values = values.with(pointer);
        row = row.with(pointer);
      }
    }
    if (!exists) {
      insert(node, path, row);
      return row;
    }
    update(
        node,
        path,
        !stored.shows(path)
            ? newRows.constants(node).with(values)
            : values.isEmpty() ? values : form.restated(node, held).with(values),
        stored.shows(path) ? Operation.UPDATE : Operation.INSERT);
    return row;
  }

  /** A restored row gets its old columns, except where its fields have been edited since. */
  private Row newValues(Node node, RowPath path, boolean revived) {
    List<Binding> given = given(node, path, revived);
    RowRestorer.Original original = revived ? null : originals.get(path);
    if (original == null) {
      return fit(path, given);
    }
    given.removeIf(
        binding ->
            original.fields().has(binding.name())
                && original.columns().has(form.column(binding).name())
                && original.fields().get(binding.name()).equals(to.row(path).get(binding.name())));
    return original.columns().with(fit(path, given));
  }

  /** Whether an array is restored whole, so that its rows keep their numbers. */
  private boolean keepsNumbers(Node embed, RowPath parent, List<RowPath> wanted) {
    Form.Order order = embed.form().order();
    if (order == null || originals.isEmpty() || stored.rows().has(parent)) {
      return false;
    }
    List<Row> rows =
        wanted.stream()
            .flatMap(path -> Stream.ofNullable(originals.get(path)))
            .map(RowRestorer.Original::columns)
            .filter(row -> row.has(order.column().name()))
            .toList();
    return rows.size() == wanted.size()
        && rows.stream().sorted(Stored.inOrder(embed)).toList().equals(rows);
  }

  private void visitAll(Node embed, RowPath parent, Row row) {
    List<RowPath> wanted = new ArrayList<>(to.children(parent, embed.name()));
    Form.Order order = embed.form().order();
    if (order != null) {
      wanted =
          Sequence.of(to.get(Sequence.field(parent, embed.name())))
              .arranging(wanted)
              .keys()
              .stream()
              .map(key -> parent.child(embed.name(), key))
              .toList();
    } else {
      wanted.sort(
          Comparator.comparingInt(
              path ->
                  path.last().key().parts().stream()
                      .mapToInt(part -> part instanceof Value.Pending pending ? pending.place() : 0)
                      .sum()));
    }
    if (embed.kind() == Node.Kind.CHILD
        && wanted.size() == 1
        && wanted.get(0).last().key().isPending()) {
      reviveAs(wanted.get(0));
    }
    List<Row> hidden =
        order == null || embed.selection().where() == null || !stored.rows().has(parent)
            ? List.of()
            : lookup.all(embed, embed.join().columns(), row.key(embed.join().parentColumns()));
    Numbering numbering = new Numbering(embed, parent, stored, wanted, hidden);
    boolean keepsNumbers = keepsNumbers(embed, parent, wanted);
    for (RowPath path : wanted) {
      Row place =
          numbering
              .placeOf(path)
              .filter(unused -> !keepsNumbers)
              .map(value -> Row.EMPTY.with(requireNonNull(order).column().name(), value))
              .orElse(Row.EMPTY);
      boolean stepsAround =
          stored.rows().has(path)
              && place.header().names().stream()
                  .anyMatch(column -> isUnique(embed.table(), column));
      visit(embed, path, row, stepsAround ? Row.EMPTY : place);
      if (stepsAround) {
        Row aside = Row.EMPTY.with(requireNonNull(order).column().name(), numbering.aside());
        Row held = stored.rows().row(path);
        stepsAside.add(new Edit(embed, path, held.key(embed.table().key()), aside));
        stepsBack.add(new Edit(embed, path, held.with(aside).key(embed.table().key()), place));
      }
    }
  }

  /** A parent can have only one such row, so a hidden one is the new object's. */
  private void reviveAs(RowPath pending) {
    stored.rows().children(pending.parent(), pending.last().embed()).stream()
        .filter(row -> !stored.shows(row))
        .findFirst()
        .ifPresent(
            flagged -> {
              newRows.pending.put(pending, flagged.last().key());
              stored = stored.rekeyed(new Rekeying(Map.of(flagged, pending.last().key())));
            });
  }

  private static boolean isUnique(Table table, String column) {
    return table.key().contains(column)
        || table.unique().stream().anyMatch(index -> index.contains(column));
  }

  /** Writes a row that is pointed at, and returns what its parent needs to point at it. */
  private Row point(Node node, RowPath path, Row parent) {
    if (!to.has(path)) {
      return Row.EMPTY;
    } else if (stored.shows(path)) {
      update(
          node,
          path,
          fit(
              path,
              changed(node, path).stream()
                  .filter(binding -> binding.role() == Binding.Role.WRITABLE)
                  .toList()),
          Operation.UPDATE);
      return Row.EMPTY;
    } else if (permissions.isBlank(to.subtree(path))) {
      return Row.EMPTY;
    }
    List<String> columns = node.join().columns();
    Key pointer = parent.key(node.join().parentColumns());
    Row values = fit(path, given(node, path, false));
    Row row = pointer.hasNull() ? values : values.with(Row.of(columns, pointer));
    if (newRows.find(node, row.key(columns)).isEmpty()) {
      if (!node.allows(Operation.INSERT)) {
        return Row.EMPTY;
      }
      row = newRows.pointedAt(node, row);
      insert(node, path, row);
    }
    return pointer.hasNull() ? Row.of(node.join().parentColumns(), row.key(columns)) : Row.EMPTY;
  }

  private void insert(Node node, RowPath path, Row row) {
    if (!originals.containsKey(path)) {
      form.require(node, Operation.INSERT);
    }
    inserts.add(
        new Edit(node, path, row.key(form.table(node).key()), form.versions().started(node, row)));
  }

  private void update(Node node, RowPath path, Row values, Operation amountsTo) {
    Row changes = values.only(column -> !form.table(node).key().contains(column));
    if (!changes.isEmpty()) {
      if (!originals.containsKey(path)) {
        form.require(node, amountsTo);
      }
      updates.add(
          new Edit(
              node,
              path,
              keyOf(node, path),
              Row.of(form.table(node).key(), keyOf(node, path))
                  .with(
                      form.versions()
                          .raised(
                              node, stored.rows().row(path), form.withZeroDates(node, changes)))));
    }
  }

  private Key keyOf(Node node, RowPath path) {
    return stored.rows().row(path).key(form.table(node).key());
  }

  /**
   * A value that looks the same as the column's is the column's own, as far as a document could
   * show it.
   */
  private List<Binding> changed(Node node, RowPath path) {
    List<Binding> changed = new ArrayList<>();
    Row before = from.row(path);
    Row after = to.row(path);
    for (Binding binding : node.fields()) {
      Value held = before.get(binding.name());
      Value wanted = after.get(binding.name());
      if (held.equals(wanted)) {
        continue;
      }
      if (form.mirror() == null && !binding.derived() && binding.conversion().blurs(held, wanted)) {
        expected.set(new Field(path, binding.name()), held);
      } else {
        changed.add(binding);
      }
    }
    return changed;
  }

  /**
   * The fields of a new row. One that is {@code revived} keeps the rest, but in a flattened row a
   * missing field is NULL.
   */
  private List<Binding> given(Node node, RowPath path, boolean revived) {
    Row row = to.row(path);
    List<Binding> given = new ArrayList<>(node.fields());
    given.removeIf(
        binding ->
            node.isFlat()
                ? row.get(binding.name()) == NULL
                    && !(revived && !binding.derived() && binding.column().nullable())
                : !row.has(binding.name()));
    return given;
  }

  /** Of several fields of one column, the first with a value counts. */
  private Row fit(RowPath path, List<Binding> bindings) {
    Row wanted = to.row(path);
    List<String> columns = new ArrayList<>(bindings.size());
    Value[] values = new Value[bindings.size()];
    // Only a further field of a column goes by another name.
    boolean mayRepeat = false;
    for (Binding binding : bindings) {
      mayRepeat |= !binding.isFirstOfColumn();
    }
    for (Binding binding : bindings) {
      Value given = wanted.get(binding.name());
      Value value = form.fit(binding, given);
      String column = form.column(binding).name();
      int earlier = mayRepeat ? columns.indexOf(column) : -1;
      if (earlier < 0) {
        values[columns.size()] = value;
        columns.add(column);
      } else if (values[earlier] == NULL) {
        values[earlier] = value;
      }
      Value held = form.read(binding, value);
      if (!held.equals(given)) {
        expected.set(new Field(path, binding.name()), held);
      }
    }
    return Header.of(columns)
        .row(columns.size() == values.length ? values : Arrays.copyOf(values, columns.size()));
  }
}
