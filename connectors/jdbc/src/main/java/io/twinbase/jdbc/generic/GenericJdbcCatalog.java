package io.twinbase.jdbc.generic;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.schema.Column;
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
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Describes tables from a driver's {@link DatabaseMetaData}. */
final class GenericJdbcCatalog implements TableCatalog {
  private static final String ALL = "%";

  private final SqlConnection sql;
  private final JdbcDatabaseCapabilities capabilities;
  private final String home;

  private interface Listing {
    ResultSet of(
        DatabaseMetaData database, @Nullable String catalog, @Nullable String schema, String table)
        throws SQLException;
  }

  GenericJdbcCatalog(SqlConnection sql, JdbcDatabaseCapabilities capabilities) {
    this.sql = sql;
    this.capabilities = capabilities;
    home = sql.withConnection(connection -> requireNonNullElse(connection.getSchema(), "").strip());
  }

  /**
   * Runs a metadata listing for a table. Some listings treat names as patterns, in which an
   * underscore matches any character, so this method filters out the rows of other tables.
   */
  private <T> List<T> list(
      String table, Listing listing, String prefix, SqlConnection.RowReader<T> reader) {
    QualifiedTableName name = QualifiedTableName.parse(table);
    String schema = name.schema() == null ? home : capabilities.flip(name.schema());
    String stored = capabilities.flip(name.table());
    return sql.withConnection(
        connection -> {
          List<T> found = new ArrayList<>();
          try (ResultSet rows =
              listing.of(
                  connection.getMetaData(),
                  connection.getCatalog(),
                  schema.isEmpty() ? null : schema,
                  stored)) {
            while (rows.next()) {
              boolean inSchema =
                  schema.isEmpty()
                      || schema.equals(String.valueOf(rows.getString(prefix + "_SCHEM")).strip());
              if (inSchema
                  && (table.equals(ALL) || stored.equals(rows.getString(prefix + "_NAME")))) {
                found.add(reader.read(rows));
              }
            }
          }
          return found;
        });
  }

  private String shown(ResultSet row, String prefix) throws SQLException {
    return QualifiedTableName.shown(
        capabilities.flip(home),
        capabilities.flip(home.isEmpty() ? "" : row.getString(prefix + "_SCHEM").strip()),
        capabilities.flip(row.getString(prefix + "_NAME")));
  }

  private List<String> tables(String pattern) {
    return list(
        pattern,
        (database, catalog, schema, table) ->
            database.getTables(catalog, schema, table, new String[] {"TABLE", "BASE TABLE"}),
        "TABLE",
        row -> shown(row, "TABLE"));
  }

  @Override
  public List<String> names() {
    return tables(ALL).stream()
        .filter(name -> !name.startsWith(JdbcStore.PREFIX))
        .sorted()
        .toList();
  }

  @Override
  public Optional<Table> describe(String table) {
    return tables(table).stream()
        .filter(unused -> !table.equals(ALL))
        .findFirst()
        .map(
            name ->
                IndexColumnWithKind.table(
                    name,
                    list(
                        table,
                        (database, catalog, schema, stored) ->
                            database.getColumns(catalog, schema, stored, ALL),
                        "TABLE",
                        this::column),
                    indexParts(table),
                    foreignKeys(table, DatabaseMetaData::getImportedKeys, "FKTABLE")));
  }

  private Column column(ResultSet row) throws SQLException {
    int kind = row.getInt("DATA_TYPE");
    // Drivers for JDBC 4.0 and before lack the last columns.
    int listed = row.getMetaData().getColumnCount();
    return new Column(
        capabilities.flip(row.getString("COLUMN_NAME")),
        JdbcTypeMapper.of(
            kind,
            row.getString("TYPE_NAME"),
            row.getInt("COLUMN_SIZE"),
            row.getInt("DECIMAL_DIGITS")),
        JdbcTypeMapper.declared(kind),
        row.getInt("NULLABLE") != DatabaseMetaData.columnNoNulls,
        listed >= 24 && "YES".equals(row.getString(24)),
        listed >= 23 && "YES".equals(row.getString(23)));
  }

  private List<IndexColumnWithKind> indexParts(String table) {
    Stream<IndexColumnWithKind> key =
        list(
                table,
                DatabaseMetaData::getPrimaryKeys,
                "TABLE",
                row ->
                    Map.entry(
                        row.getInt("KEY_SEQ"), capabilities.flip(row.getString("COLUMN_NAME"))))
            .stream()
            .sorted(Map.Entry.comparingByKey())
            .map(
                part ->
                    new IndexColumnWithKind(
                        new CatalogIndexColumn("", part.getValue()),
                        IndexColumnWithKind.Kind.PRIMARY));
    List<IndexColumnWithKind> others =
        list(
            table,
            (database, catalog, schema, stored) ->
                database.getIndexInfo(catalog, schema, stored, false, true),
            "TABLE",
            row ->
                new IndexColumnWithKind(
                    new CatalogIndexColumn(
                        "index " + row.getString("INDEX_NAME"),
                        capabilities.flip(requireNonNullElse(row.getString("COLUMN_NAME"), ""))),
                    row.getBoolean("NON_UNIQUE")
                        ? IndexColumnWithKind.Kind.PLAIN
                        : IndexColumnWithKind.Kind.UNIQUE));
    return Stream.concat(key, others.stream()).toList();
  }

  @Override
  public List<String> requiredColumns(String table) {
    List<Map.Entry<String, Boolean>> hasDefault =
        list(
            table,
            (database, catalog, schema, stored) ->
                database.getColumns(catalog, schema, stored, ALL),
            "TABLE",
            row ->
                Map.entry(
                    capabilities.flip(row.getString("COLUMN_NAME")),
                    row.getString("COLUMN_DEF") != null));
    return TableCatalog.super.requiredColumns(table).stream()
        .filter(column -> !hasDefault.contains(Map.entry(column, true)))
        .toList();
  }

  @Override
  public List<Index> indexes(String table) {
    return describe(table)
        .map(found -> IndexColumnWithKind.gather(found, indexParts(table)))
        .orElse(List.of());
  }

  @Override
  public List<ForeignKey> referencesTo(String table) {
    return foreignKeys(table, DatabaseMetaData::getExportedKeys, "PKTABLE");
  }

  private List<ForeignKey> foreignKeys(String table, Listing listing, String end) {
    return ForeignKeyColumn.gather(
        list(
            table,
            listing,
            end,
            row ->
                new ForeignKeyColumn(
                    row.getString("FK_NAME") + " to " + shown(row, "PKTABLE"),
                    shown(row, "FKTABLE"),
                    capabilities.flip(row.getString("FKCOLUMN_NAME")),
                    shown(row, "PKTABLE"),
                    capabilities.flip(row.getString("PKCOLUMN_NAME")),
                    action(row.getInt("DELETE_RULE")),
                    action(row.getInt("UPDATE_RULE")))));
  }

  private static String action(int rule) {
    return switch (rule) {
      case DatabaseMetaData.importedKeyCascade -> "CASCADE";
      case DatabaseMetaData.importedKeySetNull -> "SET NULL";
      case DatabaseMetaData.importedKeySetDefault -> "SET DEFAULT";
      default -> "NO ACTION";
    };
  }
}
