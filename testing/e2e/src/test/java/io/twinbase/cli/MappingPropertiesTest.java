package io.twinbase.cli;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.Json;
import io.twinbase.testkit.TestValues;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

/** Seeded documents and rows through a mapping that uses the whole language. */
final class MappingPropertiesTest {
  private static final String TABLES =
      """
      CREATE TABLE t (id INTEGER PRIMARY KEY, kind TEXT, name TEXT, country INT, unit INT, nick TEXT, vip INT, seen DATETIME, n INT, gone INT);
      CREATE TABLE setting (id INTEGER PRIMARY KEY, t_id INT REFERENCES t, name TEXT, value TEXT);
      CREATE TABLE tag (id INTEGER PRIMARY KEY, t_id INT REFERENCES t, place INT, tag TEXT);
      CREATE TABLE line (t_id INT REFERENCES t, no INT, place INT, amount INT, PRIMARY KEY (t_id, no));
      CREATE TABLE genre (id INTEGER PRIMARY KEY, name TEXT);
      CREATE TABLE t_genre (t_id INT REFERENCES t, genre_id INT REFERENCES genre, place INT, PRIMARY KEY (t_id, genre_id));
      INSERT INTO genre VALUES (1, 'g1'), (2, 'g2'), (3, 'g3')\
      """;
  private static final String MAPPING =
      """
      t:
        between: [shop.t, docs.t]
        id: {format: "t_{}"}
        match: {shop.kind: a, type: thing}
        soft_delete: gone
        fields:
          name.given: name
          country: {format: "cou_{}"}
          country_no: country
          unit: {values: {1: mi, 0: km}, default: km}
          nick: {if_null: ""}
          vip: {type: boolean}
          seen: {type: epoch_millis}
          n: {type: string}
        embed:
          s: {table: setting, flatten: true, match: {name: theme}, fields: {theme: value}}
          tags: {table: tag, value: tag, order: place}
          lines: {table: line, order: place}
          genres: {table: genre, through: t_genre, order: place}
      """;

  private static Arbitrary<Value> texts() {
    return Arbitraries.strings().withChars("aA é'\"{}%\\_").ofMaxLength(3).map(Value.Text::new);
  }

  private static Arbitrary<Value> orNull(Arbitrary<Value> values) {
    return Arbitraries.oneOf(values, Arbitraries.just(NULL));
  }

  private static Value array(List<? extends Value> elements) {
    return new Value.Array(List.copyOf(elements));
  }

  @Provide
  Arbitrary<List<Row>> documents() {
    Arbitrary<Row> scalars =
        Combinators.combine(
                orNull(texts()),
                Arbitraries.integers(),
                Arbitraries.of("mi", "km"),
                texts(),
                Arbitraries.of(true, false),
                Arbitraries.longs().between(-60_000_000_000_000L, 250_000_000_000_000L),
                Arbitraries.longs(),
                orNull(texts()))
            .as(
                (name, country, unit, nick, vip, seen, n, theme) ->
                    TestValues.row(
                            "{'type':'thing','country':'cou_%1$d','country_no':%1$d,'unit':'%2$s','vip':%3$s,'seen':%4$d,'n':'%5$d'}"
                                .formatted(country, unit, vip, seen, n))
                        .with("name", new Value.Struct(Map.of("given", name)))
                        .with("nick", nick)
                        .with("theme", theme));
    return Combinators.combine(
            scalars,
            orNull(texts()).list().ofMaxSize(5),
            Arbitraries.integers()
                .between(-3, 3)
                .map(no -> TestValues.json("{'no':%d,'amount':%d}".formatted(no, 7 * no)))
                .list()
                .uniqueElements()
                .ofMaxSize(4),
            Arbitraries.integers()
                .between(1, 3)
                .map(id -> TestValues.json("{'id':%1$d,'name':'g%1$d'}".formatted(id)))
                .list()
                .uniqueElements()
                .ofMaxSize(3))
        .as(
            (row, tags, lines, genres) ->
                row.with("tags", array(tags))
                    .with("lines", array(lines))
                    .with("genres", array(genres)))
        .list()
        .ofSize(40);
  }

  @Property(tries = 3, seed = "1", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void documentsToRowsToDocumentsChangesNothing(
      @ForAll("documents") List<Row> inserted, @ForAll("documents") List<Row> edited)
      throws IOException {
    inProject(
        project -> {
          int round = 0;
          for (List<Row> documents : List.of(inserted, edited)) {
            String twin = "twin" + ++round;
            IntStream.range(0, documents.size())
                .forEach(
                    i ->
                        project.write(
                            "docs/t/t_" + i + ".json",
                            Json.compact(new Value.Struct(documents.get(i).values()))));
            project.configure(ShopScenario.STORES, MAPPING);
            project.sync();
            project.configure(
                twin, "{shop: 'sqlite:shop.db', docs: 'folder:" + twin + "'}", MAPPING);
            project.sync();
            for (int i = 0; i < documents.size(); i++) {
              assertThat(Json.parse(project.read(twin + "/t/t_" + i + ".json").getBytes(UTF_8)))
                  .isEqualTo(
                      new Value.Struct(
                          documents.get(i).with("_id", TestValues.text("t_" + i)).values()));
            }
          }
        });
  }

  @Provide
  Arbitrary<List<String>> rows() {
    return Combinators.combine(
            Arbitraries.integers().between(-2, 4),
            Arbitraries.of("NULL", "''", "'x'"),
            Arbitraries.integers().between(-1, 3),
            Arbitraries.integers().between(0, 999_999))
        .as("%d, %s, %d, '2030-01-01 00:00:00.%06d'"::formatted)
        .list()
        .ofSize(40);
  }

  @Property(tries = 3, seed = "1", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void aLossIsNeverWrittenBack(@ForAll("rows") List<String> rows) throws IOException {
    inProject(
        project -> {
          project.sql(
              IntStream.range(0, rows.size())
                  .mapToObj(i -> "(" + i + ", 'a', " + rows.get(i) + ")")
                  .collect(
                      joining(
                          ", ", "INSERT INTO t (id, kind, unit, nick, vip, seen) VALUES ", "")));
          String select = "SELECT unit, nick, vip, seen FROM t";
          String before = project.query(select);
          project.configure(ShopScenario.STORES, MAPPING);
          project.sync();
          IntStream.range(0, rows.size())
              .forEach(i -> project.edit("t/t_" + i, "'given':null", "'given':'edited'"));
          project.sync();
          assertThat(project.query(select + " WHERE name = 'edited'")).isEqualTo(before);

          project.sql("UPDATE t SET name = 'differs'");
          project.expect(0, "resume", "t", "--prefer", "docs");
          project.sync();
          assertThat(project.query(select + " WHERE name = 'edited'")).isEqualTo(before);
        });
  }

  /** jqwik has no temporary folders of its own. */
  private static void inProject(Consumer<CliProjectFixture> test) throws IOException {
    Path home = Files.createTempDirectory(Path.of("target"), "properties").toAbsolutePath();
    try (CliProjectFixture project = new CliProjectFixture(home)) {
      project.sql(TABLES);
      test.accept(project);
    }
  }
}
