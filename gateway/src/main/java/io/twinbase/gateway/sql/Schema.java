package io.twinbase.gateway.sql;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Suppliers;
import io.twinbase.gateway.text.SqlText;
import io.twinbase.gateway.value.Collation;
import io.twinbase.jdbc.JdbcStore;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;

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
  private final Supplier<List<Program>> programs = Suppliers.memoize(this::findPrograms);

  /**
   * A view, a routine or a trigger.
   *
   * @param table that of a trigger, and else empty
   * @param names all that its text has
   */
  public record Program(String kind, String name, String table, Set<String> names) {}

  public Schema(Front front) {
    this(front, new Collations(front));
  }

  private Schema(Front front, Collations collations) {
    this.front = front;
    this.collations = collations;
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

  public List<Program> programs() {
    return programs.get();
  }

  private List<Program> findPrograms() {
    return front
        .ask(
            sql ->
                sql.query(
                    """
                    SELECT 'view', table_name, '', view_definition FROM information_schema.views WHERE table_schema = DATABASE()
                    UNION ALL SELECT LOWER(routine_type), routine_name, '', routine_definition FROM information_schema.routines WHERE routine_schema = DATABASE()
                    UNION ALL SELECT 'trigger', trigger_name, event_object_table, action_statement FROM information_schema.triggers WHERE event_object_schema = DATABASE()\
                    """,
                    row ->
                        new Program(
                            row.getString(1),
                            row.getString(2),
                            row.getString(3),
                            new SqlText(requireNonNullElse(row.getString(4), ""))
                                .names()
                                .collect(Collectors.toSet()))))
        .stream()
        .filter(program -> !program.name().startsWith(JdbcStore.PREFIX))
        .toList();
  }

  /** Those that name one of some tables, or another that does. */
  public Set<Program> dependingOn(Collection<String> names) {
    Set<String> sought = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    Set<Program> found = new LinkedHashSet<>();
    for (Collection<String> more = names;
        sought.addAll(more);
        more = found.stream().map(Program::name).toList()) {
      programs().stream()
          .filter(program -> program.names().stream().anyMatch(sought::contains))
          .forEach(found::add);
    }
    return found;
  }
}
