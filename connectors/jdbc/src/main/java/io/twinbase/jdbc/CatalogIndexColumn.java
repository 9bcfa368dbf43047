package io.twinbase.jdbc;

import io.twinbase.core.schema.Index;
import io.twinbase.core.schema.Table;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One column of an index, as a catalog lists it. The column name is empty for an expression. */
public record CatalogIndexColumn(String index, String column) {
  public static CatalogIndexColumn read(ResultSet row) throws SQLException {
    return new CatalogIndexColumn(row.getString(1), row.getString(2));
  }

  /**
   * Groups ordered index columns into indexes, leaving out the table's key and indexes on
   * expressions. An index counts as unique only if {@link Table#unique} lists it.
   */
  public static List<Index> gather(Table table, List<CatalogIndexColumn> parts) {
    return byIndex(parts)
        .filter(columns -> table.columnNames().containsAll(columns) && !columns.equals(table.key()))
        .map(columns -> new Index(columns, table.unique().contains(columns)))
        .distinct()
        .toList();
  }

  static Stream<List<String>> byIndex(List<CatalogIndexColumn> parts) {
    return parts.stream()
        .collect(
            Collectors.groupingBy(
                CatalogIndexColumn::index,
                LinkedHashMap::new,
                Collectors.mapping(CatalogIndexColumn::column, Collectors.toList())))
        .values()
        .stream();
  }
}
