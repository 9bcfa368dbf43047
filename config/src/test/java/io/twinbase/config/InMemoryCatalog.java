package io.twinbase.config;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * The tables of a test, written as in {@code CREATE TABLE} without those two words:
 *
 * <pre>
 * line (order_id INT NOT NULL REFERENCES orders ON DELETE CASCADE, n INT, PRIMARY KEY (order_id, n));
 * </pre>
 *
 * <p>A foreign key points at its parent's column {@code id}. A {@code SERIAL} column is generated
 * by the store, and a {@code JSON_TEXT} column is text that a constraint keeps to valid JSON.
 */
public final class InMemoryCatalog implements TableCatalog {
  private static final Pattern TABLE = Pattern.compile("(\\w+) \\(([^;]*)\\)");
  private static final Pattern DEFINITION = Pattern.compile("\\w[^,(]*(?:\\([^)]*\\))?");
  private static final Pattern WORD = Pattern.compile("\\w+");
  private static final ColumnType TEXT = new ColumnType.Characters(ColumnType.UNLIMITED);
  private static final Map<String, ColumnType> TYPES =
      Map.of(
          "SERIAL",
          ColumnType.Whole.signed(32),
          "INT",
          ColumnType.Whole.signed(32),
          "TEXT",
          TEXT,
          "JSON_TEXT",
          TEXT,
          "JSON",
          new ColumnType.JsonTree(),
          "BOOLEAN",
          new ColumnType.Truth(),
          "DATETIME",
          new ColumnType.Timestamp(6));

  private final Map<String, Table> tables = new TreeMap<>();

  /** Reads table definitions that are separated by semicolons. */
  public InMemoryCatalog(String definitions) {
    TABLE
        .matcher(definitions)
        .results()
        .forEach(table -> add(parse(table.group(1), table.group(2))));
  }

  void add(Table table) {
    tables.put(table.name(), table);
  }

  private static Table parse(String name, String body) {
    List<Column> columns = new ArrayList<>();
    List<String> key = new ArrayList<>();
    List<List<String>> unique = new ArrayList<>();
    List<ForeignKey> foreignKeys = new ArrayList<>();
    for (String definition : matches(DEFINITION, body)) {
      List<String> words = matches(WORD, definition);
      if (definition.startsWith("PRIMARY KEY")) {
        key.addAll(words.subList(2, words.size()));
      } else if (definition.startsWith("UNIQUE")) {
        unique.add(words.subList(1, words.size()));
      } else {
        columns.add(column(words));
        if (words.contains("PRIMARY")) {
          key.add(words.get(0));
        }
        if (words.contains("UNIQUE")) {
          unique.add(List.of(words.get(0)));
        }
        if (words.contains("REFERENCES")) {
          foreignKeys.add(foreignKey(name, words));
        }
      }
    }
    return new Table(name, columns, key, unique, foreignKeys);
  }

  private static List<String> matches(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(MatchResult::group).toList();
  }

  private static Column column(List<String> words) {
    String type = words.get(1);
    boolean nullable = !words.contains("NOT") && !words.contains("PRIMARY");
    return new Column(
        words.get(0),
        requireNonNull(TYPES.get(type), type),
        type,
        nullable,
        false,
        type.equals("SERIAL"));
  }

  private static ForeignKey foreignKey(String table, List<String> words) {
    return new ForeignKey(
        table,
        List.of(words.get(0)),
        words.get(words.indexOf("REFERENCES") + 1),
        List.of("id"),
        words.contains("CASCADE") ? ForeignKey.Action.CASCADE : ForeignKey.Action.REFUSE,
        ForeignKey.Action.REFUSE,
        words.contains("RESTRICT"));
  }

  /** Every table, sorted by name. */
  public List<Table> tables() {
    return List.copyOf(tables.values());
  }

  @Override
  public List<String> names() {
    return List.copyOf(tables.keySet());
  }

  @Override
  public Optional<Table> describe(String table) {
    return Optional.ofNullable(tables.get(table));
  }

  @Override
  public List<ForeignKey> referencesTo(String table) {
    return tables.values().stream()
        .flatMap(other -> other.foreignKeys().stream())
        .filter(key -> key.parent().equals(table))
        .toList();
  }

  @Override
  public List<String> jsonTextColumns(String table) {
    return describe(table).orElseThrow().columns().stream()
        .filter(column -> column.declared().equals("JSON_TEXT"))
        .map(Column::name)
        .toList();
  }
}
