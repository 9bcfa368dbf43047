package io.twinbase.jdbc;

import io.twinbase.core.schema.ForeignKey;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;

/** One column of a foreign key, as catalogs list them. */
public record ForeignKeyColumn(
    String constraint,
    String table,
    String column,
    String parent,
    String parentColumn,
    String onDelete,
    String onUpdate) {
  /** Reads a row whose columns are in the order of this record's components. */
  public static ForeignKeyColumn read(ResultSet row) throws SQLException {
    return new ForeignKeyColumn(
        row.getString(1),
        row.getString(2),
        row.getString(3),
        row.getString(4),
        row.getString(5),
        row.getString(6),
        row.getString(7));
  }

  public ForeignKeyColumn withRules(String delete, String update) {
    return new ForeignKeyColumn(constraint, table, column, parent, parentColumn, delete, update);
  }

  /** Gathers columns, listed in key order, into their foreign keys. */
  public static List<ForeignKey> gather(List<ForeignKeyColumn> columns) {
    return columns.stream()
        .collect(
            Collectors.groupingBy(
                column -> List.of(column.table, column.constraint),
                LinkedHashMap::new,
                Collectors.toList()))
        .values()
        .stream()
        .map(ForeignKeyColumn::foreignKey)
        .toList();
  }

  private static ForeignKey foreignKey(List<ForeignKeyColumn> parts) {
    ForeignKeyColumn first = parts.get(0);
    return new ForeignKey(
        first.table,
        parts.stream().map(ForeignKeyColumn::column).toList(),
        first.parent,
        parts.stream().map(ForeignKeyColumn::parentColumn).toList(),
        ForeignKey.Action.of(first.onDelete),
        ForeignKey.Action.of(first.onUpdate),
        first.onDelete.equals("RESTRICT"));
  }
}
