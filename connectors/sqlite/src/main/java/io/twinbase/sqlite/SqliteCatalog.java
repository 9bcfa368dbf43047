package io.twinbase.sqlite;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Index;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.jdbc.CatalogIndexColumn;
import io.twinbase.jdbc.ForeignKeyColumn;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.SqlConnection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Describes tables from SQLite's pragmas. */
final class SqliteCatalog implements TableCatalog {
  private static final Pattern SCALE = Pattern.compile(",\\s*(\\d{1,2})\\s*\\)");
  // A foreign key may spell its parent in another case, and may leave the parent's columns out.
  private static final String FOREIGN_KEYS =
      """
      SELECT f.id, child.name, f."from", parent.name, target.name, f.on_delete, f.on_update
      FROM sqlite_schema child, pragma_foreign_key_list(child.name) f
      JOIN sqlite_schema parent ON parent.type = 'table' AND parent.name = f."table" COLLATE NOCASE
      JOIN pragma_table_info(parent.name) target
        ON iif(f."to" IS NULL, target.pk = f.seq + 1, target.name = f."to" COLLATE NOCASE)
      WHERE child.type = 'table' AND %s.name = ?
      ORDER BY child.name, f.id, f.seq\
      """;

  private final SqlConnection sql;

  SqliteCatalog(SqlConnection sql) {
    this.sql = sql;
  }

  @Override
  public List<String> names() {
    return sql
        .strings(
            "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' ORDER BY"
                + " name")
        .stream()
        .filter(name -> !name.startsWith("sqlite_") && !name.startsWith(JdbcStore.PREFIX))
        .toList();
  }

  @Override
  public Map<String, String> otherRelations() {
    return sql
        .query(
            "SELECT name, iif(type = 'view', 'a view', 'a virtual table') FROM pragma_table_list"
                + " WHERE schema = 'main' AND type IN ('view', 'virtual')",
            row -> Map.entry(row.getString(1), row.getString(2)))
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  @Override
  public Optional<Table> describe(String table) {
    if (sql.number("SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name = ?", table)
        == 0) {
      return Optional.empty();
    }
    // In a STRICT table, the type ANY converts no value, like a column without a type in other
    // tables.
    boolean strict =
        sql.number("SELECT strict FROM pragma_table_list(?) WHERE schema = 'main'", table) > 0;
    // A key that has no index of its own is the rowid.
    List<Column> columns =
        sql.query(
            "SELECT name, type, \"notnull\", pk, hidden, dflt_value IS NOT NULL OR (pk = 1 AND NOT"
                + " EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk')) FROM"
                + " pragma_table_xinfo(?1) ORDER BY cid",
            List.of(table),
            row ->
                new Column(
                    row.getString(1),
                    typeOf(row.getString(2), row.getInt(4) > 0),
                    strict && row.getString(2).equalsIgnoreCase("ANY") ? "" : row.getString(2),
                    !row.getBoolean(3),
                    row.getInt(5) > 0,
                    row.getBoolean(6)));
    List<String> key =
        sql.strings("SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk", table);
    List<List<String>> unique =
        sql
            .strings(
                "SELECT name FROM pragma_index_list(?) WHERE \"unique\" AND NOT partial AND origin"
                    + " <> 'pk' ORDER BY name",
                table)
            .stream()
            .map(
                index ->
                    sql.strings(
                        "SELECT coalesce(name, '') FROM pragma_index_info(?) ORDER BY seqno",
                        index))
            .filter(indexed -> !indexed.contains(""))
            .toList();
    return Optional.of(new Table(table, columns, key, unique, foreignKeys("child", table)));
  }

  @Override
  public List<Index> indexes(String table) {
    return describe(table)
        .map(
            found ->
                CatalogIndexColumn.gather(
                    found,
                    sql.query(
                        "SELECT l.name, coalesce(i.name, '') FROM pragma_index_list(?) l,"
                            + " pragma_index_info(l.name) i ORDER BY l.name, i.seqno",
                        List.of(table),
                        CatalogIndexColumn::read)))
        .orElse(List.of());
  }

  /** Finds JSON checks in the table's {@code CREATE} statement, because no pragma lists checks. */
  @Override
  public List<String> jsonTextColumns(String table) {
    String definition =
        String.join(
            "",
            sql.strings("SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ?", table));
    return describe(table).stream()
        .flatMap(found -> found.columns().stream())
        .filter(column -> column.type() instanceof ColumnType.Characters)
        .map(Column::name)
        .filter(name -> checksJson(definition, name))
        .toList();
  }

  private static boolean checksJson(String definition, String column) {
    String quotedOrNot = "[\"`\\[]?" + Pattern.quote(column) + "[\"`\\]]?";
    // Matches a check that allows only JSON or NULL, with no other alternative. Django's JSONField
    // has such a check.
    String check =
        String.format(
            "(?i)\\bCHECK\\s*\\([\\s(]*(%1$s\\s+IS\\s+NULL\\s+OR\\s+)?JSON_VALID\\s*\\(\\s*%1$s\\s*\\)"
                + "(\\s*OR\\s+%1$s\\s+IS\\s+NULL)?\\s*\\)[\\s)]*+(?!OR\\b)",
            quotedOrNot);
    return Pattern.compile(check).matcher(definition).find();
  }

  @Override
  public List<ForeignKey> referencesTo(String table) {
    return foreignKeys("parent", table);
  }

  private List<ForeignKey> foreignKeys(String end, String table) {
    return ForeignKeyColumn.gather(
        sql.query(FOREIGN_KEYS.replace("%s", end), List.of(table), ForeignKeyColumn::read));
  }

  /** Follows SQLite's rules of affinity, then the names that applications use by convention. */
  private static ColumnType typeOf(String declared, boolean inKey) {
    String name = declared.toUpperCase(Locale.ROOT);
    if (name.contains("INT")) {
      return ColumnType.Whole.signed(64);
    } else if (name.startsWith("JSON") && !inKey) {
      return new ColumnType.JsonTree();
    } else if (name.contains("CHAR") || name.contains("CLOB") || name.contains("TEXT")) {
      return new ColumnType.Characters(ColumnType.UNLIMITED);
    } else if (name.contains("BLOB")) {
      return new ColumnType.Binary(ColumnType.UNLIMITED);
    } else if (name.contains("REAL") || name.contains("FLOA") || name.contains("DOUB")) {
      return new ColumnType.Floating(false);
    } else if (name.startsWith("BOOL")) {
      return new ColumnType.Truth();
    } else if (name.startsWith("DEC") || name.startsWith("NUM")) {
      Matcher scale = SCALE.matcher(name);
      return new ColumnType.Exact(
          ColumnType.UNLIMITED, scale.find() ? Integer.parseInt(scale.group(1)) : 0);
    } else if (inKey) {
      // The same time can be written in many ways, and a key must be looked up in its stored form.
      return new ColumnType.Untyped();
    } else if (name.startsWith("DATETIME") || name.startsWith("TIMESTAMP")) {
      return new ColumnType.Timestamp(9);
    }
    return name.equals("DATE") ? new ColumnType.Date() : new ColumnType.Untyped();
  }
}
