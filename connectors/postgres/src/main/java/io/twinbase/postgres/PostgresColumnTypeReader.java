package io.twinbase.postgres;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.jdbc.SqlConnection;
import java.util.List;

/** Reads a table's columns, resolving domains and arrays to their underlying types. */
final class PostgresColumnTypeReader {
  private static final String COLUMNS =
      """
      WITH RECURSIVE layers (attrelid, attnum, type, modifier, is_array, depth) AS (
        SELECT attrelid, attnum, atttypid, atttypmod, false, 0 FROM pg_attribute
        WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT attrelid, attnum, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
          CASE typtype WHEN 'd' THEN typtypmod ELSE modifier END, is_array OR typtype <> 'd', depth + 1
        FROM layers JOIN pg_type t ON t.oid = type
        WHERE typtype = 'd' OR (NOT is_array AND typinput = 'array_in'::regproc AND typdelim = ','))
      SELECT DISTINCT ON (attnum) attname,
        CASE typnamespace WHEN 'pg_catalog'::regnamespace THEN typname::text ELSE format('%s.%s', typnamespace::regnamespace, typname) END,
        modifier, is_array, NOT attnotnull, attgenerated <> '', scale(0::money::numeric),
        typtype = 'c' OR (typname = 'interval' AND modifier >= 0), format_type(atttypid, atttypmod),
        attidentity <> '' OR (atthasdef AND attgenerated = '')
      FROM layers JOIN pg_attribute USING (attrelid, attnum) JOIN pg_type t ON t.oid = type
      ORDER BY attnum, depth DESC\
      """;

  // A type modifier includes the four bytes of a value's header.
  private static final int HEADER = 4;

  private PostgresColumnTypeReader() {}

  static List<Column> of(SqlConnection sql, String table, List<String> key) {
    return sql.query(
        COLUMNS,
        List.of(table),
        row -> {
          String name = row.getString(1);
          String declared = row.getString(2);
          boolean array = row.getBoolean(4);
          // In a key or an array, money cannot be cast to a number and back.
          ColumnType type =
              declared.equals("money") && !array && !key.contains(name)
                  ? new ColumnType.Exact(19, row.getInt(7))
                  : typeOf(declared, row.getInt(3));
          return new Column(
              name,
              array ? new ColumnType.ArrayOf(type) : type,
              row.getBoolean(8)
                  ? PostgresLossyValueChecker.VERBATIM + row.getString(9)
                  : declared + digits(declared, row.getInt(3)) + (array ? "[]" : ""),
              row.getBoolean(5),
              row.getBoolean(6),
              row.getBoolean(10));
        });
  }

  private static String digits(String name, int modifier) {
    return name.matches("time|timetz") ? "(" + (modifier < 0 ? 6 : modifier) + ")" : "";
  }

  private static ColumnType typeOf(String name, int modifier) {
    return switch (name) {
      case "int2" -> ColumnType.Whole.signed(16);
      case "int4" -> ColumnType.Whole.signed(32);
      case "int8" -> ColumnType.Whole.signed(64);
      case "oid" -> ColumnType.Whole.unsigned(32);
      case "numeric" ->
          modifier < 0 ? new ColumnType.Exact(ColumnType.UNLIMITED, 0) : numeric(modifier - HEADER);
      case "float4", "float8" -> new ColumnType.Floating(name.equals("float4"));
      case "bool" -> new ColumnType.Truth();
      case "bytea" -> new ColumnType.Binary(ColumnType.UNLIMITED);
      case "date" -> new ColumnType.Date();
      case "timestamp", "timestamptz" -> new ColumnType.Timestamp(modifier < 0 ? 6 : modifier);
      case "json", "jsonb" -> new ColumnType.JsonTree();
      case "varchar", "bpchar" ->
          new ColumnType.Characters(modifier < 0 ? ColumnType.UNLIMITED : modifier - HEADER);
      case "uuid" -> new ColumnType.Characters(36);
      // A byte above ASCII prints as a backslash and three digits.
      case "char" -> new ColumnType.Characters(4);
      case "name" -> new ColumnType.Characters(63);
      // Any other type is handled as text, because every type, even an extension's, parses the text
      // that it prints.
      default -> new ColumnType.Characters(ColumnType.UNLIMITED);
    };
  }

  /**
   * Unpacks the modifier of a {@code numeric}. The precision is in the high 16 bits, and the signed
   * scale is in the low 11.
   */
  private static ColumnType numeric(int packed) {
    return new ColumnType.Exact(packed >> 16, ((packed & 0x7ff) ^ 1024) - 1024);
  }
}
