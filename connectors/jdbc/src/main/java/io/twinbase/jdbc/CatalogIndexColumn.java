package io.twinbase.jdbc;

import io.twinbase.core.schema.Index;
import io.twinbase.core.schema.Table;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One column of an index, as catalogs list them. An expression has the empty name. */
public record CatalogIndexColumn(String index, String column) {
  public static CatalogIndexColumn read(ResultSet row) throws SQLException {
    return new CatalogIndexColumn(row.getString(1), row.getString(2));
  }

  /**
   * A table's indexes on plain columns but for its key, given all their columns in order. Only
   * those that the table calls unique are.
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
