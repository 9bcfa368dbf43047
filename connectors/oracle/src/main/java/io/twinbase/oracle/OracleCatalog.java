package io.twinbase.oracle;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Index;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.jdbc.CatalogIndexColumn;
import io.twinbase.jdbc.ForeignKeyColumn;
import io.twinbase.jdbc.IdentifierCaseConverter;
import io.twinbase.jdbc.IndexColumnWithKind;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.QualifiedTableName;
import io.twinbase.jdbc.SqlConnection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Describes tables from Oracle's data dictionary. The JDBC driver's metadata is not used, because
 * it omits foreign keys to unique columns.
 *
 * @see <a
 *     href="https://docs.oracle.com/en/database/oracle/oracle-database/19/refrn/static-data-dictionary-views.html">The
 *     views</a>
 */
final class OracleCatalog implements TableCatalog {
  static final String CURRENT_SCHEMA = "SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')";

  private static final String TABLES =
      "SELECT table_name FROM all_tables WHERE owner = ? AND nested = 'NO' AND secondary = 'N' AND"
          + " dropped = 'NO' AND temporary = 'N' AND coalesce(iot_type, 'IOT') = 'IOT'";
  // The column data_default is a LONG, which has to be read last.
  private static final String COLUMNS =
"""
SELECT column_name, data_type, char_length, data_length, data_precision, data_scale, nullable, virtual_column, identity_column, data_default
FROM all_tab_cols WHERE owner = ? AND table_name = ? AND hidden_column = 'NO' ORDER BY column_id\
""";
  // Constraints are read separately from indexes, because a constraint may use an index that is not
  // unique.
  private static final String CONSTRAINTS =
"""
SELECT k.constraint_name, c.column_name, k.constraint_type
FROM all_constraints k JOIN all_cons_columns c ON c.owner = k.owner AND c.constraint_name = k.constraint_name
WHERE k.owner = ? AND k.table_name = ? AND k.constraint_type IN ('P', 'U') AND k.status = 'ENABLED'
ORDER BY k.constraint_name, c.position\
""";
  private static final String INDEXES =
"""
SELECT 'index ' || i.index_name, c.column_name, i.uniqueness
FROM all_indexes i JOIN all_ind_columns c ON c.index_owner = i.owner AND c.index_name = i.index_name
WHERE i.table_owner = ? AND i.table_name = ? ORDER BY i.index_name, c.column_position\
""";
  private static final String FOREIGN_KEYS =
"""
SELECT k.constraint_name, c.owner, c.table_name, c.column_name, p.owner, p.table_name, p.column_name, k.delete_rule
FROM all_constraints k JOIN all_cons_columns c ON c.owner = k.owner AND c.constraint_name = k.constraint_name
JOIN all_cons_columns p ON p.owner = k.r_owner AND p.constraint_name = k.r_constraint_name AND p.position = c.position
WHERE k.constraint_type = 'R' AND k.status = 'ENABLED' AND %1$s.owner = ? AND %1$s.table_name = ?
ORDER BY k.constraint_name, c.position\
""";
  // Matches a default that takes a sequence's next value. An identity column's default has this
  // form too.
  private static final Pattern SEQUENCE =
      Pattern.compile(
          "(\"[^\"]+\"\\.\"[^\"]+\"|[\\w$#.]+)\\.\"?nextval\"?\\s*", Pattern.CASE_INSENSITIVE);

  private final SqlConnection sql;
  private @Nullable String home;

  OracleCatalog(SqlConnection sql) {
    this.sql = sql;
  }

  private String home() {
    if (home == null) {
      home = sql.strings("SELECT " + CURRENT_SCHEMA + " FROM dual").get(0);
    }
    return home;
  }

  /** Returns the table's owner and name as the data dictionary stores them. */
  List<String> locate(String table) {
    QualifiedTableName name = QualifiedTableName.parse(table);
    return List.of(
        name.schema() == null ? home() : IdentifierCaseConverter.stored(name.schema()),
        IdentifierCaseConverter.stored(name.table()));
  }

  /** The enabled policies of Virtual Private Database that filter what is selected from a table. */
  List<String> filterPolicies(String table) {
    List<String> at = locate(table);
    return sql.strings(
        "SELECT policy_name FROM all_policies WHERE object_owner = ? AND object_name = ? AND sel ="
            + " 'YES' AND enable = 'YES'",
        at.get(0),
        at.get(1));
  }

  String shown(String owner, String table) {
    return QualifiedTableName.shown(
        IdentifierCaseConverter.shown(home()),
        IdentifierCaseConverter.shown(owner),
        IdentifierCaseConverter.shown(table));
  }

  @Override
  public List<String> names() {
    return sql.strings(TABLES, home()).stream()
        .map(table -> shown(home(), table))
        .filter(name -> !name.startsWith(JdbcStore.PREFIX))
        .sorted()
        .toList();
  }

  @Override
  public Map<String, String> otherRelations() {
    return sql.strings("SELECT view_name FROM all_views WHERE owner = ?", home()).stream()
        .collect(Collectors.toMap(view -> shown(home(), view), view -> "a view"));
  }

  @Override
  public Optional<Table> describe(String table) {
    List<String> at = locate(table);
    if (sql.strings(TABLES + " AND table_name = ?", at.get(0), at.get(1)).isEmpty()) {
      return Optional.empty();
    }
    List<String> json =
        sql.strings(
            "SELECT column_name FROM all_json_columns WHERE owner = ? AND table_name = ?",
            at.get(0),
            at.get(1));
    return Optional.of(
        IndexColumnWithKind.table(
            shown(at.get(0), at.get(1)),
            sql.query(COLUMNS, at, row -> column(row, json)),
            indexParts(at),
            foreignKeys("c", at)));
  }

  private static Column column(ResultSet row, List<String> json) throws SQLException {
    String name = row.getString(1);
    String type = row.getString(2).replaceAll("\\(\\d+\\)", "");
    int length = row.getInt(type.equals("RAW") ? 4 : 3);
    Integer precision = row.getObject(5, Integer.class);
    Integer scale = row.getObject(6, Integer.class);
    boolean nullable = row.getString(7).equals("Y");
    // The dictionary reports an XML column as virtual, because its text is stored in a hidden
    // column.
    boolean virtual = row.getString(8).equals("YES") && !type.equals("XMLTYPE");
    boolean identity = row.getString(9).equals("YES");
    String byDefault = requireNonNullElse(row.getString(10), "NULL");
    Matcher sequence = SEQUENCE.matcher(byDefault);
    boolean counts = identity || sequence.matches();
    // A NUMBER without a scale is treated as an integer if a sequence fills it.
    ColumnType held =
        json.contains(name)
            ? new ColumnType.JsonTree()
            : OracleTypeMapper.of(
                type, length, precision, counts && scale == null ? Integer.valueOf(0) : scale);
    return new Column(
        IdentifierCaseConverter.flipCase(name),
        held,
        type + (sequence.matches() ? ":" + sequence.group(1) : ""),
        nullable,
        virtual,
        counts
            || (!virtual
                && !byDefault.strip().equalsIgnoreCase("NULL")
                && !(held instanceof ColumnType.Timestamp)));
  }

  private List<IndexColumnWithKind> indexParts(List<String> at) {
    return Stream.of(CONSTRAINTS, INDEXES)
        .flatMap(
            query ->
                sql
                    .query(
                        query,
                        at,
                        row ->
                            new IndexColumnWithKind(
                                new CatalogIndexColumn(
                                    row.getString(1),
                                    IdentifierCaseConverter.flipCase(row.getString(2))),
                                switch (row.getString(3)) {
                                  case "P" -> IndexColumnWithKind.Kind.PRIMARY;
                                  case "U", "UNIQUE" -> IndexColumnWithKind.Kind.UNIQUE;
                                  default -> IndexColumnWithKind.Kind.PLAIN;
                                }))
                    .stream())
        .toList();
  }

  @Override
  public List<String> requiredColumns(String table) {
    return sql
        .query(
            COLUMNS,
            locate(table),
            row -> {
              String name = IdentifierCaseConverter.flipCase(row.getString(1));
              boolean mayBeOmitted =
                  row.getString(7).equals("Y")
                      || row.getString(8).equals("YES")
                      || row.getString(9).equals("YES")
                      || !requireNonNullElse(row.getString(10), "NULL")
                          .strip()
                          .equalsIgnoreCase("NULL");
              return Map.entry(name, mayBeOmitted);
            })
        .stream()
        .filter(column -> !column.getValue())
        .map(Map.Entry::getKey)
        .toList();
  }

  @Override
  public List<Index> indexes(String table) {
    return describe(table)
        .map(found -> IndexColumnWithKind.gather(found, indexParts(locate(table))))
        .orElse(List.of());
  }

  @Override
  public List<ForeignKey> referencesTo(String table) {
    return foreignKeys("p", locate(table));
  }

  /**
   * Reads foreign keys. Their update action is always NO ACTION, because Oracle has no ON UPDATE
   * clause.
   */
  private List<ForeignKey> foreignKeys(String end, List<String> at) {
    return ForeignKeyColumn.gather(
        sql.query(
            FOREIGN_KEYS.formatted(end),
            at,
            row ->
                new ForeignKeyColumn(
                    row.getString(1),
                    shown(row.getString(2), row.getString(3)),
                    IdentifierCaseConverter.flipCase(row.getString(4)),
                    shown(row.getString(5), row.getString(6)),
                    IdentifierCaseConverter.flipCase(row.getString(7)),
                    row.getString(8),
                    "NO ACTION")));
  }
}
