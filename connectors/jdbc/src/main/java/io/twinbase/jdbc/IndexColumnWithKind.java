package io.twinbase.jdbc;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Index;
import io.twinbase.core.schema.Table;
import java.util.List;
import java.util.stream.Stream;

/**
 * One column of an index and that index's kind, from a catalog that lists all of a table's index
 * columns together and in order.
 */
public record IndexColumnWithKind(CatalogIndexColumn column, Kind kind) {
  /** The constraint that an index enforces, if any. */
  public enum Kind {
    PRIMARY,
    UNIQUE,
    PLAIN
  }

  public static Table table(
      String name,
      List<Column> columns,
      List<IndexColumnWithKind> parts,
      List<ForeignKey> foreignKeys) {
    List<String> key = indexes(parts, Kind.PRIMARY).findFirst().orElse(List.of());
    List<String> names = columns.stream().map(Column::name).toList();
    List<List<String>> unique =
        indexes(parts, Kind.UNIQUE)
            .filter(index -> !index.equals(key) && names.containsAll(index))
            .distinct()
            .toList();
    return new Table(name, columns, key, unique, foreignKeys);
  }

  public static List<Index> gather(Table table, List<IndexColumnWithKind> parts) {
    return CatalogIndexColumn.gather(
        table, parts.stream().map(IndexColumnWithKind::column).toList());
  }

  private static Stream<List<String>> indexes(List<IndexColumnWithKind> parts, Kind kind) {
    return CatalogIndexColumn.byIndex(
        parts.stream().filter(part -> part.kind == kind).map(IndexColumnWithKind::column).toList());
  }
}
