package io.twinbase.core.schema;

import java.util.List;

/** The definition of a table to create, with its non-unique indexes. */
public record TableBlueprint(Table table, List<List<String>> indexes) {
  /**
   * Returns the definition of a table, with only those indexes that every store supports on such
   * columns.
   */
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

  /** Whether a store that lacks this type holds its values as JSON. */
  public static boolean isJson(ColumnType type) {
    return type instanceof ColumnType.JsonTree
        || type instanceof ColumnType.ArrayOf
        || type instanceof ColumnType.Geometry;
  }

  public TableBlueprint(Table table) {
    this(table, List.of());
  }
}
