package io.twinbase.mysql;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Index;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.jdbc.CatalogIndexColumn;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.SqlConnection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Describes tables from {@code information_schema}. */
final class MysqlCatalog implements TableCatalog {
  // On some servers, information_schema compares names without regard to case, although table names
  // are case-sensitive.
  private static final String OF_TABLE = " WHERE table_schema = DATABASE() AND table_name = ?";

  private static final Map<String, Integer> INTEGER_BITS =
      Map.of("tinyint", 8, "smallint", 16, "mediumint", 24, "int", 32, "bigint", 64);

  private final SqlConnection sql;
  private final MysqlForeignKeyReader foreignKeyReader;

  MysqlCatalog(SqlConnection sql) {
    this.sql = sql;
    foreignKeyReader = new MysqlForeignKeyReader(sql);
  }

  @Override
  public List<String> names() {
    return sql
        .strings(
            "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND"
                + " table_type = 'BASE TABLE'")
        .stream()
        .filter(name -> !name.startsWith(JdbcStore.PREFIX))
        .sorted()
        .toList();
  }

  @Override
  public Optional<Table> describe(String table) {
    return storedName(table).map(this::read);
  }

  /**
   * Returns a table's name as it is stored. Under {@code lower_case_table_names}, the given name
   * may be in any case.
   */
  private Optional<String> storedName(String table) {
    List<String> alike =
        sql.strings(
            "SELECT table_name FROM information_schema.tables"
                + OF_TABLE
                + " AND table_type = 'BASE TABLE'",
            table);
    return alike.contains(table)
        ? Optional.of(table)
        : alike.stream()
            .filter(name -> TableNameCaseSensitivity.of(sql).isSame(name, table))
            .findFirst();
  }

  private Table read(String table) {
    List<String> checks = jsonChecks(table);
    List<Column> columns =
        sql.query(
            "SELECT column_name, data_type, column_type, character_set_name,"
                + " character_maximum_length, numeric_precision, numeric_scale, datetime_precision,"
                + " is_nullable, extra FROM information_schema.columns"
                + OF_TABLE
                + " ORDER BY ordinal_position",
            List.of(table),
            row -> column(row, checks));
    Map<String, List<String>> indexes = new TreeMap<>();
    sql.query(
            "SELECT index_name, coalesce(column_name, '') FROM information_schema.statistics"
                + OF_TABLE
                + " AND non_unique = 0 ORDER BY seq_in_index",
            List.of(table),
            row -> Map.entry(row.getString(1), row.getString(2)))
        .forEach(
            part ->
                indexes
                    .computeIfAbsent(part.getKey(), name -> new ArrayList<>())
                    .add(part.getValue()));
    List<String> key = requireNonNullElse(indexes.remove("PRIMARY"), List.of());
    return new Table(
        table, columns, key, List.copyOf(indexes.values()), foreignKeyReader.from(table));
  }

  @Override
  public Map<String, String> otherRelations() {
    return sql
        .query(
            """
            SELECT table_name, IF(table_type = 'VIEW', 'a view', 'a system-versioned table')
            FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type IN ('VIEW', 'SYSTEM VERSIONED')\
            """,
            row -> Map.entry(row.getString(1), row.getString(2)))
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** Leaves out ENUM columns, because an ENUM without a default takes its first value. */
  @Override
  public List<String> requiredColumns(String table) {
    return sql.strings(
        "SELECT column_name FROM information_schema.columns"
            + OF_TABLE
            + " AND is_nullable = 'NO' AND column_default IS NULL AND data_type <> 'enum'"
            + " AND extra NOT LIKE '%auto_increment%' AND extra NOT LIKE '%GENERATED%'"
            + " ORDER BY ordinal_position",
        table);
  }

  @Override
  public List<Index> indexes(String table) {
    return describe(table)
        .map(
            found ->
                CatalogIndexColumn.gather(
                    found,
                    sql.query(
                        "SELECT index_name, coalesce(column_name, '') FROM"
                            + " information_schema.statistics"
                            + OF_TABLE
                            + " AND index_type IN ('BTREE', 'HASH') ORDER BY index_name,"
                            + " seq_in_index",
                        List.of(table),
                        CatalogIndexColumn::read)))
        .orElse(List.of());
  }

  /**
   * The views, functions and tables with triggers, through which a statement can change a table
   * that it does not name.
   */
  List<String> indirectWriteSources() {
    return sql.strings(
        """
        SELECT table_name FROM information_schema.views WHERE table_schema = DATABASE()
        UNION SELECT routine_name FROM information_schema.routines WHERE routine_schema = DATABASE()
        UNION SELECT event_object_table FROM information_schema.triggers WHERE event_object_schema = DATABASE()\
        """);
  }

  @Override
  public List<ForeignKey> referencesTo(String table) {
    return foreignKeyReader.to(table);
  }

  /**
   * Returns a MariaDB table's check clauses, because MariaDB's JSON is text with a {@code
   * json_valid} check.
   */
  private List<String> jsonChecks(String table) {
    return MysqlStore.isMariaDb(sql)
        ? sql.strings(
            "SELECT check_clause FROM information_schema.check_constraints WHERE constraint_schema"
                + " = DATABASE() AND table_name = ?",
            table)
        : List.of();
  }

  private static Column column(ResultSet row, List<String> checks) throws SQLException {
    String name = row.getString(1);
    String charset = row.getString(4);
    boolean json = checks.contains("json_valid(`" + name.replace("`", "``") + "`)");
    return new Column(
        name,
        json ? new ColumnType.JsonTree() : typeOf(row),
        row.getString(3) + (charset == null ? "" : " " + charset),
        row.getString(9).equals("YES"),
        row.getString(10).matches(".*(VIRTUAL|STORED) GENERATED.*"),
        row.getString(10).contains("auto_increment"));
  }

  private static ColumnType typeOf(ResultSet row) throws SQLException {
    String type = row.getString(2);
    int length = (int) Math.min(row.getLong(5), ColumnType.UNLIMITED);
    Integer bits = INTEGER_BITS.get(type);
    if (bits != null) {
      return row.getString(3).contains("unsigned")
          ? ColumnType.Whole.unsigned(bits)
          : ColumnType.Whole.signed(bits);
    }
    return switch (type) {
      case "bit" ->
          row.getInt(6) == 1 ? new ColumnType.Truth() : ColumnType.Whole.unsigned(row.getInt(6));
      case "year" -> ColumnType.Whole.unsigned(16);
      case "decimal" -> new ColumnType.Exact(row.getInt(6), row.getInt(7));
      case "float", "double" -> new ColumnType.Floating(type.equals("float"));
      case "date" -> new ColumnType.Date();
      case "datetime", "timestamp" -> new ColumnType.Timestamp(row.getInt(8));
      case "json" -> new ColumnType.JsonTree();
      case "char", "varchar", "tinytext", "text", "mediumtext", "longtext" ->
          new ColumnType.Characters(length);
      case "enum", "set", "time", "inet4", "inet6" ->
          new ColumnType.Characters(ColumnType.UNLIMITED);
      case "uuid" -> new ColumnType.Characters(36);
      case "binary", "varbinary", "tinyblob", "blob", "mediumblob" -> new ColumnType.Binary(length);
      case "geometry",
          "point",
          "linestring",
          "polygon",
          "multipoint",
          "multilinestring",
          "multipolygon",
          "geomcollection",
          "geometrycollection" ->
          new ColumnType.Geometry();
      // Any other type, such as a vector, is read in the server's binary form, which the server
      // accepts back unchanged.
      default -> new ColumnType.Binary(ColumnType.UNLIMITED);
    };
  }
}
