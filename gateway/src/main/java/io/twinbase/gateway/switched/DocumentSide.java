package io.twinbase.gateway.switched;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.value.Value;
import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.query.Shape;
import io.twinbase.gateway.sql.Backend;
import io.twinbase.gateway.sql.Outcome;
import io.twinbase.gateway.sql.Rehearsals;
import io.twinbase.gateway.sql.SqlTable;
import io.twinbase.gateway.text.SqlText;
import io.twinbase.gateway.value.Collation;
import io.twinbase.gateway.value.Datum;
import io.twinbase.spi.Query;
import java.sql.Connection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One connection's work on switched tables, and what they ask of its work on the others. */
public final class DocumentSide {
  private final Routes routes;
  private final Backend backend;
  private final Transaction transaction;
  private final Reader reader;
  private final Writer writer;
  private final Map<String, Integer> savepoints = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  public DocumentSide(Routes routes, Backend backend) {
    this.routes = routes;
    this.backend = backend;
    transaction = new Transaction(routes);
    reader = new Reader(routes, backend, transaction);
    writer = new Writer(routes, backend, reader, transaction);
  }

  /**
   * Whether a statement names a switched table. Throws a {@link SqlFault} if it could reach one in
   * another way.
   */
  public boolean claims(SqlText text) {
    if (routes.switched().isEmpty() || text.verb == SqlText.Verb.INSPECT) {
      return false;
    } else if (text.at(0).is("PREPARE", "EXECUTE")) {
      throw SqlFault.refusal(
          "PREPARE and EXECUTE while a table is switched", "Use the driver's prepared statements.");
    } else if ((text.sql.contains("\"") || text.sql.contains("\\"))
        && backend.settings().mode().matches(".*(ANSI_QUOTES|NO_BACKSLASH_ESCAPES).*")) {
      throw SqlFault.refusal(
          "double quotes and backslashes in the sql_mode "
              + backend.settings().mode()
              + " while a table is switched",
          "Use backticks and parameters.");
    }
    routes.definitions.schema().programs().dependingOn(routes.switched().keySet()).stream()
        .filter(
            program ->
                !program.isAutomatic()
                    && text.names().anyMatch(program.name()::equalsIgnoreCase)
                    && !text.at(0).is("DROP"))
        .findFirst()
        .ifPresent(
            program -> {
              throw SqlFault.refusal(
                  program.kind()
                      + " "
                      + program.name()
                      + ", which may use the copy of a switched table",
                  "Name the table itself, or switch it back.");
            });
    return switchedAmong(text.tables).findAny().isPresent();
  }

  private Stream<String> switchedAmong(Set<SqlText.TableName> names) {
    return names.stream()
        .filter(this::isOurs)
        .flatMap(name -> routes.switchedAs(name.table()).stream());
  }

  private boolean isOurs(SqlText.TableName name) {
    return routes
        .definitions
        .schema()
        .same(
            routes.definitions.schema().database,
            name.database().isEmpty()
                ? requireNonNullElse(backend.use(Connection::getCatalog), "")
                : name.database());
  }

  /** A statement that fails leaves nothing but its locks. */
  public Outcome execute(SqlText text, List<Value> parameters) {
    if (!text.tables.stream().allMatch(this::isOurs) || !isOurs(new SqlText.TableName("", ""))) {
      throw SqlFault.unsupported("a statement from another database, or with another's table,");
    } else if (backend
        .settings()
        .mode()
        .matches(
            ".*(ANSI|NO_BACKSLASH_ESCAPES|HIGH_NOT_PRECEDENCE|PAD_CHAR|EMPTY_STRING_IS_NULL|ORACLE).*")) {
      throw SqlFault.unsupported("the sql_mode " + backend.settings().mode());
    } else if (!backend.settings().usualNumbers()) {
      throw SqlFault.unsupported("a session's sql_select_limit or div_precision_increment");
    } else if (text.verb != SqlText.Verb.QUERY
        && (!text.changesRows() || text.verb == SqlText.Verb.OTHER)) {
      throw SqlFault.refusal(
          text.at(0).text().toUpperCase(Locale.ROOT) + " on a switched table",
          "Switch the table back first.");
    }
    routes.commits.finish();
    int mark = transaction.mark();
    try {
      return text.writes()
          ? write(text, parameters)
          : reader.query(text, parameters, DocumentSource.Scope.ALL);
    } catch (RuntimeException e) {
      transaction.rollBackTo(mark);
      throw e;
    }
  }

  private Outcome write(SqlText text, List<Value> parameters) {
    Target target = Target.of(text);
    SwitchedTable table =
        routes.definitions.table(
            routes
                .switchedAs(target.table())
                .orElseThrow(
                    () ->
                        SqlFault.refusal(
                            "a write to "
                                + target.table()
                                + ", or a lock on it, that reads a switched table",
                            "Read that in a statement of its own.")));
    if (text.verb == SqlText.Verb.QUERY) {
      reader
          .lock(table, target, parameters)
          .forEach(stored -> transaction.put(table, stored.key(), stored, stored.row()));
      return reader.query(text, parameters, DocumentSource.Scope.LOCKED);
    } else if (switchedAmong(target.readInHead()).findAny().isPresent()) {
      throw SqlFault.unsupported("a query in an INSERT or a SET");
    }
    return writer.write(table, target, parameters);
  }

  /**
   * Comes before a write that goes to SQL. That checks its foreign keys against the copies of
   * switched tables, so those must be current, and stay so.
   */
  public void prepareNeighbours(SqlText text) {
    Map<String, String> switched = routes.switched();
    for (String name : new TreeSet<>(switched.keySet())) {
      SqlTable table = routes.definitions.schema().table(name).orElse(null);
      for (ForeignKey key :
          table == null
              ? List.<ForeignKey>of()
              : Stream.concat(table.table().foreignKeys().stream(), table.references().stream())
                  .toList()) {
        String other = key.table().equals(name) ? key.parent() : key.table();
        if (!switched.containsKey(other)
            && text.subjects()
                .anyMatch(
                    routes.definitions.schema().programs().waysTo(List.of(other))::contains)) {
          if (key.table().equals(name)
              && key.onUpdate() != ForeignKey.Action.REFUSE
              && key.parentColumns().stream().anyMatch(text::assigns)) {
            throw SqlFault.refusal(
                "a change to the key of "
                    + other
                    + ", which cascades into the switched table "
                    + name,
                "Switch that back first.");
          }
          transaction.lock(Constraints.across(key), Locks.Mode.FROM_SQL);
          routes.backlog.settle(List.of(name), false, routes.patience());
          if (routes.backlog.of(name).hasStuck()) {
            throw SqlFault.refusal(
                "to check a foreign key against " + name + ", a row of which has not reached SQL",
                "See 'twinbase parked'.");
          }
        }
      }
    }
  }

  public boolean hasWritten() {
    return transaction.hasWritten();
  }

  public void savepoint(String name) {
    savepoints.put(name, transaction.mark());
  }

  /** The SQL store has found that there is one. */
  public void rollBackTo(String name) {
    transaction.rollBackTo(savepoints.getOrDefault(name, 0));
  }

  /** It must be ended afterwards, however that goes. */
  public void commit() {
    transaction.commit();
  }

  /** Drops what has not been committed, and all locks. */
  public void end() {
    savepoints.clear();
    transaction.end();
  }

  /**
   * Has the SQL store and Calcite do once what a table's statements will need, and throws what
   * stands in their way.
   */
  public void rehearse(SwitchedTable table) {
    new Rehearsals(backend).stage(table.sql);
    table.sql.collationsOf(column -> true).forEach(Collation::tellsAsciiApart);
    String first = backend.dialect().quote(table.table().key().get(0));
    SqlText sample =
        new SqlText(
            "SELECT "
                + first
                + ", COUNT(*) FROM "
                + backend.dialect().quote(table.name())
                + " WHERE "
                + first
                + " = NULL GROUP BY 1");
    try (Stream<List<@Nullable Datum>> none =
        routes.queries.run(
            Shape.of(sample, List.of()),
            Map.of(table.name(), reader.sourceOf(table, DocumentSource.Scope.ALL)),
            reader)) {
      none.forEach(row -> {});
    }
    table.store.find(table.dataset, Query.of(List.of())).close();
  }
}
