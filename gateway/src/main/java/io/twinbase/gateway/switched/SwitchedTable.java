package io.twinbase.gateway.switched;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Conversion;
import io.twinbase.core.mapping.DocumentPatcher;
import io.twinbase.core.mapping.DocumentPaths;
import io.twinbase.core.mapping.DocumentReader;
import io.twinbase.core.mapping.ElementIdSource;
import io.twinbase.core.mapping.Ids;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Policy;
import io.twinbase.core.mapping.Selection;
import io.twinbase.core.reconcile.DocumentVersions;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Header;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.sql.SqlTable;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Query;
import io.twinbase.spi.Queryable;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How one table's rows lie in its documents. */
public final class SwitchedTable {
  public final SqlTable sql;
  final Mapping mapping;
  final Queryable store;
  final Dataset dataset;
  private final DocumentReader reader;
  private final Map<String, Binding> bindings = new HashMap<>();

  /** Throws a {@link Problem} unless the documents hold all of each row, just as it is. */
  SwitchedTable(Mapping mapping, SqlTable sql, DocumentStore documents) {
    this.sql = sql;
    this.mapping = mapping;
    store = (Queryable) documents;
    dataset = mapping.documents();
    reader = new DocumentReader(documents.spelling());
    mapping.root().fields().stream()
        .filter(binding -> binding.role() != Binding.Role.ROW_KEY)
        .forEach(binding -> bindings.putIfAbsent(binding.column().name(), binding));
    obstacles()
        .findFirst()
        .ifPresent(
            why -> {
              throw Problem.setup(
                  "Mapping " + mapping.name() + " cannot be switched, as " + why + ".",
                  "The manual's page on the gateway says what a switch needs.");
            });
    documents.expect(dataset, DocumentPaths.tops(mapping));
  }

  private Stream<String> obstacles() {
    Node root = mapping.root();
    Map<String, Boolean> ofMapping = new LinkedHashMap<>();
    ofMapping.put("it is one-way, and SQL would not be kept current", mapping.oneWay());
    ofMapping.put("it has embeds", !root.embeds().isEmpty());
    ofMapping.put(
        "it has only some of its table's rows",
        mapping.filter() != null || !root.selection().equals(Selection.ALL));
    ofMapping.put(
        "its documents have ids or constants of their own", !mapping.ids().equals(Ids.PLAIN));
    ofMapping.put(
        "it does not allow every write",
        !root.policy().allowed().containsAll(Policy.DEFAULT.allowed()));
    ofMapping.put(
        "its table has no primary key, or a unique index on an expression",
        sql.table().key().isEmpty()
            || sql.table().unique().stream().anyMatch(index -> index.contains("")));
    ofMapping.put(
        "a column has several fields",
        root.fields().stream().filter(binding -> binding.role() != Binding.Role.ROW_KEY).count()
            > bindings.size());
    return Stream.concat(
        ofMapping.entrySet().stream().filter(Map.Entry::getValue).map(Map.Entry::getKey),
        sql.table().columns().stream().flatMap(column -> obstacle(column).stream()));
  }

  private Optional<String> obstacle(Column column) {
    Binding binding = bindings.get(column.name());
    String its = "column " + column.name();
    if (column.generated()) {
      return Optional.of(its + " is generated");
    } else if (binding == null
        ? !sql.table().key().contains(column.name())
        : binding.role() != Binding.Role.WRITABLE
            || !binding.conversion().equals(Conversion.none())) {
      return Optional.of(its + " is left out, converted or not writable");
    }
    return SqlTable.whyStrange(column)
        .or(
            () ->
                store
                    .whyInexact(column.type())
                    .map(why -> its + " is " + column.declared() + ", and " + why));
  }

  public String name() {
    return sql.name();
  }

  Table table() {
    return sql.table();
  }

  /** Where a column that is not of the key lies in a document. */
  List<String> pathOf(String column) {
    return requireNonNull(bindings.get(column)).path();
  }

  /** It must be closed. */
  Stream<Stored> find(Query query) {
    return store.find(dataset, query).map(found -> storedOf(found.getKey(), found.getValue()));
  }

  Map<Key, Stored> read(Collection<Key> keys) {
    try (Stream<Stored> rows = find(Query.of(List.copyOf(keys)))) {
      return rows.collect(Collectors.toMap(Stored::key, row -> row));
    }
  }

  private Stored storedOf(Key key, DocumentStore.Found found) {
    try {
      dataset.requireFit(key);
      if (!(found instanceof DocumentStore.Document document)) {
        throw new Misfit(((DocumentStore.Unreadable) found).reason());
      }
      Row fields =
          reader
              .read(mapping.root(), document.body())
              .row(RowPath.ROOT)
              .with(Row.of(mapping.root().keyNames(), key));
      return new Stored(
          key,
          document.body(),
          Header.of(table().columnNames())
              .row(
                  table().columns().stream()
                      .map(
                          column ->
                              column
                                  .type()
                                  .adopt(fields.get(mapping.root().recordName(column.name()))))
                      .toArray(Value[]::new)));
    } catch (Misfit e) {
      throw SqlFault.refusal(
          "to read " + name() + ", as its document " + key + " is no row (" + e.reason() + ")",
          "Mend or remove that document.");
    }
  }

  /** It raises the document's version counter, and leaves alone whatever else the document has. */
  Queryable.Swap swap(Key key, @Nullable Stored before, @Nullable Row after) {
    Value.Struct old = before == null ? null : before.document();
    if (after == null) {
      return new Queryable.Swap(dataset, key, old, null);
    }
    Value.Struct document = requireNonNullElse(old, Value.Struct.EMPTY);
    Content current = before == null ? Content.ABSENT : contentOf(before.row());
    Content target = contentOf(after);
    Value.Struct patched =
        new DocumentPatcher(
                reader, new ElementIdSource(null, Value.Null.NULL, Map.of()), current, target)
            .patch(mapping, document);
    return new Queryable.Swap(
        dataset, key, old, DocumentVersions.stampEdit(mapping, document, patched, current, target));
  }

  private Content contentOf(Row row) {
    Content.Editor content = Content.ABSENT.edit();
    Map<String, Value> fields = new LinkedHashMap<>();
    row.only(bindings::containsKey)
        .values()
        .forEach((column, value) -> fields.put(mapping.root().recordName(column), value));
    content.put(RowPath.ROOT, new Row(fields));
    return content.done();
  }
}
