package io.twinbase.jdbc;

import io.twinbase.core.schema.Table;
import java.util.List;
import java.util.stream.IntStream;

/** Decides how many keys or rows go into one statement. */
record SqlStatementSizer(SqlStoreDialect dialect) {
  // Far below every store's limits on the length of a list and on the depth of an expression.
  private static final int KEYS_PER_STATEMENT = 500;

  private static final int ROWS_PER_UPDATE = 100;
  private static final int ROWS_PER_ARRAY = 2000;

  int keysPerStatement(Table table, List<String> by) {
    return fitting(
        by.size() == 1 && takesArrays(table, by) ? ROWS_PER_ARRAY : KEYS_PER_STATEMENT, by.size());
  }

  int rowsPerUpdate(Table table, List<String> columns) {
    return takesArrays(table, columns) ? ROWS_PER_ARRAY : fitting(ROWS_PER_UPDATE, columns.size());
  }

  private boolean takesArrays(Table table, List<String> columns) {
    return columns.stream().map(table::column).allMatch(dialect::takesArrayOf);
  }

  /**
   * Returns how many tuples of {@code width} parameters fit in one statement, up to {@code most}.
   */
  int fitting(int most, int width) {
    return Math.max(1, Math.min(most, dialect.maxParameters() / width));
  }

  static <T> List<List<T>> chunks(List<T> items, int size) {
    return IntStream.iterate(0, start -> start < items.size(), start -> start + size)
        .mapToObj(start -> items.subList(start, Math.min(items.size(), start + size)))
        .toList();
  }
}
