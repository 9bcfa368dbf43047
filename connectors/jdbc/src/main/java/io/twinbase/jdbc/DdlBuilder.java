package io.twinbase.jdbc;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableBlueprint;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Builds the statements that create tables, columns and indexes. */
record DdlBuilder(SqlStoreDialect dialect) {
  // The longest readable part of an index name. PostgreSQL has the shortest limit on the whole
  // name, 63 bytes.
  private static final int MAX_STEM_LENGTH = 40;

  /** Returns the statements that create a table and its indexes. {@code name} is already quoted. */
  List<String> creation(String name, TableBlueprint blueprint) {
    Table table = blueprint.table();
    StringJoiner parts =
        new StringJoiner(", ", "CREATE TABLE " + name + " (", ")" + dialect.tableOptions());
    table.columns().forEach(column -> parts.add(definition(table, blueprint.indexes(), column)));
    parts.add("PRIMARY KEY (" + dialect.quoted(table.key()) + ")");
    List<String> indexes = new ArrayList<>();
    for (List<String> columns : table.unique()) {
      List<String> nullable =
          columns.stream().filter(column -> table.column(column).nullable()).toList();
      if (dialect.nullsCollide() && !nullable.isEmpty()) {
        indexes.add(
            "CREATE UNIQUE "
                + index(name, table, columns)
                + nullable.stream()
                    .map(column -> dialect.quote(column) + " IS NOT NULL")
                    .collect(joining(" AND ", " WHERE ", "")));
      } else {
        parts.add("UNIQUE (" + dialect.quoted(columns) + ")");
      }
    }
    blueprint.indexes().forEach(columns -> indexes.add("CREATE " + index(name, table, columns)));
    table
        .foreignKeys()
        .forEach(
            key ->
                parts.add(
                    "FOREIGN KEY ("
                        + dialect.quoted(key.columns())
                        + ") REFERENCES "
                        + dialect.table(key.parent())
                        + " ("
                        + dialect.quoted(key.parentColumns())
                        + ")"
                        + (key.onDelete() == ForeignKey.Action.CASCADE
                            ? " ON DELETE CASCADE"
                            : "")));
    return Stream.concat(Stream.of(parts.toString()), indexes.stream()).toList();
  }

  private String definition(Table table, List<List<String>> indexes, Column column) {
    boolean inKey =
        table.key().contains(column.name())
            || table.foreignKeys().stream().anyMatch(key -> key.columns().contains(column.name()));
    int width =
        Stream.concat(
                table.unique().stream(),
                dialect.limitsAllIndexedColumns() ? indexes.stream() : Stream.empty())
            .filter(index -> index.contains(column.name()))
            .mapToInt(List::size)
            .max()
            .orElse(0);
    boolean mayBeEmptied =
        !dialect.holdsEmptyValues()
            && (column.type() instanceof ColumnType.Characters
                || column.type() instanceof ColumnType.Binary);
    return dialect.quote(column.name())
        + " "
        + (inKey || width == 0
            ? dialect.declare(column.type(), inKey)
            : dialect.declareUnique(column.type(), width))
        + (column.automatic() ? dialect.autoIncrementClause() : "")
        + (inKey || !(column.nullable() || mayBeEmptied) ? " NOT NULL" : " NULL")
        + dialect.check(column);
  }

  private String index(String name, Table table, List<String> columns) {
    String words = table.name() + "_" + String.join("_", columns);
    String stem = words.replaceAll("\\W", "_");
    return "INDEX "
        + dialect.quote(
            stem.substring(0, Math.min(stem.length(), MAX_STEM_LENGTH))
                + "_"
                + Integer.toHexString(List.of(table.name(), columns).hashCode()))
        + " ON "
        + name
        + columns.stream()
            .map(column -> dialect.indexExpression(table.column(column), columns.size()))
            .collect(joining(", ", " (", ")"));
  }

  String addition(String table, Column column) {
    return "ALTER TABLE "
        + dialect.table(table)
        + " "
        + dialect.addColumnClause()
        + " "
        + dialect.quote(column.name())
        + " "
        + dialect.declare(column.type(), false)
        + dialect.check(column);
  }
}
