package io.twinbase.sqlserver;

import io.twinbase.core.schema.Column;
import java.util.Arrays;

/**
 * What is kept of a column's type in {@link Column#declared}.
 *
 * @param codePage of text that is not Unicode; otherwise 0
 * @param keyGenerator {@link #IDENTITY}, the quoted name of the sequence behind its default, or
 *     empty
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

  /** The catalog still calls it by its old name. */
  boolean isRowVersion() {
    return is("timestamp");
  }
}
