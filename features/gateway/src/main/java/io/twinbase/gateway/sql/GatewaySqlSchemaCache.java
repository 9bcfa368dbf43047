package io.twinbase.gateway.sql;

import com.google.common.base.Suppliers;
import io.twinbase.gateway.value.MySqlCollation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Caches the schema of the SQL store's database. Nothing in it expires, so its owner replaces the
 * whole cache periodically.
 */
public final class GatewaySqlSchemaCache {
  public final String database;
  private final SqlBackendPool backendPool;
  private final CollationCache collations;
  private final boolean ignoresCase;
  private final Map<String, Optional<GatewayTableDefinition>> tables = new ConcurrentHashMap<>();
  private final Supplier<StoredProgramDependencies> programs;

  public GatewaySqlSchemaCache(SqlBackendPool backendPool) {
    this(backendPool, new CollationCache(backendPool));
  }

  private GatewaySqlSchemaCache(SqlBackendPool backendPool, CollationCache collations) {
    this.backendPool = backendPool;
    this.collations = collations;
    programs = Suppliers.memoize(() -> new StoredProgramDependencies(backendPool));
    database = backendPool.withConnection(sql -> sql.strings("SELECT DATABASE()")).get(0);
    ignoresCase =
        backendPool.withConnection(sql -> sql.number("SELECT @@lower_case_table_names")) > 0;
  }

  public GatewaySqlSchemaCache renewed() {
    return new GatewaySqlSchemaCache(backendPool, collations);
  }

  /** Returns whether the server treats two names as the same table or database. */
  public boolean same(String one, String other) {
    return ignoresCase ? one.equalsIgnoreCase(other) : one.equals(other);
  }

  public MySqlCollation collation(String name) {
    return collations.named(name);
  }

  /** Returns a table's definition. Misses are not cached, because a statement can name anything. */
  public Optional<GatewayTableDefinition> table(String name) {
    Optional<GatewayTableDefinition> found = tables.computeIfAbsent(name, this::describe);
    tables.remove(name, Optional.<GatewayTableDefinition>empty());
    return found;
  }

  private Optional<GatewayTableDefinition> describe(String name) {
    return backendPool
        .withCatalog(catalog -> catalog.describe(name))
        .map(
            table -> {
              Map<String, String> named = new HashMap<>();
              backendPool
                  .withConnection(
                      sql ->
                          sql.query(
                              "SELECT column_name, collation_name FROM information_schema.columns"
                                  + " WHERE table_schema = DATABASE() AND table_name = ? AND"
                                  + " collation_name IS NOT NULL",
                              List.of(name),
                              row -> Map.entry(row.getString(1), row.getString(2))))
                  .forEach(column -> named.put(column.getKey(), column.getValue()));
              return new GatewayTableDefinition(
                  table,
                  backendPool.withCatalog(catalog -> catalog.referencesTo(name)),
                  column -> Optional.ofNullable(named.get(column)).map(collations::named));
            });
  }

  public StoredProgramDependencies programs() {
    return programs.get();
  }

  /** Returns whether the table has a unique index on a prefix of a column. */
  public boolean hasUniquePrefix(String table) {
    return !backendPool
        .withConnection(
            sql ->
                sql.query(
                    "SELECT 1 FROM information_schema.statistics WHERE table_schema = DATABASE()"
                        + " AND table_name = ? AND non_unique = 0 AND sub_part IS NOT NULL",
                    List.of(table),
                    row -> true))
        .isEmpty();
  }
}
