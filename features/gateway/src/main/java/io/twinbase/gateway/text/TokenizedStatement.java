package io.twinbase.gateway.text;

import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A statement, with what its tokens reveal: its kind, and the tables that it may use. */
public final class TokenizedStatement {
  private static final SqlToken END = new SqlToken(SqlToken.Kind.SYMBOL, "", 0, 0, 0);

  public final String sql;
  public final List<SqlToken> tokens;
  public final Verb verb;

  /** Every table that the statement names, and possibly some names that are not tables. */
  public final Set<TableName> tables = new LinkedHashSet<>();

  /** What a statement does. */
  public enum Verb {
    QUERY,
    INSPECT,
    INSERT,
    REPLACE,
    UPDATE,
    DELETE,
    BEGIN,
    COMMIT,
    ROLLBACK,
    SAVEPOINT,
    ROLLBACK_TO,
    SET,
    OTHER
  }

  /** The name of a table. {@code database} is empty if the name is not qualified. */
  public record TableName(String database, String table) {}

  public TokenizedStatement(String sql) {
    this.sql = sql;
    List<SqlToken> all = MySqlLexer.tokensOf(sql);
    tokens =
        !all.isEmpty() && all.get(all.size() - 1).is(";") ? all.subList(0, all.size() - 1) : all;
    verb = MySqlLexer.dependsOnVersion(sql) ? Verb.OTHER : verbOf();
    findTables();
  }

  /** Returns the token at an index, or an empty token if the index is out of range. */
  public SqlToken at(int place) {
    return place >= 0 && place < tokens.size() ? tokens.get(place) : END;
  }

  /**
   * Returns the index of the first of the keywords outside parentheses, or the number of tokens if
   * there is none.
   */
  public int find(int from, String... keywords) {
    return IntStream.range(from, tokens.size())
        .filter(place -> at(place).depth() == 0 && at(place).is(keywords) && !at(place - 1).is("."))
        .findFirst()
        .orElse(tokens.size());
  }

  public boolean has(String... keywords) {
    return tokens.stream().anyMatch(token -> token.is(keywords));
  }

  public int parameters() {
    return (int) tokens.stream().filter(token -> token.kind() == SqlToken.Kind.PARAMETER).count();
  }

  public Stream<String> names() {
    return tokens.stream().filter(SqlToken::isName).map(SqlToken::value);
  }

  /** Returns the names of the statement's tables and of the functions that it calls. */
  public Stream<String> tablesAndFunctions() {
    return Stream.concat(
        tables.stream().map(TableName::table),
        IntStream.range(0, tokens.size())
            .filter(
                place ->
                    at(place).isName() && at(place + 1).is("(") && !at(place).is("VALUES", "IN"))
            .mapToObj(place -> at(place).value()));
  }

  /** Returns the index of a locking clause such as FOR UPDATE, or else the number of tokens. */
  public int locking() {
    return IntStream.range(0, tokens.size())
        .filter(
            place ->
                (at(place).is("FOR") && at(place + 1).is("UPDATE", "SHARE"))
                    || (at(place).is("LOCK") && at(place + 1).is("IN")))
        .findFirst()
        .orElse(tokens.size());
  }

  /** Returns the index of the LIMIT, FETCH or OFFSET clause, or else {@link #locking}. */
  public int limit() {
    return IntStream.range(0, locking())
        .filter(
            place ->
                at(place).depth() == 0
                    && !at(place - 1).is(".")
                    && (at(place).is("LIMIT")
                        || (at(place).is("FETCH") && at(place + 1).is("FIRST", "NEXT"))
                        || (at(place).is("OFFSET") && at(place + 2).is("ROW", "ROWS"))))
        .findFirst()
        .orElse(locking());
  }

  /** Returns whether the statement may assign to the given column of an existing row. */
  public boolean assigns(String column) {
    return IntStream.range(find(0, "UPDATE"), tokens.size())
        .filter(
            place ->
                at(place).depth() == 0
                    && (at(place).is("WHERE")
                        || (at(place).value().equalsIgnoreCase(column)
                            && at(place + 1).is("=", ":="))))
        .boxed()
        .findFirst()
        .filter(place -> !at(place).is("WHERE"))
        .isPresent();
  }

  public boolean changesRows() {
    return verb == Verb.INSERT
        || verb == Verb.REPLACE
        || verb == Verb.UPDATE
        || verb == Verb.DELETE
        || verb == Verb.OTHER;
  }

  /** Returns whether the statement changes rows or locks them. */
  public boolean writes() {
    return changesRows() || (verb == Verb.QUERY && locking() < tokens.size());
  }

  private Verb verbOf() {
    return switch (at(0).text().toUpperCase(Locale.ROOT)) {
      case "SELECT", "(", "VALUES" -> Verb.QUERY;
      case "WITH" ->
          at(find(0, "SELECT", "UPDATE", "DELETE")).is("UPDATE", "DELETE")
              ? Verb.OTHER
              : Verb.QUERY;
      case "SHOW", "DESCRIBE", "DESC", "EXPLAIN", "HELP", "RELEASE" ->
          has("ANALYZE") ? Verb.OTHER : Verb.INSPECT;
      case "INSERT", "REPLACE", "UPDATE", "DELETE", "COMMIT", "SAVEPOINT" ->
          Verb.valueOf(at(0).text().toUpperCase(Locale.ROOT));
      case "BEGIN", "START" ->
          tokens.size() == 1 || at(1).is("WORK", "TRANSACTION") ? Verb.BEGIN : Verb.OTHER;
      case "ROLLBACK" -> has("TO") ? Verb.ROLLBACK_TO : Verb.ROLLBACK;
      case "SET", "USE", "DO" -> at(1).is("STATEMENT") ? Verb.OTHER : Verb.SET;
      default -> Verb.OTHER;
    };
  }

  /**
   * Collects the table names. A table's name comes first in a table list, or follows a comma, a
   * parenthesis or a keyword in such a list. In a statement of an unknown kind, any name may be a
   * table.
   */
  private void findTables() {
    BitSet inList = new BitSet();
    boolean expected = false;
    for (int place = 0; place < tokens.size(); place++) {
      SqlToken token = at(place);
      int depth = Math.max(0, token.depth());
      boolean opens =
          token.is("FROM", "JOIN", "STRAIGHT_JOIN", "INTO", "TABLE")
              || (token.is("USING") && !at(place + 1).is("("))
              || (place == 0 && changesRows());
      if (token.isName() && (expected || verb == Verb.OTHER) && !at(place + 1).is(".")) {
        tables.add(
            new TableName(at(place - 1).is(".") ? at(place - 2).value() : "", token.value()));
      }
      if (opens
          || token.is(
              "SELECT",
              "WHERE",
              "SET",
              "GROUP",
              "ORDER",
              "HAVING",
              "LIMIT",
              "VALUES",
              "DUPLICATE")) {
        inList.set(depth, opens);
      } else if (token.is("(")) {
        inList.set(depth + 1, expected);
      }
      expected =
          opens
              || (token.is(",") && inList.get(depth))
              || (expected
                  && (token.is(
                          "(",
                          ".",
                          "IGNORE",
                          "LOW_PRIORITY",
                          "HIGH_PRIORITY",
                          "DELAYED",
                          "QUICK",
                          "LATERAL")
                      || at(place + 1).is(".")));
    }
  }
}
