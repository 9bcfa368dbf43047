package io.twinbase.core.schema;

import java.util.List;

/** A table that is to be made, with the indexes that are not among its unique ones. */
public record TableBlueprint(Table table, List<List<String>> indexes) {
  /** A table with the indexes that any store can have on its columns. */
  public static TableBlueprint of(Table table, List<Index> indexes) {
    List<Index> possible =
        indexes.stream()
            .filter(
                index ->
                    !index.columns().equals(table.key())
                        && index.columns().stream()
                            .map(table::column)
                            .map(Column::type)
                            .noneMatch(TableBlueprint::isCompound))
            .distinct()
            .toList();
    return new TableBlueprint(
        new Table(
            table.name(),
            table.columns(),
            table.key(),
            possible.stream().filter(Index::unique).map(Index::columns).toList(),
            table.foreignKeys()),
        possible.stream().filter(index -> !index.unique()).map(Index::columns).toList());
  }

  public static boolean isCompound(ColumnType type) {
    return isJson(type) || type instanceof ColumnType.Untyped;
  }

  /** Whether a store without that very type holds its values as JSON. */
  public static boolean isJson(ColumnType type) {
    return type instanceof ColumnType.JsonTree
        || type instanceof ColumnType.ArrayOf
        || type instanceof ColumnType.Geometry;
  }

  public TableBlueprint(Table table) {
    this(table, List.of());
  }
}
