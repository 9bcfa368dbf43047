package io.twinbase.gateway.switched;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.twinbase.core.value.Value;
import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.query.Queries;
import io.twinbase.gateway.query.Shape;
import io.twinbase.gateway.query.Source;
import io.twinbase.gateway.sql.Backend;
import io.twinbase.gateway.sql.Heading;
import io.twinbase.gateway.sql.Outcome;
import io.twinbase.gateway.sql.SqlSource;
import io.twinbase.gateway.text.SqlText;
import io.twinbase.gateway.value.Collation;
import io.twinbase.gateway.value.Datum;
import io.twinbase.gateway.value.Scalar;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One connection's queries on switched tables. */
final class Reader implements Queries.Session {
  private final Routes routes;
  private final Backend backend;
  private final Transaction transaction;
  private final Cache<List<Object>, List<Heading>> described =
      CacheBuilder.newBuilder().maximumSize(100).build();

  Reader(Routes routes, Backend backend, Transaction transaction) {
    this.routes = routes;
    this.backend = backend;
    this.transaction = transaction;
  }

  @Override
  public String database() {
    return routes.definitions.schema().database;
  }

  @Override
  public Collation collation() {
    return routes.definitions.schema().collation(backend.settings().collation());
  }

  @Override
  public Scalar evaluate(String expression) {
    return backend.evaluate(expression);
  }

  Outcome query(SqlText text, List<Value> parameters, DocumentSource.Scope scope) {
    List<Heading> headings = describe(text, parameters);
    return new Outcome.Table(
        headings,
        routes
            .queries
            .run(Shape.of(text, parameters), sources(text, scope), this)
            .map(
                row -> {
                  if (row.size() != headings.size()) {
                    routes.definitions.forgetSchema();
                    throw new SqlFault(
                        "HY000", 1412, "Table definition has changed, please retry transaction");
                  }
                  return IntStream.range(0, row.size())
                      .<@Nullable Object>mapToObj(
                          place -> headings.get(place).spell(Datum.scalarOf(row.get(place))))
                      .toList();
                }));
  }

  /**
   * The SQL store is asked for no row of it. So its labels and types are that store's, and so is
   * any error in it.
   */
  private List<Heading> describe(SqlText text, List<Value> parameters) {
    int end = text.limit();
    String sql = text.sql.substring(0, text.at(end - 1).end()) + " LIMIT 0";
    List<Value> used =
        parameters.subList(
            0, end < text.tokens.size() ? text.at(end).parameters() : parameters.size());
    // A value's type can shape the result's only from within a list of columns.
    boolean steady =
        text.at(text.find(0, "FROM")).parameters() == 0
            && text.tokens.stream().filter(token -> token.is("SELECT")).count() == 1
            && !sql.contains("@");
    List<Object> key = List.of(sql, routes.definitions.schema());
    List<Heading> known = described.getIfPresent(key);
    if (text.has("INTO", "SQL_CALC_FOUND_ROWS", "NOWAIT")
        || text.at(text.locking() + 2).is("SKIP")) {
      throw SqlFault.unsupported("INTO, SQL_CALC_FOUND_ROWS, NOWAIT or SKIP LOCKED");
    } else if (known == null) {
      known = headingsOf(sql, used);
    }
    if (steady) {
      described.put(key, known);
    }
    return known;
  }

  private List<Heading> headingsOf(String sql, List<Value> parameters) {
    try {
      Outcome.Table none = (Outcome.Table) backend.execute(sql, parameters);
      none.rows().close();
      return none.headings();
    } catch (SqlFault fault) {
      throw new SqlFault(
          fault.state,
          fault.code,
          String.valueOf(fault.getMessage()).replaceFirst(" ?LIMIT 0'", "'"));
    }
  }

  private Map<String, Source> sources(SqlText text, DocumentSource.Scope scope) {
    Map<String, Source> sources = new HashMap<>();
    for (SqlText.TableName name : text.tables) {
      Optional<String> switched = routes.switchedAs(name.table());
      switched
          .map(routes.definitions::table)
          .ifPresentOrElse(
              table -> sources.put(table.name(), sourceOf(table, scope)),
              () ->
                  routes
                      .definitions
                      .schema()
                      .table(name.table())
                      .ifPresent(
                          table -> sources.put(table.name(), new SqlSource(table, backend))));
    }
    return sources;
  }

  Source sourceOf(SwitchedTable table, DocumentSource.Scope scope) {
    List<String> key = table.table().key();
    return new DocumentSource(
        table,
        transaction.changesTo(table),
        moment -> routes.zones.local(moment, backend),
        keys ->
            new Lookups(routes, transaction, collation())
                .rowsWith(table.sql, key, keys).stream().map(row -> row.key(key)).toList(),
        scope);
  }

  /** The rows that a statement picks, as they are once they are locked. */
  List<Stored> lock(SwitchedTable table, Target target, List<Value> parameters) {
    Shape shape = target.picking(table.table().key().get(0), parameters);
    Lookups lookups = new Lookups(routes, transaction, collation());
    while (true) {
      long commits = routes.backlog.of(table.name()).commits();
      List<Stored> rows = new ArrayList<>();
      try (Stream<List<@Nullable Datum>> found =
          routes.queries.run(shape, sources(target.text(), DocumentSource.Scope.TO_LOCK), this)) {
        long bytes = 0;
        for (Iterator<List<@Nullable Datum>> each = found.iterator(); each.hasNext(); ) {
          Stored stored = (Stored) requireNonNull(requireNonNull(each.next().get(0)).origin);
          rows.add(stored);
          bytes += Transaction.weightOf(stored.row());
          Transaction.requireRoom(rows.size(), bytes);
        }
      }
      boolean anyNew =
          rows.stream()
              .map(Stored::key)
              .sorted()
              .map(key -> lookups.lock(table.sql, table.table().key(), key, Locks.Mode.ALONE))
              .toList()
              .contains(true);
      if (!anyNew || routes.backlog.of(table.name()).commits() == commits) {
        return rows;
      }
    }
  }
}
