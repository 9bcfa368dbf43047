package io.twinbase.journal;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.DocumentToRecordConverter;
import io.twinbase.core.mapping.DocumentValueCodec;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Json;
import io.twinbase.spi.Store;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Projects documents, or the elements of one embed, to journal rows that have the mapped fields
 * under their columns' names. A document may have no row yet, so its id and the ids that it refers
 * to are stored as text.
 */
final class DocumentJournalProjection implements JournalProjection {
  private static final String ELEMENT = "_element";

  private final Mapping mapping;
  private final TableNode node;
  private final DocumentToRecordConverter reader;
  private final DocumentValueCodec valueCodec;
  private final boolean ofRoot;
  private final List<ColumnBinding> ownKey;
  private final List<ColumnBinding> fields;

  DocumentJournalProjection(
      Mapping mapping,
      TableNode node,
      DocumentToRecordConverter reader,
      DocumentValueCodec valueCodec) {
    this.mapping = mapping;
    this.node = node;
    this.reader = reader;
    this.valueCodec = valueCodec;
    ofRoot = node.kind() == TableNode.Kind.ROOT;
    ownKey = ofRoot ? List.of() : node.key();
    fields =
        node.fields().stream()
            .filter(
                binding ->
                    binding.role() != ColumnBinding.Role.ROW_KEY && binding.isFirstOfColumn())
            .toList();
  }

  /** An element's own {@code _id} would clash with its document's. */
  private static String nameOf(ColumnBinding binding) {
    return binding.name().equals(DocumentStore.ID) ? ELEMENT + DocumentStore.ID : binding.name();
  }

  @Override
  public Dataset dataset() {
    return mapping.documents();
  }

  @Override
  public List<Column> imageColumns() {
    return List.of();
  }

  @Override
  public List<Column> columns() {
    return Stream.concat(
            keyColumns().stream().map(name -> new Column(name, JournalDefinition.TEXT)),
            Stream.concat(ownKey.stream(), fields.stream())
                .map(
                    binding ->
                        new Column(
                            nameOf(binding),
                            binding.references() == null
                                ? binding.column().type()
                                : JournalDefinition.TEXT)))
        .toList();
  }

  @Override
  public Set<String> maskedColumns() {
    return fields.stream()
        .filter(binding -> binding.mask().isPresent())
        .map(DocumentJournalProjection::nameOf)
        .collect(Collectors.toSet());
  }

  @Override
  public List<String> keyColumns() {
    return ofRoot ? List.of(DocumentStore.ID) : List.of(DocumentStore.ID, ELEMENT);
  }

  @Override
  public String identity() {
    return node.name()
        + " "
        + node.table().name()
        + dataset().key().stream().map(part -> part.type().getClass().getSimpleName()).toList();
  }

  @Override
  public String rowFormat() {
    return fields.stream()
            .map(binding -> binding.name() + " " + binding.field() + " " + binding.conversion())
            .toList()
        + mapping.ids().describeConstants();
  }

  @Override
  public boolean takesAll() {
    return ofRoot && mapping.ids().constants().isEmpty();
  }

  @Override
  public Row keyOf(Key key, String element) {
    Row id = Row.EMPTY.with(DocumentStore.ID, asText(dataset().idOf(key)));
    return element.equals(WHOLE) ? id : id.with(ELEMENT, new Value.Text(element));
  }

  private Value asText(Value id) {
    return id == NULL
        ? id
        : new Value.Text(
            id instanceof Value.Struct
                ? Json.compact(id)
                : Values.text(
                    valueCodec.read(
                        JournalDefinition.TEXT,
                        id instanceof Value.Verbatim verbatim ? verbatim.held() : id)));
  }

  @Override
  public Map<String, Row> rowsOf(Key key, Value.Struct image) {
    Map<String, Row> rows = new LinkedHashMap<>();
    try {
      RecordContent content =
          mapping.ids().matchesConstants(image)
              ? reader.read(mapping.root(), image)
              : RecordContent.ABSENT;
      content.forEach(
          (path, row) -> {
            if (mapping.node(path).equals(node)) {
              // Elements without a key all have the same name.
              String name = ofRoot ? WHOLE : path.toString();
              String element = rows.containsKey(name) ? name + " " + rows.size() : name;
              rows.put(element, keyOf(key, element).with(valuesOf(path, row)));
            }
          });
    } catch (ValueMismatchException e) {
      return unreadable(key, e.reason());
    }
    return rows;
  }

  private Row valuesOf(RowPath path, Row row) {
    Map<String, Value> values = new LinkedHashMap<>();
    IntStream.range(0, ownKey.size())
        .forEach(
            i ->
                values.put(
                    nameOf(ownKey.get(i)), held(ownKey.get(i), path.last().key().parts().get(i))));
    fields.forEach(binding -> values.put(nameOf(binding), held(binding, row.get(binding.name()))));
    return new Row(values);
  }

  private Value held(ColumnBinding binding, Value value) {
    return value instanceof Value.Pending
        ? NULL
        : binding.references() == null ? value : asText(value);
  }

  @Override
  public Map<Key, Map<String, Row>> read(Store store, List<Key> keys) {
    Map<Key, Map<String, Row>> found = new HashMap<>();
    ((DocumentStore) store)
        .read(dataset(), keys)
        .forEach(
            (key, each) ->
                found.put(
                    key,
                    each instanceof DocumentStore.Document document
                        ? rowsOf(key, document.body())
                        : unreadable(key, ((DocumentStore.Unreadable) each).reason())));
    return found;
  }
}
