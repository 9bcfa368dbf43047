package io.twinbase.sqlserver;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Index;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.jdbc.CatalogIndexColumn;
import io.twinbase.jdbc.ForeignKeyColumn;
import io.twinbase.jdbc.IndexColumnWithKind;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.QualifiedTableName;
import io.twinbase.jdbc.SqlConnection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Describes tables from the catalog views.
 *
 * @see <a
 *     href="https://learn.microsoft.com/sql/relational-databases/system-catalog-views/object-catalog-views-transact-sql">The
 *     views</a>
 */
final class SqlServerCatalog implements TableCatalog {
  private static final String TABLES =
      "SELECT SCHEMA_NAME(), SCHEMA_NAME(schema_id), name, object_id FROM sys.tables WHERE"
          + " is_ms_shipped = 0";
  // A CLR type has no system type, so the user type is the fallback.
  private static final String COLUMNS =
"""
SELECT c.name, coalesce(TYPE_NAME(c.system_type_id), TYPE_NAME(c.user_type_id)), c.max_length, c.precision, c.scale,
  c.is_nullable, c.is_identity, c.is_computed, c.generated_always_type, c.collation_name,
  CAST(COLLATIONPROPERTY(c.collation_name, 'CodePage') AS int), c.default_object_id, OBJECT_DEFINITION(c.default_object_id),
  (SELECT count(*) FROM sys.check_constraints k
   WHERE k.parent_object_id = c.object_id AND k.parent_column_id = c.column_id AND lower(k.definition) LIKE '%isjson%')
FROM sys.columns c WHERE c.object_id = ? ORDER BY c.column_id\
""";
  private static final String INDEXES =
"""
SELECT i.name, COL_NAME(x.object_id, x.column_id), i.is_primary_key, i.is_unique, i.has_filter, i.filter_definition
FROM sys.indexes i JOIN sys.index_columns x ON x.object_id = i.object_id AND x.index_id = i.index_id
WHERE i.object_id = ? AND x.key_ordinal > 0 AND i.is_disabled = 0 AND i.is_hypothetical = 0
ORDER BY i.index_id, x.key_ordinal\
""";
  private static final String FOREIGN_KEYS =
"""
SELECT f.name, SCHEMA_NAME(),
  OBJECT_SCHEMA_NAME(k.parent_object_id), OBJECT_NAME(k.parent_object_id), COL_NAME(k.parent_object_id, k.parent_column_id),
  OBJECT_SCHEMA_NAME(k.referenced_object_id), OBJECT_NAME(k.referenced_object_id),
  COL_NAME(k.referenced_object_id, k.referenced_column_id), f.delete_referential_action_desc, f.update_referential_action_desc
FROM sys.foreign_keys f JOIN sys.foreign_key_columns k ON k.constraint_object_id = f.object_id
WHERE f.is_disabled = 0 AND k.%s = ? ORDER BY f.name, k.constraint_column_id\
""";
  private static final String FILTER_POLICIES =
"""
SELECT p.name FROM sys.security_policies p JOIN sys.security_predicates f ON f.object_id = p.object_id
WHERE p.is_enabled = 1 AND f.predicate_type_desc = 'FILTER' AND f.target_object_id = ?\
""";
  private static final Pattern SEQUENCE =
      Pattern.compile("\\(+NEXT VALUE FOR (.+?)\\)+", Pattern.CASE_INSENSITIVE);
  private static final Pattern ONLY_NULLS_LEFT_OUT =
      Pattern.compile("\\(?(\\[([^]]|]])+] IS NOT NULL( AND )?)+\\)?");

  private final SqlConnection sql;

  private record LocatedTable(String name, String table, long id) {}

  SqlServerCatalog(SqlConnection sql) {
    this.sql = sql;
  }

  /**
   * Reads a table's name from a result row. Column {@code home} holds the session's default schema,
   * column {@code schema} holds the table's schema, and the next column holds the table.
   */
  static String nameAt(ResultSet row, int home, int schema) throws SQLException {
    return QualifiedTableName.shown(
        row.getString(home), row.getString(schema), row.getString(schema + 1));
  }

  private static LocatedTable located(ResultSet row) throws SQLException {
    return new LocatedTable(nameAt(row, 1, 2), row.getString(3), row.getLong(4));
  }

  @Override
  public List<String> names() {
    return sql.query(TABLES, SqlServerCatalog::located).stream()
        .filter(table -> !table.table().startsWith(JdbcStore.PREFIX))
        .map(LocatedTable::name)
        .sorted()
        .toList();
  }

  @Override
  public Map<String, String> otherRelations() {
    return sql
        .query(
            "SELECT SCHEMA_NAME(), SCHEMA_NAME(schema_id), name FROM sys.views WHERE is_ms_shipped"
                + " = 0",
            row -> nameAt(row, 1, 2))
        .stream()
        .collect(Collectors.toMap(name -> name, name -> "a view"));
  }

  /**
   * Finds a table by its exact name. The server compares names by the database's collation, but a
   * mapping must use the stored spelling.
   */
  private Optional<LocatedTable> locate(String table) {
    QualifiedTableName name = QualifiedTableName.parse(table);
    return sql
        .query(
            TABLES
                + " AND name = ? AND SCHEMA_NAME(schema_id) = "
                + (name.schema() == null ? "SCHEMA_NAME()" : "?"),
            Stream.of(name.table(), name.schema()).filter(Objects::nonNull).toList(),
            SqlServerCatalog::located)
        .stream()
        .filter(found -> found.table().equals(name.table()))
        .findFirst();
  }

  /**
   * The enabled security policies that filter a table's rows.
   *
   * @see <a
   *     href="https://learn.microsoft.com/sql/relational-databases/system-catalog-views/sys-security-predicates-transact-sql">sys.security_predicates</a>
   */
  List<String> filterPolicies(String table) {
    return locate(table)
        .map(found -> sql.query(FILTER_POLICIES, List.of(found.id()), row -> row.getString(1)))
        .orElse(List.of());
  }

  @Override
  public Optional<Table> describe(String table) {
    return locate(table)
        .map(
            found ->
                IndexColumnWithKind.table(
                    found.name(),
                    sql.query(COLUMNS, List.of(found.id()), SqlServerCatalog::column),
                    indexParts(found),
                    foreignKeys("parent_object_id", found)));
  }

  private static Column column(ResultSet row) throws SQLException {
    String type = row.getString(2);
    Matcher sequence = SEQUENCE.matcher(requireNonNullElse(row.getString(13), ""));
    SqlServerDeclaredType declared =
        new SqlServerDeclaredType(
            type,
            requireNonNullElse(row.getString(10), ""),
            List.of("char", "varchar", "text").contains(type) ? row.getInt(11) : 0,
            row.getBoolean(7)
                ? SqlServerDeclaredType.IDENTITY
                : sequence.matches() ? sequence.group(1) : "");
    return new Column(
        row.getString(1),
        row.getInt(14) > 0
            ? new ColumnType.JsonTree()
            : SqlServerTypeMapper.of(type, row.getInt(3), row.getInt(4), row.getInt(5)),
        declared.text(),
        row.getBoolean(6),
        // A sql_variant is read-only too, because writing it as text would lose its type.
        row.getBoolean(8)
            || row.getInt(9) != 0
            || declared.isRowVersion()
            || declared.is("sql_variant"),
        row.getBoolean(7) || row.getLong(12) != 0);
  }

  private List<IndexColumnWithKind> indexParts(LocatedTable table) {
    return sql.query(
        INDEXES,
        List.of(table.id()),
        row -> {
          boolean whole =
              !row.getBoolean(5)
                  || ONLY_NULLS_LEFT_OUT
                      .matcher(requireNonNullElse(row.getString(6), ""))
                      .matches();
          return new IndexColumnWithKind(
              CatalogIndexColumn.read(row),
              row.getBoolean(3)
                  ? IndexColumnWithKind.Kind.PRIMARY
                  : row.getBoolean(4) && whole
                      ? IndexColumnWithKind.Kind.UNIQUE
                      : IndexColumnWithKind.Kind.PLAIN);
        });
  }

  @Override
  public List<Index> indexes(String table) {
    return locate(table)
        .flatMap(
            found ->
                describe(table)
                    .map(described -> IndexColumnWithKind.gather(described, indexParts(found))))
        .orElse(List.of());
  }

  @Override
  public List<ForeignKey> referencesTo(String table) {
    return locate(table).map(found -> foreignKeys("referenced_object_id", found)).orElse(List.of());
  }

  private List<ForeignKey> foreignKeys(String end, LocatedTable table) {
    // Skip a foreign key if the user may not see its other table, whose name is then NULL.
    return ForeignKeyColumn.gather(
        sql
            .query(
                FOREIGN_KEYS.formatted(end),
                List.of(table.id()),
                row ->
                    row.getString(4) == null || row.getString(7) == null
                        ? Optional.<ForeignKeyColumn>empty()
                        : Optional.of(
                            new ForeignKeyColumn(
                                row.getString(1),
                                nameAt(row, 2, 3),
                                row.getString(5),
                                nameAt(row, 2, 6),
                                row.getString(8),
                                row.getString(9).replace('_', ' '),
                                row.getString(10).replace('_', ' '))))
            .stream()
            .flatMap(Optional::stream)
            .toList());
  }
}
