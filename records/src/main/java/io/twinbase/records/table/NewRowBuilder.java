package io.twinbase.records.table;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.EmbedLayout;
import io.twinbase.core.mapping.RowOperation;
import io.twinbase.core.mapping.SoftDelete;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.mapping.TableNodeRowFilter;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import io.twinbase.records.MissingDependencyException;
import io.twinbase.records.identity.GeneratableKeyColumns;
import io.twinbase.records.identity.IdColumnAliasUpdater;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Builds a record's new rows, by adding keys, join columns and constants to the values of their
 * fields.
 */
final class NewRowBuilder {
  final Map<RowPath, Key> pending = new LinkedHashMap<>();

  private final TableRecordMapper mapper;
  private final Key record;
  private final Lookup lookup;
  private final Supplier<Value> placeholders;

  /** Finds rows of a node's table. */
  interface Lookup {
    /** Returns the matching rows, whether or not they belong to the node. */
    List<Row> all(TableNode node, List<String> by, Key value);

    /**
     * Plans a new row for a link table's row to refer to, unless the batch already has a row with
     * that value.
     */
    default Row create(TableNode node, List<String> by, Key value, Supplier<Row> row) {
      return row.get();
    }

    default Optional<Row> find(TableNode node, List<String> by, Key value) {
      return all(node, by, value).stream()
          .filter(row -> node.selection().matches(row) && !node.selection().isFlagged(row))
          .min(
              Comparator.comparing((Row row) -> !row.key(by).equals(value))
                  .thenComparing(StoredRecordRows.inOrder(node)));
    }
  }

  NewRowBuilder(TableRecordMapper mapper, Key record, Lookup lookup, Supplier<Value> placeholders) {
    this.placeholders = placeholders;
    this.mapper = mapper;
    this.record = record;
    this.lookup = lookup;
  }

  Optional<Row> find(TableNode node, Key value) {
    return value.hasNull() || value.isPlaceholder()
        ? Optional.empty()
        : lookup.find(node, node.join().columns(), value);
  }

  Row root(Row values) {
    TableNode node = mapper.root();
    Table table = mapper.table(node);
    Optional<Key> key = mapper.storeKey(record).or(this::referredKey);
    if (key.isEmpty()
        && (table.key().size() > 1
            || !GeneratableKeyColumns.canGenerate(table, table.column(table.key().get(0))))) {
      throw new ValueMismatchException(
          "its _id is not a valid key for table "
              + table.name()
              + ", and the table does not generate keys; make the table generate them, as with an"
              + " identity column, or give the document an unused key in its _id or in "
              + String.join(" and ", table.key()));
    }
    key.ifPresent(mapper.dataset()::requireFit);
    if (mapper.mirror() != null && !key.map(mapper::recordKey).equals(Optional.of(record))) {
      throw new ValueMismatchException(
          "the key ("
              + String.join(", ", table.key())
              + ") of table "
              + table.name()
              + " cannot hold "
              + record
              + " exactly; change the key's type, or give the record a different key");
    }
    Row row =
        Row.of(table.key(), key.orElseGet(() -> Key.of(placeholderKey(table, table.key().get(0)))))
            .with(values);
    if (mapper.storeKey(record).isEmpty()) {
      pending.put(RowPath.ROOT, row.key(table.key()));
    }
    Optional<IdColumnAliasUpdater> id = IdColumnAliasUpdater.of(mapper.keyResolver());
    return constants(node)
        .with(
            id.isEmpty()
                ? row
                : row.with(
                    id.get().column().name(), id.get().column().fit(id.get().valueFor(record))));
  }

  /**
   * The key of a one-to-one row is that of the row that its document refers to. If that row has yet
   * to be inserted, this throws {@link MissingDependencyException}.
   */
  private Optional<Key> referredKey() {
    Row document =
        mapper
            .keyResolver()
            .state(record)
            .lastRead(mapper.mapping().columnSide().other())
            .row(RowPath.ROOT);
    return mapper
        .keyResolver()
        .referringKey()
        .filter(binding -> document.get(binding.name()) != NULL)
        .map(binding -> Key.of(mapper.fit(binding, document.get(binding.name()))));
  }

  Row child(TableNode node, RowPath path, Row parent, Row values) {
    Key joined = parent.key(node.join().parentColumns());
    if (joined.hasNull()) {
      throw new ValueMismatchException(
          "column "
              + String.join(" and ", node.join().parentColumns())
              + " of the parent row is NULL, so no row of table "
              + node.table().name()
              + " can refer to it; give that column a value, or remove the elements of "
              + node.name());
    }
    Row row = Row.of(node.join().columns(), joined);
    for (int i = 0; i < node.key().size(); i++) {
      row = row.with(keyPart(node, node.key().get(i), path.last().key().parts().get(i)));
    }
    if (node.form().link() == EmbedLayout.Link.BY_KEY && node.allows(RowOperation.CREATE)) {
      TableNode target = node.embeds().get(0);
      row =
          row.with(
              pointerTo(node, target.join().columns(), row.key(target.join().parentColumns())));
    }
    if (path.hasPlaceholderKey()) {
      pending.put(path, row.key(node.keyColumns()));
    }
    // If nothing needs the key that the store generates, many rows can be inserted in one
    // statement.
    return keyed(
        node,
        constants(node).with(values).with(row),
        node.embeds().stream().anyMatch(TableNode::isOwned));
  }

  /** Builds a referenced row, with its key if that is known. */
  Row pointedAt(TableNode node, Row values) {
    return keyed(node, constants(node).with(values), true);
  }

  private Row keyPart(TableNode node, ColumnBinding binding, Value part) {
    if (node.form().link() == EmbedLayout.Link.BY_VALUE) {
      return pointerTo(
          node, List.of(EmbedLayout.originalName(binding.column())), Key.of(binding.fit(part)));
    } else if (part instanceof Value.Pending
        && !GeneratableKeyColumns.canGenerate(node.table(), binding.column())) {
      throw new ValueMismatchException(
          "an element has no "
              + binding.field()
              + ", and table "
              + node.table().name()
              + " does not generate column "
              + binding.column().name()
              + "; set "
              + binding.field()
              + " in the element"
              + (node.form().link() == EmbedLayout.Link.NONE
                  ? " to a value that no other row has, or make the table generate it"
                  : ""));
    }
    return Row.EMPTY.with(
        binding.column().name(),
        part instanceof Value.Pending
            ? placeholderKey(node.table(), binding.column().name())
            : mapper.fit(binding, part));
  }

  /** Returns the columns by which a link table's row refers to the row that has a value. */
  private Row pointerTo(TableNode link, List<String> by, Key value) {
    TableNode target = link.embeds().get(0);
    Optional<Row> found = lookup.find(target, by, value);
    if (found.isEmpty() && (!link.allows(RowOperation.CREATE) || value.hasNull())) {
      throw new MissingDependencyException(
          link.name()
              + ": no row of "
              + target.table().name()
              + " has the "
              + by.get(0)
              + " "
              + Values.brief(value.parts().get(0))
              + (value.hasNull()
                  ? ""
                  : "; insert that row, or give the embed 'allow: [insert, delete, create]'"),
          null,
          null);
    }
    Row referenced =
        found.orElseGet(
            () -> lookup.create(target, by, value, () -> pointedAt(target, Row.of(by, value))));
    return Row.of(target.join().parentColumns(), referenced.key(target.join().columns()));
  }

  private Row keyed(TableNode node, Row row, boolean needed) {
    Row keyed = row;
    for (String name : node.table().key()) {
      Column column = node.table().column(name);
      if (row.get(column.name()) == NULL && column.automatic() && !needed) {
        keyed = keyed.only(other -> !other.equals(name));
      } else if (row.get(column.name()) == NULL
          && GeneratableKeyColumns.canGenerate(node.table(), column)) {
        keyed = keyed.with(column.name(), placeholderKey(node.table(), column.name()));
      } else if (row.get(column.name()) == NULL) {
        throw new ValueMismatchException(
            "a new row of table "
                + node.table().name()
                + " needs a value for key column "
                + column.name()
                + ", and the table does not generate one; map that column, or give it a default");
      }
    }
    return keyed;
  }

  private Value placeholderKey(Table table, String column) {
    if (!mapper.hasReceipts()) {
      throw new ValueMismatchException(
          "it needs a generated key for column "
              + column
              + " of table "
              + table.name()
              + ", and with 'receipts: none' Twinbase cannot generate a key exactly once; supply"
              + " the key yourself");
    }
    return placeholders.get();
  }

  /** Returns the constant column values that make a row belong to its node. */
  Row constants(TableNode node) {
    TableNodeRowFilter selection = mapper.selection(node);
    SoftDelete flag = selection.softDelete();
    return flag == null
        ? selection.match()
        : selection.match().with(flag.column().name(), flag.live());
  }
}
