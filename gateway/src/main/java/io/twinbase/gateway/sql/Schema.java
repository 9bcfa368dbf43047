package io.twinbase.gateway.sql;

import com.google.common.base.Suppliers;
import io.twinbase.gateway.value.Collation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * What the gateway has learnt of the SQL store's database. It asks for each thing once, so it is
 * replaced now and then.
 */
public final class Schema {
  public final String database;
  private final Front front;
  private final Collations collations;
  private final boolean foldsCase;
  private final Map<String, Optional<SqlTable>> tables = new ConcurrentHashMap<>();
  private final Supplier<Programs> programs;

  public Schema(Front front) {
    this(front, new Collations(front));
  }

  private Schema(Front front, Collations collations) {
    this.front = front;
    this.collations = collations;
    programs = Suppliers.memoize(() -> new Programs(front));
    database = front.ask(sql -> sql.strings("SELECT DATABASE()")).get(0);
    foldsCase = front.ask(sql -> sql.number("SELECT @@lower_case_table_names")) > 0;
  }

  public Schema renewed() {
    return new Schema(front, collations);
  }

  /** Whether the server takes two names for the same table, or database. */
  public boolean same(String one, String other) {
    return foldsCase ? one.equalsIgnoreCase(other) : one.equals(other);
  }

  public Collation collation(String name) {
    return collations.named(name);
  }

  /** Only those that exist are remembered, as a statement can name anything. */
  public Optional<SqlTable> table(String name) {
    Optional<SqlTable> found = tables.computeIfAbsent(name, this::describe);
    tables.remove(name, Optional.<SqlTable>empty());
    return found;
  }

  private Optional<SqlTable> describe(String name) {
    return front
        .look(catalog -> catalog.describe(name))
        .map(
            table -> {
              Map<String, String> named = new HashMap<>();
              front
                  .ask(
                      sql ->
                          sql.query(
                              "SELECT column_name, collation_name FROM information_schema.columns"
                                  + " WHERE table_schema = DATABASE() AND table_name = ? AND"
                                  + " collation_name IS NOT NULL",
                              List.of(name),
                              row -> Map.entry(row.getString(1), row.getString(2))))
                  .forEach(column -> named.put(column.getKey(), column.getValue()));
              return new SqlTable(
                  table,
                  front.look(catalog -> catalog.referencesTo(name)),
                  column -> Optional.ofNullable(named.get(column)).map(collations::named));
            });
  }

  public Programs programs() {
    return programs.get();
  }

  /** Whether the table has a unique index on only the start of a column. */
  public boolean hasUniquePrefix(String table) {
    return !front
        .ask(
            sql ->
                sql.query(
                    "SELECT 1 FROM information_schema.statistics WHERE table_schema = DATABASE()"
                        + " AND table_name = ? AND non_unique = 0 AND sub_part IS NOT NULL",
                    List.of(table),
                    row -> true))
        .isEmpty();
  }
}
