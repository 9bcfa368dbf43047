package io.twinbase.records.identity;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.ColumnToFieldConversion;
import io.twinbase.core.mapping.DocumentToRecordConverter;
import io.twinbase.core.mapping.DocumentValueCodec;
import io.twinbase.core.mapping.KeylessElementKeyLookup;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.ObjectIds;
import io.twinbase.core.mapping.ReversibleTextPattern;
import io.twinbase.core.reconcile.RecordMergeResult;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.ledger.KeyAliasTable;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Translates between row keys and record keys. A record's key is its document's id, which is
 * normally derived from the row's key. If the document existed first, with an id that cannot be a
 * key, the ledger holds an alias. Under {@code id: objectid}, a row that existed first also has an
 * alias, to a generated id.
 */
public final class RowKeyDocumentIdTranslator {
  private static final ColumnType TEXT = new ColumnType.Characters(ColumnType.UNLIMITED);
  private static final String COLLISION_SUFFIX = "~";

  /** A report names a row that has yet to get its generated id by an object with this field. */
  private static final String NEW_ROW = "new_row";

  public final Mapping mapping;
  public final ReferenceTranslator referenceTranslator;
  private final Dataset table;
  private final boolean keyIsReference;
  private final Optional<FieldPath> rowKeyField;
  private final KeyAliasTable aliases;
  private final Function<Key, RecordState> states;
  private final @Nullable DocumentValueCodec valueCodec;
  private final @Nullable ObjectIds generator;

  /**
   * Without a {@code valueCodec} there are no documents, and every record's key is its row's key.
   */
  public RowKeyDocumentIdTranslator(
      Mapping mapping,
      KeyAliasTable aliases,
      Function<Key, RecordState> states,
      @Nullable DocumentValueCodec valueCodec,
      ReferenceTranslator referenceTranslator) {
    this.mapping = mapping;
    this.aliases = aliases;
    this.states = states;
    this.valueCodec = valueCodec;
    this.referenceTranslator = referenceTranslator;
    table = mapping.root().table().dataset();
    keyIsReference =
        mapping.root().key().stream().anyMatch(binding -> binding.references() != null);
    // A key that refers to another table's row gives its document the id of that row's document.
    generator =
        valueCodec != null
                && mapping.ids().objectIds()
                && mapping.sends(mapping.columnSide())
                && !keyIsReference
            ? valueCodec.objectIds().orElse(null)
            : null;
    rowKeyField =
        table.key().stream()
            .limit(1)
            .flatMap(column -> mapping.root().field(column.recordName()).stream())
            .filter(binding -> binding.role() == ColumnBinding.Role.ROW_KEY)
            .map(binding -> new FieldPath(RowPath.ROOT, binding.name()))
            .findFirst();
  }

  public Mapping mapping() {
    return mapping;
  }

  boolean hasDocuments() {
    return valueCodec != null;
  }

  public RecordState state(Key record) {
    return states.apply(record);
  }

  KeyAliasTable aliases() {
    return aliases;
  }

  /** Fetches by the batch what {@link #rowKey} will look up for some records. */
  public void preloadRecords(Collection<Key> records) {
    if (valueCodec != null) {
      aliases.preloadRecords(() -> records);
      aliases.preloadRows(
          () ->
              records.stream()
                  .flatMap(record -> aliases.row(record).or(() -> derivedRowKey(record)).stream())
                  .toList());
    }
  }

  /** Fetches by the batch what {@link #recordKey} will look up for some rows. */
  public void preloadRows(Supplier<Collection<Key>> rows) {
    if (valueCodec != null) {
      aliases.preloadRows(rows);
      if (generator == null && !keyIsReference) {
        aliases.preloadRecords(
            () ->
                rows.get().stream()
                    .filter(row -> aliases.record(row).isEmpty())
                    .map(this::derivedId)
                    .toList());
      }
    }
  }

  public Key recordKey(Key row) {
    if (valueCodec == null) {
      return row;
    }
    return aliases
        .record(row)
        .orElseGet(
            () -> {
              Key record = derivedId(row);
              if (generator != null && state(record).isGoneEverywhere()) {
                return generateId(generator, row);
              }
              while (aliases.row(record).isPresent()) {
                record = Key.of(new Value.Text(record + COLLISION_SUFFIX));
              }
              if (!derivedRowKey(record).equals(Optional.of(row))) {
                aliases.put(record, row);
              }
              return record;
            });
  }

  /**
   * Generates an id for a row. A text key that spells an ObjectId becomes that id, because it
   * probably came from one.
   */
  private Key generateId(ObjectIds ids, Key row) {
    if (aliases.isReadOnly()) {
      return Key.of(new Value.Struct(Map.of(NEW_ROW, row.parts().get(0))));
    }
    Key record =
        ids.parse(row.parts().get(0))
            .map(Key::of)
            .filter(id -> aliases.row(id).isEmpty())
            .orElseGet(() -> Key.of(ids.generate()));
    aliases.put(record, row);
    return record;
  }

  private Optional<Key> rowOfPlaceholder(Key record) {
    return generatesIds()
            && aliases.isReadOnly()
            && record.parts().get(0) instanceof Value.Struct id
        ? Optional.ofNullable(id.find(NEW_ROW)).map(Key::of)
        : Optional.empty();
  }

  /** Whether a row that has no document yet gets a generated id. */
  public boolean generatesIds() {
    return generator != null;
  }

  /**
   * Whether a row's key belongs to no record. An id that was only generated is no record yet, and
   * its document may exist although the ledger does not know it, which the caller has to find out.
   */
  public boolean isRowKeyFree(Key row) {
    return (generatesIds() || aliases.record(row).isEmpty())
        && state(holderOf(row)).isGoneEverywhere();
  }

  /**
   * Returns the record that has a row's key, or that would have the key if ids were not generated.
   */
  Key holderOf(Key row) {
    return aliases.record(row).orElseGet(() -> derivedId(row));
  }

  /** Empty for a record whose row has yet to be given a key. */
  public Optional<Key> rowKey(Key record) {
    return valueCodec == null
        ? Optional.of(record)
        : aliases
            .row(record)
            .or(() -> rowOfPlaceholder(record))
            .or(
                () ->
                    derivedRowKey(record)
                        .filter(row -> aliases.record(row).isEmpty())
                        .filter(row -> !generatesIds() || !state(record).isGoneEverywhere()));
  }

  /** Returns the key of a record's row, if the key cannot be derived from the record's id. */
  public Optional<Key> aliasOf(Key record) {
    return aliases.row(record).filter(row -> !generatesIds() || !row.equals(record));
  }

  /** Whether a document has been assigned a row from whose key its id cannot be derived. */
  public boolean isAdopted(Key record) {
    return aliases
        .row(record)
        .filter(
            row -> !withoutCollisionSuffix(record).equals(withoutCollisionSuffix(derivedId(row))))
        .isPresent();
  }

  /** Whether a document has an id that has nothing to do with its row's key. */
  public boolean hasOwnId(Key record) {
    return isAdopted(record)
        && aliases.row(record).filter(row -> storesRowKey(record, row)).isPresent();
  }

  /** Whether a document whose id leads to no row can be given one. */
  public boolean adopts() {
    return !aliases.isInSplitLedger();
  }

  /** Derives a document id from a row's key. */
  Key derivedId(Key row) {
    ReversibleTextPattern format = mapping.ids().format();
    if (format != null) {
      return Key.of(format.fill(row.parts()));
    }
    Key shown =
        mapParts(
            row,
            (binding, part) ->
                ColumnToFieldConversion.none()
                    .show(referenceTranslator.toDocumentValue(binding, part)));
    return mapping.ids().column() == null ? shown : Key.of(table.idOf(shown));
  }

  /** Returns the row key from which an id would be derived. */
  Optional<Key> derivedRowKey(Key record) {
    ReversibleTextPattern format = mapping.ids().format();
    if (format != null) {
      return format
          .parse(record.parts().get(0), table.key().stream().map(Column::type).toList())
          .map(Key::new);
    }
    Key row =
        mapParts(
            mapping.ids().column() == null ? record : table.keyOf(record.parts().get(0)),
            (binding, part) -> referenceTranslator.row(binding, part).orElse(part));
    return Optional.of(row).filter(table::fits).filter(key -> derivedId(key).equals(record));
  }

  private Key mapParts(Key key, BiFunction<ColumnBinding, Value, Value> each) {
    List<ColumnBinding> columnBindings = mapping.root().key();
    return key.parts().size() != columnBindings.size() || !keyIsReference
        ? key
        : new Key(
            IntStream.range(0, columnBindings.size())
                .mapToObj(i -> each.apply(columnBindings.get(i), key.parts().get(i)))
                .toList());
  }

  /** Whether each record's key is the single integer that is its row's key. */
  public boolean arePlainIntegers() {
    return !keyIsReference
        && mapping.ids().format() == null
        && mapping.ids().column() == null
        && table.key().size() == 1
        && table.key().get(0).type() instanceof ColumnType.Whole;
  }

  /** The field in which a document names its row's key, if that key refers to another row. */
  public Optional<ColumnBinding> referringKey() {
    return keyIsReference && table.key().size() == 1
        ? mapping
            .root()
            .field(table.key().get(0).recordName())
            .filter(binding -> binding.references() != null)
        : Optional.empty();
  }

  /** The field in which a document can hold its row's key. */
  public Optional<FieldPath> rowKeyField() {
    return rowKeyField;
  }

  /**
   * Whether a document has to hold its row's key in a field. It must if the key cannot be derived
   * from its id, or if the key is also the reference by which an object mapper finds the parent.
   */
  public boolean storesRowKey(Key record, Key row) {
    return valueCodec != null
        && ((keyIsReference && mapping.ids().objectIds())
            || (!derivedId(row).equals(record)
                && !idAsText(record).equals(withoutCollisionSuffix(row))));
  }

  private static String withoutCollisionSuffix(Key key) {
    return key.toString().replaceFirst(COLLISION_SUFFIX + "+$", "");
  }

  /** An id as text. */
  String idAsText(Key record) {
    return Values.text(requireNonNull(valueCodec).read(TEXT, record.parts().get(0)));
  }

  /**
   * Returns the text keys that a document's id could become, best first. There are none if the key
   * column cannot hold such text.
   */
  Stream<Key> textKeyCandidates(Key record) {
    Column column = table.key().get(0);
    String text = idAsText(record);
    if (table.key().size() > 1
        || mapping.ids().format() != null
        || (mapping.ids().objectIds() && GeneratableKeyColumns.holdsBareUuids(column))
        || (GeneratableKeyColumns.holdsUuids(column) && !Values.isUuid(text))) {
      return Stream.empty();
    } else if (column.type() instanceof ColumnType.Binary
        && GeneratableKeyColumns.holdsUuids(column)) {
      return Stream.of(Key.of(GeneratableKeyColumns.uuid(column, UUID.fromString(text))));
    }
    return column.type() instanceof ColumnType.Characters
        ? Stream.iterate(text, taken -> taken + COLLISION_SUFFIX)
            .limit(3)
            .<Value>map(Value.Text::new)
            .filter(column.type()::holds)
            .map(Key::of)
        : Stream.empty();
  }

  /**
   * Notes the key that a record's row was given.
   *
   * @return the record that had that key before, whose row must be gone
   */
  public Key assignRowKey(Key record, Key row) {
    Key former = holderOf(row);
    aliases.put(record, row);
    return former;
  }

  /**
   * Lets the rest of an open transaction refer to a record whose row was just given a key. The key
   * is not stored, and must be {@linkplain #forgetUncommittedKeys forgotten} when the transaction
   * ends.
   */
  public void noteUncommittedKey(Key record, Key row) {
    aliases.putUnsaved(record, row);
  }

  public void forgetUncommittedKeys() {
    aliases.forgetUnsaved();
  }

  /**
   * Completes the migration of a record state to this mapping, by putting generated ids into its
   * references.
   */
  public RecordMergeResult withGeneratedIds(RecordMergeResult carried) {
    return new RecordMergeResult(
        referenceTranslator.withGeneratedIds(mapping, carried.state()), carried.conflicts());
  }

  /** Returns those of the given ids that have no row key. */
  public List<Key> withoutRowKey(List<Key> records) {
    return records.stream().filter(record -> rowKey(record).isEmpty()).toList();
  }

  public DocumentToRecordConverter reader() {
    return new DocumentToRecordConverter(
        requireNonNullElse(valueCodec, DocumentValueCodec.PLAIN),
        referenceTranslator,
        KeylessElementKeyLookup.NONE);
  }

  public void forget(Key record) {
    aliases.remove(record);
  }
}
