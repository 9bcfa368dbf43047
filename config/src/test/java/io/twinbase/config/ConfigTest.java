package io.twinbase.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.TableNode;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class ConfigTest {
  private static final String HEAD =
      "name: shop\nstores:\n  shop: sqlite:shop.db\n  docs: folder:docs\nmappings:\n";
  private static final String TABLES =
      """
      orders (id INT PRIMARY KEY, buyer INT REFERENCES people, seller INT REFERENCES people, note TEXT);
      people (id INT PRIMARY KEY, boss INT REFERENCES people);
      loose (n INT);
      """;

  @TempDir Path folder;

  private Config load(String text) throws IOException {
    return Config.load(
        Files.writeString(folder.resolve("twinbase.yaml"), text), Map.of("HOST", "db$1"));
  }

  private Mapping bind(String mapping) throws IOException {
    Config config = load(HEAD + "  m: {" + mapping + "}\n");
    return new MappingFixture(folder, TABLES).bind(config.mapping("m")).mapping();
  }

  @Test
  void transactionsAreStrictOnlyIfTheFileSaysSo() throws IOException {
    String rest = HEAD + "  m: {between: [shop.orders, docs.o]}\n";

    assertThat(load(rest).strictTransactions()).isFalse();
    assertThat(load("transactions: default\n" + rest).strictTransactions()).isFalse();
    assertThat(load("transactions: strict\n" + rest).strictTransactions()).isTrue();
    assertThatThrownBy(() -> load("transactions: true\n" + rest))
        .isInstanceOf(Problem.class)
        .hasMessageContaining("'transactions' must be strict or default.");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          betwen: [shop.orders, docs.o]                                  | Did you mean 'between'?
          between: [shp.orders, docs.o]                                  | Did you mean 'shop'?
          between: [shop.order, docs.o]                                  | Did you mean 'orders'?
          between: [shop.orders]                                         | exactly two tables or collections
          between: [orders, docs.o]                                      | STORE.TABLE
          between: [docs.a, docs.b]                                      | Both sides are in store docs
          between: [shop.loose, docs.o]                                  | has no primary key
          from: shop.orders                                              | 'to' is missing
          between: [shop.orders, docs.o], between: [shop.orders, docs.o] | given twice
          between: [shop.orders, docs.o], fields: {a: nota}              | Did you mean 'note'?
          between: [shop.orders, docs.o], fields: {a: note, a.b: buyer}  | would be stored as 'a'
          between: [shop.orders, docs.o], naming: camelcase              | Did you mean 'camelCase'?
          between: [shop.orders, docs.o], on_insert: {nota: x}           | Did you mean 'note'?
          between: [shop.orders, docs.o], on_insert: {buyer: now}        | Column buyer cannot hold this
          between: [shop.orders, docs.o], on_insert: {note: {a: 1}}      | Column note cannot hold this
          between: [shop.orders, docs.o], on_insert: {id: 1}             | 'on_insert' cannot fill it
          between: [shop.orders, docs.o], exclude: [id]                  | part of the key
          between: [shop.orders, docs.o], exclude: [nota]                | Did you mean 'note'?
          between: [shop.orders, docs.o], exclude: [_id]                 | cannot be excluded
          between: [shop.orders, docs.o], exclude: [note.pin]            | replicated whole
          between: [shop.orders, docs.o], fields: {memo: note}, exclude: [memo] | has the field 'memo'
          between: [shop.people, docs.p], embed: {staff: {table: people, join: {boss: id}}}, exclude: [staff.pin] | that embed's own 'exclude'
          between: [shop.orders, docs.o], fields: {note: {mask: hash}}   | would replicate back
          from: shop.orders, to: docs.o, fields: {note: {mask: hsah}}    | Did you mean 'hash'?
          from: shop.orders, to: docs.o, fields: {id: {mask: hash}}      | cannot be masked
          from: shop.orders, to: docs.o, fields: {buyer: {mask: hash}}   | cannot be masked
          from: shop.orders, to: docs.o, fields: {note: {mask: hash, if_null: x}} | 'if_null' does not apply
          from: shop.orders, to: docs.o, fields: {note: {mask: hash}, memo: note} | not in another
          from: docs.o, to: shop.orders, fields: {buyer: {mask: hash}}   | cannot hold masked values
          between: [shop.orders, docs.o], merge: {note: sum}             | cannot be summed
          between: [shop.orders, docs.o], merge: {buyer: summ}           | Did you mean 'sum'?
          between: [shop.orders, docs.o], embed: {p: {table: people}}    | 'join: {id: buyer}' or 'join: {id: seller}'
          between: [shop.orders, docs.o], embed: {buyer: {table: people, join: buyer}} | would be stored as 'buyer'
          between: [shop.orders, 'docs.${env:UNSET}']                    | UNSET is not set
          """)
  void aMistakeIsToldWithItsLineAndItsFix(String mapping, String message) {
    assertThatThrownBy(() -> bind(mapping))
        .isInstanceOf(Problem.class)
        .hasMessageContaining("twinbase.yaml:6: ")
        .hasMessageContaining(message);
  }

  @Test
  void aTableThatPointsAtItselfEmbedsEitherWay() throws IOException {
    TableNode root =
        bind("between: [shop.people, docs.p], embed: {chief: {table: people, join: {id: boss}},"
                + " staff: {table: people, join: {boss: id}}}")
            .root();
    assertThat(root.embeds())
        .map(TableNode::kind)
        .containsExactly(TableNode.Kind.POINTED_AT, TableNode.Kind.CHILDREN);
    assertThat(root.embeds()).map(TableNode::derived).containsExactly(true, false);
  }

  @Test
  void referencesAreFilledInAndStayText() throws IOException {
    Files.writeString(folder.resolve("secret"), "p: ${env:HOST} #\r\n");
    Config.StoreSpec store =
        load(HEAD.replace(
                    "sqlite:shop.db",
                    "\n    url: mysql://${env:HOST}/shop\n    password: ${file:secret}")
                + "  m: {from: shop.a, to: docs.a}")
            .stores()
            .get(0);
    assertThat(store.url().text()).isEqualTo("mysql://db$1/shop");
    assertThat(store.password().text()).isEqualTo("p: ${env:HOST} #");
  }

  @Test
  void filesAsWindowsSavesThemReadTheSame() throws IOException {
    String text = HEAD + "  café: {from: shop.a, to: docs.a}\n";
    Config clean = load(text);
    for (Charset charset : List.of(UTF_8, StandardCharsets.UTF_16LE)) {
      assertThat(
              Config.load(
                  Files.writeString(
                      folder.resolve("twinbase.yaml"),
                      "\uFEFF" + text.replace("\n", "\r\n"),
                      charset)))
          .isEqualTo(clean);
    }
  }

  @Test
  void brokenYamlIsNotQuoted() {
    assertThatThrownBy(() -> load("name: a\nstores:\n\tshop: mysql://app:hunter2@host/db"))
        .hasMessageContaining(":3: ")
        .hasMessageNotContaining("hunter2");
    assertThatThrownBy(() -> load("password: *hunter2")).hasMessageNotContaining("hunter2");
  }

  @Test
  void nestingWithoutEndIsRefused() {
    assertThatThrownBy(
            () ->
                load(
                    HEAD + "  m: {from: shop.a, to: docs.a, embed: &e {x: {table: t, embed: *e}}}"))
        .hasMessageContaining("nests deeper");
  }
}
