package io.twinbase.gateway.sql;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.gateway.text.TokenizedStatement;
import io.twinbase.jdbc.JdbcStore;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Finds the views, routines, triggers, events and cascades through which a statement can reach a
 * table that it does not name.
 */
public final class StoredProgramDependencies {
  private final List<StoredProgram> all;
  private final Map<Set<String>, Set<String>> reachingNames = new ConcurrentHashMap<>();

  /**
   * A view, routine, trigger, event or cascade. {@code handle} is the name that a statement uses to
   * invoke it: the table for a trigger or a cascade, and otherwise its own name.
   */
  public record StoredProgram(
      String kind, String name, String handle, Predicate<Set<String>> usesAny) {
    /** Returns whether the program runs without being named by a statement. */
    public boolean isAutomatic() {
      return kind.equals("trigger") || kind.equals("event");
    }
  }

  StoredProgramDependencies(SqlBackendPool backendPool) {
    all =
        backendPool
            .withConnection(
                sql ->
                    sql.query(
                        """
                        SELECT 'view', table_name, table_name, view_definition FROM information_schema.views WHERE table_schema = DATABASE()
                        UNION ALL SELECT LOWER(routine_type), routine_name, routine_name, routine_definition FROM information_schema.routines WHERE routine_schema = DATABASE()
                        UNION ALL SELECT 'trigger', trigger_name, event_object_table, action_statement FROM information_schema.triggers WHERE event_object_schema = DATABASE()
                        UNION ALL SELECT 'event', event_name, event_name, event_definition FROM information_schema.events WHERE event_schema = DATABASE() AND status = 'ENABLED'
                        UNION ALL SELECT 'cascade', constraint_name, referenced_table_name, CONCAT('`', REPLACE(table_name, '`', '``'), '`') FROM information_schema.referential_constraints
                         WHERE constraint_schema = DATABASE() AND (delete_rule IN ('CASCADE', 'SET NULL') OR update_rule IN ('CASCADE', 'SET NULL'))\
                        """,
                        row ->
                            new StoredProgram(
                                row.getString(1),
                                row.getString(2),
                                row.getString(3),
                                useOf(
                                    new TokenizedStatement(
                                        requireNonNullElse(row.getString(4), ""))))))
            .stream()
            .filter(program -> !program.name().startsWith(JdbcStore.PREFIX))
            .toList();
  }

  /**
   * Returns a test of whether a definition uses any of some names. A definition that this login may
   * not read, or that builds dynamic SQL, is assumed to use every name.
   */
  private static Predicate<Set<String>> useOf(TokenizedStatement text) {
    Set<String> names = text.names().collect(Collectors.toSet());
    return text.tokens.isEmpty() || text.has("PREPARE", "EXECUTE")
        ? sought -> !sought.isEmpty()
        : sought -> names.stream().anyMatch(sought::contains);
  }

  /**
   * Returns the triggers on the tables, and every program that names one of the tables, either
   * directly or through views and routines.
   */
  public List<StoredProgram> dependingOn(Collection<String> tables) {
    Predicate<StoredProgram> named =
        program -> !program.isAutomatic() && !program.kind().equals("cascade");
    Set<String> sought = reaching(tables, named);
    return all.stream()
        .filter(
            program ->
                !program.kind().equals("cascade")
                    && (program.usesAny().test(sought)
                        || (program.kind().equals("trigger") && tables.contains(program.handle()))))
        .toList();
  }

  /**
   * Returns the tables and every name through which a statement could reach them, as a
   * case-insensitive set.
   */
  public Set<String> namesReaching(Collection<String> tables) {
    return reachingNames.computeIfAbsent(
        Set.copyOf(tables), unused -> reaching(tables, program -> true));
  }

  private Set<String> reaching(Collection<String> tables, Predicate<StoredProgram> counts) {
    Set<String> sought = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (Collection<String> more = tables; sought.addAll(more); ) {
      more =
          all.stream()
              .filter(counts)
              .filter(program -> program.usesAny().test(sought))
              .map(StoredProgram::handle)
              .toList();
    }
    return sought;
  }
}
