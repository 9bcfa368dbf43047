package io.twinbase.gateway.switched;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import io.twinbase.core.schema.Column;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.gateway.query.QueryRowSource;
import io.twinbase.gateway.sql.GatewayTableDefinition;
import io.twinbase.gateway.value.GatewayExpressionOperand;
import io.twinbase.gateway.value.MySqlCollation;
import io.twinbase.spi.GatewayDocumentQuery;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a switched table as one transaction sees it: the current documents, overlaid with the
 * transaction's own changes.
 */
final class DocumentRowSource implements QueryRowSource {
  private static final int MOST_KEYS = 10_000;
  private static final int MOST_VALUES = 100;

  private final SwitchedTableRowAccessor table;
  private final Map<Key, BufferedDocumentTransaction.Change> changes;
  private final UnaryOperator<GatewayExpressionOperand> local;
  private final Scope scope;
  private final UnaryOperator<List<Key>> spellings;

  /** Which rows the source returns, and how much of each row it reads. */
  enum Scope {
    ALL,

    /** Reads whole documents, and attaches each row to its values as their origin. */
    TO_LOCK,

    /** Returns only the rows that the transaction has locked. */
    LOCKED
  }

  /** {@code spellings} returns the stored keys that equal the given keys under their collation. */
  DocumentRowSource(
      SwitchedTableRowAccessor table,
      Map<Key, BufferedDocumentTransaction.Change> changes,
      UnaryOperator<GatewayExpressionOperand> local,
      UnaryOperator<List<Key>> spellings,
      Scope scope) {
    this.table = table;
    this.changes = changes;
    this.local = local;
    this.spellings = spellings;
    this.scope = scope;
  }

  @Override
  public List<String> columns() {
    return table.table().columnNames();
  }

  @Override
  public Stream<MySqlCollation> collations(Predicate<String> wanted) {
    return table.sql.collationsOf(wanted);
  }

  @Override
  public boolean isIndexed(int column) {
    return table.table().key().get(0).equals(columns().get(column));
  }

  @Override
  public Stream<SourceRow> read(List<ColumnBound> bounds, Predicate<String> wanted) {
    List<GatewayDocumentQuery.Condition> conditions =
        bounds.stream().flatMap(bound -> table.sql.conditionOf(bound).stream()).toList();
    if (scope == Scope.LOCKED) {
      return own(changes.values().stream()).map(stored -> toSourceRow(stored, wanted));
    }
    List<String> fields =
        scope == Scope.TO_LOCK
            ? null
            : columns().stream()
                .filter(column -> wanted.test(column) && !table.table().key().contains(column))
                .map(column -> table.pathOf(column).get(0))
                .distinct()
                .toList();
    Stream<DocumentBackedRow> rows =
        conditions.stream().anyMatch(condition -> condition.values().isEmpty())
            ? Stream.empty()
            : byKey(conditions, fields).orElseGet(() -> scan(conditions, fields));
    return rows.map(stored -> toSourceRow(stored, wanted));
  }

  /**
   * Reads rows by key, or returns empty if the conditions do not list the keys. If a text key is
   * not found as it is spelled, other spellings that its collation treats as equal are tried.
   */
  private Optional<Stream<DocumentBackedRow>> byKey(
      List<GatewayDocumentQuery.Condition> conditions, @Nullable List<String> fields) {
    List<List<Value>> parts =
        table.table().key().stream()
            .flatMap(
                column ->
                    conditions.stream()
                        .filter(
                            each ->
                                each.name().equals(column)
                                    && each.relation() == GatewayDocumentQuery.Relation.AMONG)
                        .limit(1))
            .map(GatewayDocumentQuery.Condition::values)
            .toList();
    if (parts.size() < table.table().key().size()
        || parts.stream().mapToDouble(List::size).reduce(1, (a, b) -> a * b) > MOST_KEYS) {
      return Optional.empty();
    }
    List<Key> keys = Lists.cartesianProduct(parts).stream().map(Key::new).toList();
    if (table.sql.collationsOf(table.table().key()::contains).findAny().isEmpty()) {
      return Optional.of(withKeys(keys, fields));
    }
    try (Stream<DocumentBackedRow> rows = withKeys(keys, fields)) {
      List<DocumentBackedRow> found = rows.toList();
      return Optional.of(
          found.size() == keys.size() ? found.stream() : withKeys(spellings.apply(keys), fields));
    }
  }

  private Stream<DocumentBackedRow> withKeys(List<Key> keys, @Nullable List<String> fields) {
    return Stream.concat(
        table.find(
            new GatewayDocumentQuery(
                keys.stream().filter(key -> !changes.containsKey(key)).toList(),
                List.of(),
                fields)),
        own(keys.stream().flatMap(key -> Stream.ofNullable(changes.get(key)))));
  }

  private Stream<DocumentBackedRow> scan(
      List<GatewayDocumentQuery.Condition> conditions, @Nullable List<String> fields) {
    // The changes are copied, because the stream may be read after later statements have run.
    Map<Key, BufferedDocumentTransaction.Change> now = new LinkedHashMap<>(changes);
    return Stream.concat(
        table
            .find(
                new GatewayDocumentQuery(
                    null, conditions.stream().flatMap(this::toFieldConditions).toList(), fields))
            .filter(stored -> !now.containsKey(stored.key())),
        own(now.values().stream()));
  }

  private static Stream<DocumentBackedRow> own(Stream<BufferedDocumentTransaction.Change> some) {
    return some.flatMap(change -> change.now().stream()).toList().stream();
  }

  /**
   * Converts a condition on a column to conditions on its field. The store compares bytes and knows
   * no collation, so the result may match extra rows, but it never misses one.
   */
  private Stream<GatewayDocumentQuery.Condition> toFieldConditions(
      GatewayDocumentQuery.Condition condition) {
    List<String> path =
        condition.inKey() ? List.of(condition.name()) : table.pathOf(condition.name());
    BiFunction<GatewayDocumentQuery.Relation, String, GatewayDocumentQuery.Condition> onText =
        (relation, text) ->
            new GatewayDocumentQuery.Condition(
                path.get(0), condition.inKey(), relation, List.of(new Value.Text(text)));
    MySqlCollation collation = table.sql.collations().apply(condition.name()).orElse(null);
    if (path.size() > 1 || condition.values().size() > MOST_VALUES) {
      return Stream.empty();
    } else if (collation == null) {
      return Stream.of(
          new GatewayDocumentQuery.Condition(
              path.get(0), condition.inKey(), condition.relation(), condition.values()));
    }
    List<String> texts =
        condition.values().stream()
            .map(value -> Values.text(value).replaceFirst("(?<! ) ++\\z", ""))
            .toList();
    if (collation.isBinary() && texts.size() == 1) {
      // This range covers the text with any number of trailing spaces.
      return Stream.of(
          onText.apply(GatewayDocumentQuery.Relation.AT_LEAST, texts.get(0)),
          onText.apply(GatewayDocumentQuery.Relation.AT_MOST, texts.get(0) + "!"));
    } else if (!texts.stream().allMatch(text -> text.matches("[ -~]{0,200}"))
        || !(collation.isBinary() || collation.tellsAsciiApart())) {
      return Stream.empty();
    }
    // The pattern also matches any text with a character outside printable ASCII, because the
    // collation may treat that character as equal to an ASCII one.
    return Stream.of(
        onText.apply(
            GatewayDocumentQuery.Relation.MATCHES,
            texts.stream()
                .map(text -> text.replaceAll("\\W", "\\\\$0"))
                .collect(joining("|", "(?i)^(?:", ") *$|[^ -~]"))));
  }

  private SourceRow toSourceRow(DocumentBackedRow stored, Predicate<String> wanted) {
    List<GatewayExpressionOperand> values = new ArrayList<>();
    long weight = 0;
    for (Column column : table.table().columns()) {
      Value value = wanted.test(column.name()) ? stored.row().get(column.name()) : Value.Null.NULL;
      GatewayExpressionOperand scalar = table.sql.scalarOf(column, value);
      values.add(GatewayTableDefinition.isZoned(column) ? local.apply(scalar) : scalar);
      weight += value == Value.Null.NULL ? 0 : 2 * Values.estimatedBytes(value);
    }
    return new SourceRow(values, scope == Scope.TO_LOCK ? stored : null, weight);
  }
}
