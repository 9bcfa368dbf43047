package io.twinbase.sqlserver;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.schema.Dataset;
import io.twinbase.jdbc.QualifiedTableName;
import io.twinbase.jdbc.SqlConnection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Detects altered tables by a digest of their definitions. The modification date is not enough,
 * because it also changes whenever an index is rebuilt.
 */
final class SqlServerSchemaChangeDetector {
  private static final int AT_A_TIME = 1000;

  private final SqlConnection sql;
  private final Map<String, Dated> known = new HashMap<>();

  /**
   * A table's object id and the digest of its definition. The id changes when the table is dropped
   * and created again.
   */
  record Structure(long id, int digest) {}

  private record Dated(String modified, Structure structure) {}

  private record Listed(String name, long id, String modified) {}

  SqlServerSchemaChangeDetector(SqlConnection sql) {
    this.sql = sql;
  }

  /** Returns the structure of each of the given tables that exists. */
  Map<String, Structure> of(List<Dataset> tables) {
    Set<String> wanted = tables.stream().map(Dataset::name).collect(Collectors.toSet());
    Map<String, Structure> structures = new HashMap<>();
    for (Listed table : list(wanted)) {
      if (wanted.contains(table.name())) {
        structures.put(
            table.name(),
            requireNonNull(
                    known.compute(
                        table.name(),
                        (name, last) ->
                            last != null
                                    && last.modified().equals(table.modified())
                                    && last.structure().id() == table.id()
                                ? last
                                : readStructure(table)))
                .structure());
      }
    }
    return structures;
  }

  /**
   * Looks up the tables by name, because a scan of all tables would wait for any transaction that
   * has created or altered a table.
   */
  private List<Listed> list(Set<String> tables) {
    List<String> names =
        tables.stream().map(table -> QualifiedTableName.parse(table).table()).distinct().toList();
    List<Listed> listed = new ArrayList<>();
    for (int start = 0; start < names.size(); start += AT_A_TIME) {
      List<String> some = names.subList(start, Math.min(names.size(), start + AT_A_TIME));
      listed.addAll(
          sql.query(
              "SELECT SCHEMA_NAME(), SCHEMA_NAME(schema_id), name, object_id, modify_date FROM"
                  + " sys.tables WHERE name IN (?"
                  + ", ?".repeat(some.size() - 1)
                  + ")",
              some,
              row ->
                  new Listed(
                      SqlServerCatalog.nameAt(row, 1, 2), row.getLong(4), row.getString(5))));
    }
    return listed;
  }

  private Dated readStructure(Listed table) {
    return new Dated(
        table.modified(),
        new Structure(
            table.id(), new SqlServerCatalog(sql).describe(table.name()).toString().hashCode()));
  }
}
