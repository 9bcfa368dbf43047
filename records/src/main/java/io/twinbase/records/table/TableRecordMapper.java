package io.twinbase.records.table;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.ColumnToFieldConversion;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.RowOperation;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.mapping.TableNodeRowFilter;
import io.twinbase.core.record.ElementOrder;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.RowColumnNames;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import io.twinbase.ledger.InvalidValueTable;
import io.twinbase.records.identity.RowKeyDocumentIdTranslator;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Converts between a record and its rows in one store's tables. On the column side the mapping
 * itself describes the tables. In the second of two SQL stores, the mapping's fields are the
 * columns of a mirror table.
 */
public final class TableRecordMapper {
  private final RowKeyDocumentIdTranslator keyResolver;
  private final @Nullable Table mirror;
  private final boolean hasReceipts;
  private final BooleanSupplier switched;
  private final ZeroDatePolicy zeroDates;
  private final Dataset dataset;
  private final IdentityHashMap<ColumnBinding, Column> mirrored = new IdentityHashMap<>();
  private final Map<TableNode, Projection> projections = new HashMap<>();

  /** The fields that a node's stored rows give. */
  private record Projection(
      List<ColumnBinding> columnBindings, List<Column> columns, RowColumnNames header) {}

  /**
   * The flag {@code hasReceipts} says whether the store can tell if a write has committed, and
   * {@code switched} says whether the gateway serves the documents.
   */
  public TableRecordMapper(
      RowKeyDocumentIdTranslator keyResolver,
      @Nullable Table mirror,
      boolean hasReceipts,
      ZeroDatePolicy zeroDates,
      BooleanSupplier switched) {
    this.zeroDates = zeroDates;
    this.switched = switched;
    this.keyResolver = keyResolver;
    this.mirror = mirror;
    this.hasReceipts = hasReceipts;
    dataset = table(root()).dataset();
    if (mirror != null) {
      Stream.concat(root().key().stream(), root().fields().stream())
          .forEach(
              binding ->
                  mirror
                      .findAlike(binding.field())
                      .ifPresent(column -> mirrored.put(binding, column)));
    }

    root()
        .all()
        .forEach(
            node -> {
              List<ColumnBinding> columnBindings =
                  node.fields().stream()
                      .filter(binding -> binding.role() != ColumnBinding.Role.ROW_KEY)
                      .toList();
              projections.put(
                  node,
                  new Projection(
                      columnBindings,
                      columnBindings.stream()
                          .map(binding -> mirror == null ? binding.column() : mirrored.get(binding))
                          .toList(),
                      RowColumnNames.of(
                          columnBindings.stream().map(ColumnBinding::name).toList())));
            });
  }

  RowKeyDocumentIdTranslator keyResolver() {
    return keyResolver;
  }

  @Nullable Table mirror() {
    return mirror;
  }

  OptimisticLockColumns versions() {
    return new OptimisticLockColumns(this);
  }

  boolean isSwitched() {
    return switched.getAsBoolean();
  }

  boolean hasReceipts() {
    return hasReceipts;
  }

  /** Returns the root table's dataset. */
  Dataset dataset() {
    return dataset;
  }

  public Mapping mapping() {
    return keyResolver.mapping;
  }

  public TableNode root() {
    return mapping().root();
  }

  public Table table(TableNode node) {
    return mirror == null ? node.table() : mirror;
  }

  TableNodeRowFilter selection(TableNode node) {
    return mirror == null ? node.selection() : TableNodeRowFilter.ALL;
  }

  Column column(ColumnBinding binding) {
    return mirror == null ? binding.column() : requireNonNull(mirrored.get(binding));
  }

  /** Throws {@link ValueMismatchException} unless the mapping allows the operation on the node. */
  void require(TableNode node, RowOperation operation) {
    if (mirror == null && !node.allows(operation)) {
      throw new ValueMismatchException(
          "'allow' does not include "
              + operation.name().toLowerCase(Locale.ROOT)
              + " for table "
              + node.table().name()
              + "; revert the change, or add that operation to 'allow'");
    }
  }

  /** The part of a record that is written to these tables. */
  RecordContent writable(RecordContent content) {
    return mirror == null ? mapping().editable(content) : content;
  }

  /** A stored value in the record's form. */
  Value read(ColumnBinding binding, Value stored) {
    ColumnToFieldConversion conversion = binding.conversion();
    if (stored instanceof Value.Invalid invalid
        && (invalid.blank() || !(conversion instanceof ColumnToFieldConversion.Masked))) {
      return invalid.blank() ? read(binding, NULL) : invalid;
    }
    ColumnType type = binding.column().type();
    return mirror == null
        ? keyResolver.referenceTranslator.toDocumentValue(binding, conversion.fromColumn(stored))
        : conversion.read(
            type,
            conversion instanceof ColumnToFieldConversion.None
                ? stored
                : conversion.shownType(type).fitOrKeep(stored));
  }

  /** A record's value in the form of the column that stores it. */
  Value fit(ColumnBinding binding, Value value) {
    Column column = column(binding);
    return mirror == null
        ? keyResolver.referenceTranslator.toColumnValue(binding, spelled(column, value))
        : column.fit(spelled(column, binding.show(value)));
  }

  /**
   * Returns a row as it is to be written, with a zero date for each NULL that its column forbids.
   */
  Row withZeroDates(TableNode node, Row row) {
    if (!zeroDates.meansNull()) {
      return row;
    }
    Table table = table(node);
    Row written = row;
    for (int i = 0; i < row.header().size(); i++) {
      String name = row.header().name(i);
      if (row.at(i) == NULL && !table.key().contains(name)) {
        Value value = table.find(name).map(column -> zeroDates.write(column, NULL)).orElse(NULL);
        written = value == NULL ? written : written.with(name, value);
      }
    }
    return written;
  }

  /** A date or time as text, for a column that has no type for it. */
  private static Value spelled(Column column, Value value) {
    if (column.type() instanceof ColumnType.JsonTree && value instanceof Value.Array) {
      return Values.mapLeaves(
          value,
          leaf ->
              leaf instanceof Value.Time
                      || leaf instanceof Value.Day
                      || Value.NonFinite.of(leaf) != null
                  ? new Value.Text(Values.text(leaf))
                  : leaf);
    }
    boolean holdsText =
        column.type() instanceof ColumnType.Characters
            || column.type() instanceof ColumnType.Untyped;
    boolean temporal = value instanceof Value.Time || value instanceof Value.Day;
    return holdsText && temporal
        ? new Value.Text(Values.text(value).replace('T', ' ').replace("Z", ""))
        : value;
  }

  /**
   * Converts a row's key to its record's key. A mirror's key that would not convert back stays
   * unchanged, and the other side parks its record.
   */
  Key recordKey(Key storeKey) {
    if (mirror == null) {
      return keyResolver.recordKey(storeKey);
    }
    Key converted = convert(storeKey, this::read);
    return converted.equals(storeKey) || storeKey(converted).equals(Optional.of(storeKey))
        ? converted
        : storeKey;
  }

  /** Empty for a record whose row has yet to be given a key. */
  Optional<Key> storeKey(Key recordKey) {
    return mirror == null
        ? keyResolver.rowKey(recordKey)
        : Optional.of(
            convert(
                recordKey,
                (binding, part) -> {
                  Column column = column(binding);
                  return column.type().fitOrKeep(spelled(column, part));
                }));
  }

  /** The key of the row that is the record's, if there is one. */
  Optional<Key> ownKey(Key recordKey) {
    return storeKey(recordKey).filter(key -> mirror == null || recordKey(key).equals(recordKey));
  }

  /** An integer is the same key in any integer column. */
  private boolean isPlainNumber(Key key) {
    ColumnBinding binding = root().key().get(0);
    return key.parts().size() == 1
        && key.parts().get(0) instanceof Value.Int
        && binding.conversion() instanceof ColumnToFieldConversion.None
        && binding.column().type() instanceof ColumnType.Whole
        && column(binding).type() instanceof ColumnType.Whole;
  }

  private Key convert(Key key, BiFunction<ColumnBinding, Value, Value> conversion) {
    if (isPlainNumber(key)) {
      return key;
    }
    Value[] parts = new Value[key.parts().size()];
    for (int i = 0; i < parts.length; i++) {
      parts[i] = conversion.apply(root().key().get(i), key.parts().get(i));
    }
    Key converted = Key.of(parts);
    return converted.equals(key) ? key : converted;
  }

  /** The mapped columns of a stored row. */
  Row project(TableNode node, Row stored) {
    Projection projection = requireNonNull(projections.get(node));
    Value[] values = new Value[projection.header().size()];
    for (int i = 0; i < values.length; i++) {
      ColumnBinding binding = projection.columnBindings().get(i);
      Column column = projection.columns().get(i);
      values[i] = read(binding, zeroDates.read(column, stored.get(column.name())));
    }
    return projection.header().row(values);
  }

  /** The record's content, given its stored rows. */
  RecordContent project(Key record, StoredRecordRows stored) {
    if (!stored.shows(RowPath.ROOT)) {
      return RecordContent.ABSENT;
    }
    RecordContent.Editor content = RecordContent.ABSENT.edit();
    project(root(), RowPath.ROOT, stored, content);
    keyResolver
        .rowKeyField()
        .filter(
            field ->
                keyResolver.storesRowKey(
                    record, stored.rows().row(RowPath.ROOT).key(root().table().key())))
        .ifPresent(
            field ->
                content.set(
                    field,
                    read(
                        mapping().binding(field).orElseThrow(),
                        stored.rows().row(RowPath.ROOT).get(root().table().key().get(0)))));
    return content.done();
  }

  private void project(
      TableNode node, RowPath path, StoredRecordRows stored, RecordContent.Editor content) {
    content.put(path, project(node, stored.shownRow(path)));
    for (TableNode embed : node.embeds()) {
      List<RowPath> children =
          embed.isFlat()
              ? List.of(path.child(embed.name(), Key.NONE))
              : stored.children(path, embed);
      if (embed.form().order() != null) {
        content.set(ElementOrder.field(path, embed.name()), ElementOrder.of(children).value());
      }
      children.forEach(child -> project(embed, child, stored, content));
    }
  }

  /** The values in a record's stored rows that do not convert. */
  List<InvalidValueTable.InvalidValue> invalidValues(Key record, StoredRecordRows stored) {
    List<InvalidValueTable.InvalidValue> invalidValues = new ArrayList<>(0);
    stored
        .rows()
        .forEach(
            (path, row) -> {
              for (int i = 0; i < row.header().size(); i++) {
                if (row.at(i) instanceof Value.Invalid invalid
                    && stored.shows(path)
                    && !isHidden(path, row.header().name(i))) {
                  invalidValues.add(
                      new InvalidValueTable.InvalidValue(
                          record, new FieldPath(path, row.header().name(i)).toString(), invalid));
                }
              }
            });
    return invalidValues;
  }

  private boolean isHidden(RowPath path, String column) {
    return mapping().hidden().at(path).hides(column)
        || mapping().node(path).fields().stream()
            .anyMatch(
                binding -> binding.mask().isPresent() && column(binding).name().equals(column));
  }

  /**
   * Returns a row of a record's content, as far as its columns can be derived without the store.
   */
  Row assumedRow(Key record, RecordContent content, RowPath path) {
    TableNode node = mapping().node(path);
    Map<String, Value> values = new LinkedHashMap<>();
    node.fields()
        .forEach(
            binding ->
                values.putIfAbsent(
                    column(binding).name(),
                    assumed(binding, content.row(path).get(binding.name()))));
    values.putAll(selection(node).match().values());
    if (path.isRoot()) {
      storeKey(record).ifPresent(key -> values.putAll(Row.of(table(node).key(), key).values()));
    } else {
      IntStream.range(0, node.key().size())
          .forEach(
              i ->
                  values.put(
                      node.key().get(i).column().name(),
                      assumed(node.key().get(i), path.last().key().parts().get(i))));
      values.putAll(
          Row.of(
                  node.join().columns(),
                  assumedRow(record, content, path.parent()).key(node.join().parentColumns()))
              .values());
    }
    return new Row(values);
  }

  private Value assumed(ColumnBinding binding, Value value) {
    return value instanceof Value.Verbatim id
        ? keyResolver.referenceTranslator.row(binding, id.held()).orElse(value)
        : value;
  }

  /** Returns the primary key of a row whose path contains that key. */
  Key rowKey(Key record, RecordContent content, RowPath path) {
    TableNode node = mapping().node(path);
    List<String> key = table(node).key();
    // Usually an element's own key is the whole primary key, and no join column is part of it.
    if (!path.isRoot()
        && key.size() == 1
        && node.keyColumns().equals(key)
        && !node.join().columns().containsAll(key)) {
      return Key.of(assumed(node.key().get(0), path.last().key().parts().get(0)));
    }
    return assumedRow(record, content, path).key(key);
  }

  /**
   * Returns the columns that an update must set even if they are unchanged. The gateway has already
   * applied any ON UPDATE, and the table must not apply it again.
   */
  Row restated(TableNode node, Row held) {
    return held.only(
        name ->
            switched.getAsBoolean()
                && table(node)
                    .find(name)
                    .filter(column -> column.type() instanceof ColumnType.Timestamp)
                    .isPresent());
  }
}
