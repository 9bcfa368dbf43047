package io.twinbase.sqlserver;

import io.twinbase.core.schema.Column;
import java.util.Arrays;

/**
 * The details of a SQL Server column's type that are kept in {@link Column#declared}.
 *
 * @param codePage the code page of a non-Unicode text column, or 0 for any other column
 * @param keyGenerator {@link #IDENTITY}, the quoted name of the sequence in the column's default,
 *     or empty
 */
record SqlServerDeclaredType(String type, String collation, int codePage, String keyGenerator) {
  static final String IDENTITY = "identity";

  static SqlServerDeclaredType of(Column column) {
    String[] parts = column.declared().split(" ", 4);
    return parts.length < 4
        ? new SqlServerDeclaredType("", "", 0, "")
        : new SqlServerDeclaredType(parts[0], parts[1], Integer.parseInt(parts[2]), parts[3]);
  }

  String text() {
    return type + " " + collation + " " + codePage + " " + keyGenerator;
  }

  boolean is(String... types) {
    return Arrays.asList(types).contains(type);
  }

  /**
   * Returns whether the type is {@code rowversion}, which the catalog still calls {@code
   * timestamp}.
   */
  boolean isRowVersion() {
    return is("timestamp");
  }
}
