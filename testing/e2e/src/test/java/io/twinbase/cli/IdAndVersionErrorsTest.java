package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class IdAndVersionErrorsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          orders | id: objectid                             | Store docs has no ObjectIds
          orders | id: uuid                                 | Write 'id: objectid'
          lines  | id: objectid                             | has a key of several columns
          orders | embed: {l: {table: lines, id: oid}}      | is not an embed's 'id'
          orders | embed: {l: {table: lines, version: rev}} | 'rev' is not a column of lines
          orders | version: note                            | needs an integer column
          orders | version: id                              | needs an integer column
          orders | version: shop.revv                       | 'revv' is not a column of orders
          orders | version: shpo.rev                        | neither of the mapping's stores
          orders | version: [rev, docs.other]               | two counters for store docs
          orders | version: docs.rev                        | 'rev' is replicated
          """)
  void aSettingThatCannotWorkIsRefusedWithItsCause(
      String table, String setting, String message, @TempDir Path home) {
    try (CliProjectFixture project = new CliProjectFixture(home)) {
      project.sql(
          "CREATE TABLE orders (id INTEGER PRIMARY KEY, note TEXT, rev INT); CREATE TABLE lines"
              + " (order_id INT REFERENCES orders, n INT, PRIMARY KEY (order_id, n))");
      project.configure(
          "{shop: 'sqlite:shop.db', docs: 'folder:docs'}",
          "m: {between: [shop.%s, docs.m], %s}".formatted(table, setting));
      CliProjectFixture.Result result = project.expect(2, "check");
      assertThat(result.out() + result.err()).contains(message);
    }
  }
}
