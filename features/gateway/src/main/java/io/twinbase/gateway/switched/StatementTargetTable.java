package io.twinbase.gateway.switched;

import io.twinbase.core.value.Value;
import io.twinbase.gateway.fault.SqlStatementException;
import io.twinbase.gateway.query.ParameterizedQuery;
import io.twinbase.gateway.text.SqlToken;
import io.twinbase.gateway.text.TokenizedStatement;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The one table that a write or a locking read is on.
 *
 * @param from the place of its name, or of its database's
 * @param name the place of the name itself
 * @param to the place behind its alias, if it has one
 */
record StatementTargetTable(TokenizedStatement text, int from, int name, int to) {
  /**
   * Throws a {@link SqlStatementException} for a statement on several, or of a form that is not
   * known.
   */
  static StatementTargetTable of(TokenizedStatement text) {
    boolean inserts =
        text.verb == TokenizedStatement.Verb.INSERT || text.verb == TokenizedStatement.Verb.REPLACE;
    int from = text.verb == TokenizedStatement.Verb.QUERY ? text.find(0, "FROM") + 1 : 1;
    // As in DELETE t FROM table t.
    from +=
        text.verb == TokenizedStatement.Verb.DELETE
                && text.at(2).is("FROM")
                && !text.at(1).is("IGNORE")
            ? 1
            : 0;
    while (text.at(from).is("LOW_PRIORITY", "HIGH_PRIORITY", "QUICK", "INTO", "FROM")
        || (inserts && text.at(from).is("IGNORE"))) {
      from++;
    }
    int name = text.at(from + 1).is(".") ? from + 2 : from;
    int to = name + 1;
    Predicate<SqlToken> ends =
        token -> token.is("", "SET", "WHERE", "GROUP", "ORDER", "LIMIT", "FOR", "LOCK");
    to += inserts || ends.test(text.at(to)) ? 0 : text.at(to).is("AS") ? 2 : 1;
    if (!text.at(name).isName()
        || !(inserts || ends.test(text.at(to)))
        || text.has("RETURNING")
        || (text.verb == TokenizedStatement.Verb.DELETE && !text.at(from - 1).is("FROM"))) {
      throw SqlStatementException.unsupported(
          "a write or a lock that is on several tables, or has RETURNING or an option,");
    }
    if (text.verb == TokenizedStatement.Verb.QUERY
        && text.tokens.stream().filter(token -> token.is("SELECT")).count() > 1) {
      throw SqlStatementException.unsupported("a lock by a query that has another in it");
    }
    return new StatementTargetTable(text, from, name, to);
  }

  String table() {
    return text.at(name).value();
  }

  /** Where the clauses begin that pick its rows. */
  int tail() {
    return text.verb == TokenizedStatement.Verb.INSERT
            || text.verb == TokenizedStatement.Verb.REPLACE
        ? text.tokens.size()
        : Math.min(text.find(to, "WHERE", "ORDER"), text.limit());
  }

  /**
   * A query for one column of the rows that it picks. Of a locking read whose LIMIT is not one of
   * plain rows, that is all that its WHERE picks.
   */
  ParameterizedQuery selectionQuery(String column, List<Value> parameters) {
    int end =
        Math.min(
            text.locking(),
            text.verb != TokenizedStatement.Verb.QUERY || limitsRows()
                ? text.tokens.size()
                : Math.min(text.limit(), text.find(to, "GROUP", "HAVING", "ORDER")));
    return ParameterizedQuery.of(
            "SELECT `"
                + column.replace("`", "``")
                + "` FROM "
                + text.sql.substring(text.at(from).start(), text.at(to - 1).end()),
            text,
            Math.min(tail(), end),
            end,
            parameters)
        .using(column);
  }

  /** Whether the clauses mean the same without the list of columns, and skip no row. */
  private boolean limitsRows() {
    int limit = text.limit();
    Set<String> aliases =
        IntStream.range(2, from - 1)
            .filter(place -> !text.at(place - 1).is(",", "."))
            .mapToObj(place -> text.at(place).value().toLowerCase(Locale.ROOT))
            .collect(Collectors.toSet());
    return text.find(0, "DISTINCT", "GROUP", "HAVING", "OFFSET") == text.tokens.size()
        && !text.at(limit + 2).is(",")
        && IntStream.range(0, from).noneMatch(place -> text.at(place).is("("))
        && IntStream.range(text.find(to, "ORDER"), limit)
            .noneMatch(
                place ->
                    text.at(place).isName()
                        ? !text.at(place - 1).is(".")
                            && aliases.contains(text.at(place).value().toLowerCase(Locale.ROOT))
                        : text.at(place - 1).is("BY", ","));
  }

  /** The statement up to its tail, for another table. */
  String rewrittenFor(String other) {
    StringBuilder sql =
        new StringBuilder(text.sql.substring(0, text.at(from).start())).append(other);
    for (int place = name + 1; place < tail(); place++) {
      SqlToken token = text.at(place);
      sql.append(text.sql, text.at(place - 1).end(), token.start())
          .append(
              to == name + 1
                      && token.isName()
                      && token.value().equals(table())
                      && text.at(place + 1).is(".")
                  ? other
                  : token.text());
    }
    return sql.toString();
  }

  List<Value> parametersOfHead(List<Value> all) {
    return all.subList(0, tail() < text.tokens.size() ? text.at(tail()).parameters() : all.size());
  }

  /** The tables that it names between its own and its tail. */
  Set<TokenizedStatement.TableName> readInHead() {
    return to >= tail()
        ? Set.of()
        : new TokenizedStatement(
                "DO " + text.sql.substring(text.at(to).start(), text.at(tail() - 1).end()))
            .tables;
  }
}
