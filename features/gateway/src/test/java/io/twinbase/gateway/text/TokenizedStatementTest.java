package io.twinbase.gateway.text;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TokenizedStatementTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          SELECT a, b FROM t WHERE c = 'FROM u' -- FROM v           | QUERY       | false | t
          select * from `my t` x, db.u join (v, w) on x.a = u.b, y  | QUERY       | false | my t db.u v w y
          SELECT (SELECT 1 FROM t), EXTRACT(DAY FROM d.e) FOR UPDATE | QUERY      | true  | t d.e
          SELECT 1 FROM (SELECT a, b FROM t) d ORDER BY a, b        | QUERY       | false | SELECT t
          INSERT INTO t (a, b) VALUES (1, 2) ON DUPLICATE KEY UPDATE a = 1, b = 2 | INSERT | true | INTO t
          INSERT IGNORE t SELECT a, b FROM u                        | INSERT      | true  | IGNORE t u
          UPDATE t, u SET a = 1, b = 2;                             | UPDATE      | true  | t u
          /*!40000 DELETE FROM "t" */ /* FROM u */                  | DELETE      | true  | FROM t
          WITH x AS (SELECT 1) UPDATE t SET a = 1                   | OTHER       | true  | WITH x AS SELECT UPDATE t SET a
          /*!999999 SELECT */ DELETE FROM t                         | OTHER       | true  | SELECT DELETE FROM t
          /*!50700 SELECT */ DO f                                   | OTHER       | true  | SELECT DO f
          ROLLBACK WORK TO s                                        | ROLLBACK_TO | false |
          SET @a = (SELECT 1 FROM t)                                | SET         | false | t
          """)
  void itNeverMissesATable(
      String sql, TokenizedStatement.Verb verb, boolean writes, String tables) {
    TokenizedStatement text = new TokenizedStatement(sql);
    assertThat(text.verb).isEqualTo(verb);
    assertThat(text.writes()).isEqualTo(writes);
    assertThat(
            text.tables.stream()
                .map(name -> (name.database() + "." + name.table()).replaceFirst("^\\.", ""))
                .collect(joining(" ")))
        .isEqualTo(requireNonNullElse(tables, ""));
  }

  @Test
  void aStringEndsWhereTheServerEndsIt() {
    assertThat(
            MySqlLexer.tokensOf("'it''s \\' \\n\\%' \"?\" `a``b` ? 1.5e3 2nd").stream()
                .map(SqlToken::value))
        .containsExactly("it's ' \n\\%", "?", "a`b", "?", "1.5e3", "2nd");
    assertThat(MySqlLexer.tokensOf("'" + "a\\'".repeat(1_000_000) + "'")).hasSize(1);
  }
}
