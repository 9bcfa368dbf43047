package io.twinbase.records.table;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.EmbedLayout;
import io.twinbase.core.mapping.RowOperation;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.mapping.WritePermissions;
import io.twinbase.core.record.ElementOrder;
import io.twinbase.core.record.EmbeddedRowKeyChanges;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.RowColumnNames;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.records.table.RowEdits.Edit;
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
final class RowEditPlanner {
  /** New elements get their generated keys in the order in which the document has them. */
  static final Comparator<RowPath> IN_DOCUMENT_ORDER =
      Comparator.comparingInt(
          path ->
              path.last().key().parts().stream()
                  .mapToInt(part -> part instanceof Value.Pending pending ? pending.place() : 0)
                  .sum());

  private final TableRecordMapper mapper;
  private final NewRowBuilder.Lookup lookup;
  private final RecordContent shown;
  private StoredRecordRows stored;
  private final RecordContent from;
  private final RecordContent to;
  private final RecordContent.Editor expected;
  private final Map<RowPath, ReinsertedRowColumnRestorer.Original> originals;
  private final NewRowBuilder newRows;
  private final WritePermissions permissions;
  private final Set<RowPath> kept = new HashSet<>();
  private final List<Edit> inserts = new ArrayList<>();
  private final List<Edit> updates = new ArrayList<>();
  private final List<Edit> toTemporaryPositions = new ArrayList<>();
  private final List<Edit> toFinalPositions = new ArrayList<>();

  RowEditPlanner(
      TableRecordMapper mapper,
      Key record,
      StoredRecordRows stored,
      RecordContent current,
      RecordContent target,
      Map<RowPath, ReinsertedRowColumnRestorer.Original> originals,
      NewRowBuilder.Lookup lookup,
      Supplier<Value> placeholders) {
    this.mapper = mapper;
    this.stored = stored;
    this.originals = originals;
    this.lookup = lookup;
    shown = current;
    from = mapper.writable(current);
    to = mapper.writable(target);
    expected = target.edit();
    newRows = new NewRowBuilder(mapper, record, lookup, placeholders);
    permissions = new WritePermissions(mapper.mapping());
  }

  /**
   * Plans the edits. Throws {@link ValueMismatchException} for the first value that its column
   * cannot hold, or {@code MissingDependencyException} if a referenced row is missing.
   */
  RowEdits plan(InstantSource clock) {
    if (to.exists()) {
      visit(mapper.root(), RowPath.ROOT, Row.EMPTY, Row.EMPTY);
    }
    RowRemovalPlanner removals = new RowRemovalPlanner(mapper, stored, to, kept, clock);
    updates.addAll(removals.softDeletes);
    toTemporaryPositions.addAll(toFinalPositions);
    return new RowEdits(
        List.copyOf(inserts),
        List.copyOf(updates),
        List.copyOf(toTemporaryPositions),
        List.copyOf(removals.deletes),
        newRows.pending.isEmpty() ? Map.of() : newRows.pending,
        expected.done());
  }

  private void visit(TableNode node, RowPath path, Row parent, Row place) {
    if (node.isFlat()
        && permissions.isBlank(to.subtree(path))
        && (!stored.shows(path) || cannotBeBlank(node, path))) {
      return;
    }
    kept.add(path);
    Row now = at(path, () -> write(node, path, parent, place));
    for (TableNode embed : node.embeds()) {
      if (embed.isOwned()) {
        visitAll(embed, path, now);
      }
    }
  }

  private static <T> T at(RowPath path, Supplier<T> planning) {
    try {
      return planning.get();
    } catch (ValueMismatchException e) {
      throw path.isRoot() ? e : e.in(path.toString());
    }
  }

  private boolean cannotBeBlank(TableNode node, RowPath path) {
    // An edit to the document must not delete read-only values, which only the table may change.
    return node.allows(RowOperation.DELETE)
        && node.fields().stream()
            .noneMatch(binding -> binding.derived() && shown.row(path).get(binding.name()) != NULL)
        && changed(node, path).stream().anyMatch(binding -> !binding.column().nullable());
  }

  /** Returns the row as it will be. */
  private Row write(TableNode node, RowPath path, Row parent, Row place) {
    Row held = stored.rows().row(path);
    boolean exists = stored.rows().has(path);
    Row values =
        (stored.shows(path) ? fit(path, changed(node, path)) : newValues(node, path, exists))
            .with(place);
    Row row =
        exists
            ? held.with(values)
            : path.isRoot() ? newRows.root(values) : newRows.child(node, path, parent, values);
    for (TableNode embed : node.embeds()) {
      if (!embed.derived() && !embed.isOwned()) {
        Row pointer = writeReferenced(embed, path.child(embed.name(), Key.NONE), row);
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
            : values.isEmpty() ? values : mapper.restated(node, held).with(values),
        stored.shows(path) ? RowOperation.UPDATE : RowOperation.INSERT);
    return row;
  }

  /** A restored row gets its old columns, except where its fields have been edited since. */
  private Row newValues(TableNode node, RowPath path, boolean revived) {
    List<ColumnBinding> given = given(node, path, revived);
    ReinsertedRowColumnRestorer.Original original = revived ? null : originals.get(path);
    if (original == null) {
      return fit(path, given);
    }
    given.removeIf(
        binding ->
            original.fields().has(binding.name())
                && original.columns().has(mapper.column(binding).name())
                && original.fields().get(binding.name()).equals(to.row(path).get(binding.name())));
    return original.columns().with(fit(path, given));
  }

  /** Whether an array is restored whole, so that its rows keep their numbers. */
  private boolean keepsNumbers(TableNode embed, RowPath parent, List<RowPath> wanted) {
    EmbedLayout.Order order = embed.form().order();
    if (order == null || originals.isEmpty() || stored.rows().has(parent)) {
      return false;
    }
    List<Row> rows =
        wanted.stream()
            .flatMap(path -> Stream.ofNullable(originals.get(path)))
            .map(ReinsertedRowColumnRestorer.Original::columns)
            .filter(row -> row.has(order.column().name()))
            .toList();
    return rows.size() == wanted.size()
        && rows.stream().sorted(StoredRecordRows.inOrder(embed)).toList().equals(rows);
  }

  private void visitAll(TableNode embed, RowPath parent, Row row) {
    List<RowPath> wanted = new ArrayList<>(to.children(parent, embed.name()));
    EmbedLayout.Order order = embed.form().order();
    if (order != null) {
      wanted =
          ElementOrder.of(to.get(ElementOrder.field(parent, embed.name())))
              .arranging(wanted)
              .keys()
              .stream()
              .map(key -> parent.child(embed.name(), key))
              .toList();
    } else {
      wanted.sort(IN_DOCUMENT_ORDER);
    }
    if (embed.kind() == TableNode.Kind.CHILD
        && wanted.size() == 1
        && wanted.get(0).last().key().isPlaceholder()) {
      reviveAs(wanted.get(0));
    }
    List<Row> hidden =
        order == null || embed.selection().where() == null || !stored.rows().has(parent)
            ? List.of()
            : lookup.all(embed, embed.join().columns(), row.key(embed.join().parentColumns()));
    OrderColumnAssigner orderAssigner =
        new OrderColumnAssigner(embed, parent, stored, wanted, hidden);
    boolean keepsNumbers = keepsNumbers(embed, parent, wanted);
    for (RowPath path : wanted) {
      Row place =
          orderAssigner
              .positionOf(path)
              .filter(unused -> !keepsNumbers)
              .map(value -> Row.EMPTY.with(requireNonNull(order).column().name(), value))
              .orElse(Row.EMPTY);
      boolean needsTemporaryPosition =
          stored.rows().has(path)
              && place.header().names().stream()
                  .anyMatch(column -> isUnique(embed.table(), column));
      visit(embed, path, row, needsTemporaryPosition ? Row.EMPTY : place);
      if (needsTemporaryPosition) {
        Row temporary =
            Row.EMPTY.with(
                requireNonNull(order).column().name(), orderAssigner.temporaryPosition());
        Row held = stored.rows().row(path);
        toTemporaryPositions.add(new Edit(embed, path, held.key(embed.table().key()), temporary));
        toFinalPositions.add(
            new Edit(embed, path, held.with(temporary).key(embed.table().key()), place));
      }
    }
  }

  /** Reuses a soft-deleted row for a new object, because a parent can have only one such row. */
  private void reviveAs(RowPath pending) {
    stored.rows().children(pending.parent(), pending.last().embed()).stream()
        .filter(row -> !stored.shows(row))
        .findFirst()
        .ifPresent(
            flagged -> {
              newRows.pending.put(pending, flagged.last().key());
              stored =
                  stored.rekeyed(new EmbeddedRowKeyChanges(Map.of(flagged, pending.last().key())));
            });
  }

  private static boolean isUnique(Table table, String column) {
    return table.key().contains(column)
        || table.unique().stream().anyMatch(index -> index.contains(column));
  }

  /**
   * Plans the write of a referenced row, and returns the columns by which its parent refers to it.
   */
  private Row writeReferenced(TableNode node, RowPath path, Row parent) {
    if (!to.has(path)) {
      return Row.EMPTY;
    } else if (stored.shows(path)) {
      update(
          node,
          path,
          fit(
              path,
              changed(node, path).stream()
                  .filter(binding -> binding.role() == ColumnBinding.Role.WRITABLE)
                  .toList()),
          RowOperation.UPDATE);
      return Row.EMPTY;
    } else if (permissions.isBlank(to.subtree(path))) {
      return Row.EMPTY;
    }
    List<String> columns = node.join().columns();
    Key pointer = parent.key(node.join().parentColumns());
    Row values = fit(path, given(node, path, false));
    Row row = pointer.hasNull() ? values : values.with(Row.of(columns, pointer));
    if (newRows.find(node, row.key(columns)).isEmpty()) {
      if (!node.allows(RowOperation.INSERT)) {
        return Row.EMPTY;
      }
      row = newRows.pointedAt(node, row);
      insert(node, path, row);
    }
    return pointer.hasNull() ? Row.of(node.join().parentColumns(), row.key(columns)) : Row.EMPTY;
  }

  private void insert(TableNode node, RowPath path, Row row) {
    if (!originals.containsKey(path)) {
      mapper.require(node, RowOperation.INSERT);
    }
    inserts.add(
        new Edit(
            node,
            path,
            row.key(mapper.table(node).key()),
            mapper.versions().withInitialVersion(node, row)));
  }

  private void update(TableNode node, RowPath path, Row values, RowOperation amountsTo) {
    Row changes = values.only(column -> !mapper.table(node).key().contains(column));
    if (!changes.isEmpty()) {
      if (!originals.containsKey(path)) {
        mapper.require(node, amountsTo);
      }
      updates.add(
          new Edit(
              node,
              path,
              keyOf(node, path),
              Row.of(mapper.table(node).key(), keyOf(node, path))
                  .with(
                      mapper
                          .versions()
                          .withNextVersion(
                              node,
                              stored.rows().row(path),
                              mapper.withZeroDates(node, changes)))));
    }
  }

  private Key keyOf(TableNode node, RowPath path) {
    return stored.rows().row(path).key(mapper.table(node).key());
  }

  /**
   * Returns the fields that have changed. A column keeps its value if the new value differs only by
   * precision that a document cannot hold.
   */
  private List<ColumnBinding> changed(TableNode node, RowPath path) {
    List<ColumnBinding> changed = new ArrayList<>();
    Row before = from.row(path);
    Row after = to.row(path);
    for (ColumnBinding binding : node.fields()) {
      Value held = before.get(binding.name());
      Value wanted = after.get(binding.name());
      if (held.equals(wanted)) {
        continue;
      }
      if (mapper.mirror() == null
          && !binding.derived()
          && binding.conversion().losesPrecision(held, wanted)) {
        expected.set(new FieldPath(path, binding.name()), held);
      } else {
        changed.add(binding);
      }
    }
    return changed;
  }

  /**
   * Returns the fields to write to a new row. A {@code revived} row keeps its other columns, except
   * that a missing field of a flattened row becomes NULL.
   */
  private List<ColumnBinding> given(TableNode node, RowPath path, boolean revived) {
    Row row = to.row(path);
    List<ColumnBinding> given = new ArrayList<>(node.fields());
    given.removeIf(
        binding ->
            node.isFlat()
                ? row.get(binding.name()) == NULL
                    && !(revived && !binding.derived() && binding.column().nullable())
                : !row.has(binding.name()));
    return given;
  }

  /**
   * Converts fields to columns. If several fields map to one column, the first that has a value
   * counts.
   */
  private Row fit(RowPath path, List<ColumnBinding> columnBindings) {
    Row wanted = to.row(path);
    List<String> columns = new ArrayList<>(columnBindings.size());
    Value[] values = new Value[columnBindings.size()];
    // Only an additional field of a column has a different name from the column.
    boolean mayRepeat = false;
    for (ColumnBinding binding : columnBindings) {
      mayRepeat |= !binding.isFirstOfColumn();
    }
    for (ColumnBinding binding : columnBindings) {
      Value given = wanted.get(binding.name());
      Value value = mapper.fit(binding, given);
      String column = mapper.column(binding).name();
      int earlier = mayRepeat ? columns.indexOf(column) : -1;
      if (earlier < 0) {
        values[columns.size()] = value;
        columns.add(column);
      } else if (values[earlier] == NULL) {
        values[earlier] = value;
      }
      Value held = mapper.read(binding, value);
      if (!held.equals(given)) {
        expected.set(new FieldPath(path, binding.name()), held);
      }
    }
    return RowColumnNames.of(columns)
        .row(columns.size() == values.length ? values : Arrays.copyOf(values, columns.size()));
  }
}
