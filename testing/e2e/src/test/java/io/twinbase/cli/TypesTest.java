package io.twinbase.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.engine.ConnectorRegistry;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import io.twinbase.spi.TableStore;
import io.twinbase.testkit.SharedTestServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.GenerationMode;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.lifecycle.AfterTry;
import net.jqwik.api.lifecycle.BeforeTry;
import org.assertj.core.api.SoftAssertions;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDbPointer;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonJavaScript;
import org.bson.BsonJavaScriptWithScope;
import org.bson.BsonMaxKey;
import org.bson.BsonMinKey;
import org.bson.BsonNull;
import org.bson.BsonObjectId;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.bson.BsonSymbol;
import org.bson.BsonTimestamp;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;

/**
 * Every type goes to the other kind of store, half in the first copy and half in the stream, and
 * from there into an empty twin, which must then equal the original. The JVM and the servers are in
 * different time zones.
 */
@PropertyDefaults(
    tries = 1,
    shrinking = ShrinkingMode.OFF,
    generation = GenerationMode.RANDOMIZED,
    edgeCases = EdgeCasesMode.NONE)
final class TypesTest {
  private static final String SEED = "20301";
  private static final int ROWS = 200;

  private Path home;

  /** A table's column types, and rows of literals. */
  record Sample(List<String> types, List<List<String>> rows) {}

  @BeforeTry
  void makeHome() throws IOException {
    home = Files.createTempDirectory("twinbase");
  }

  @AfterTry
  void removeHome() throws IOException {
    try (Stream<Path> files = Files.walk(home)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    }
  }

  private static Arbitrary<Sample> sample(Map<String, Arbitrary<String>> types) {
    List<Arbitrary<String>> cells =
        types.values().stream().map(cell -> cell.injectNull(0.1).map(String::valueOf)).toList();
    return Combinators.combine(cells)
        .as(List::copyOf)
        .list()
        .ofSize(ROWS)
        .map(rows -> new Sample(List.copyOf(types.keySet()), rows));
  }

  /** For MongoDB, whose dates have milliseconds, and for a folder. */
  private static Arbitrary<List<Sample>> samples(
      IntFunction<Map<String, Arbitrary<String>>> types) {
    return Combinators.combine(sample(types.apply(3)), sample(types.apply(6))).as(List::of);
  }

  @Provide
  Arbitrary<List<Sample>> postgres() {
    return samples(SqlLiteralGenerator::postgres);
  }

  @Provide
  Arbitrary<List<Sample>> mariaDb() {
    return samples(digits -> SqlLiteralGenerator.mysql(digits, true));
  }

  @Provide
  Arbitrary<List<Sample>> mysql() {
    return samples(digits -> SqlLiteralGenerator.mysql(digits, false));
  }

  @Provide
  Arbitrary<List<Sample>> sqlite() {
    return samples(digits -> SqlLiteralGenerator.sqlite(digits, digits == 3));
  }

  @Property(seed = SEED)
  void postgresTypesComeBack(@ForAll("postgres") List<Sample> samples) {
    try (SqlAndMongoFixture pair = new SqlAndMongoFixture(SharedTestServers.POSTGRES, home)) {
      pair.sql(
          "CREATE TYPE mood AS ENUM ('sad', 'so, so'); CREATE TYPE pair AS (n int, t text); CREATE"
              + " DOMAIN label AS varchar(12)");
      assertComeBack(pair, pair.server.url(pair.name), pair::sql, pair::query, "%s::text", samples);
    }
  }

  @Property(seed = SEED)
  void mariaDbTypesComeBack(@ForAll("mariaDb") List<Sample> samples) {
    assertComeBack(SharedTestServers.MARIADB, samples);
  }

  @Property(seed = SEED)
  void mysqlTypesComeBack(@ForAll("mysql") List<Sample> samples) {
    assertComeBack(SharedTestServers.MYSQL, samples);
  }

  @Property(seed = SEED)
  void sqliteTypesComeBack(@ForAll("sqlite") List<Sample> samples) {
    try (SqlAndMongoFixture pair = new SqlAndMongoFixture(SharedTestServers.POSTGRES, home)) {
      assertComeBack(
          pair, "sqlite:shop.db", pair.project::sql, pair.project::query, "quote(%s)", samples);
    }
  }

  private void assertComeBack(SharedTestServers server, List<Sample> samples) {
    try (SqlAndMongoFixture pair = new SqlAndMongoFixture(server, home)) {
      Consumer<String> sql =
          statements ->
              pair.sql(
                  "SET sql_mode = 'STRICT_ALL_TABLES', time_zone = '+00:00'; "
                      + statements.replace("\\", "\\\\"));
      assertComeBack(
          pair, server.url(pair.name), sql, pair::query, "hex(CAST(%s AS BINARY))", samples);
    }
  }

  private static void assertComeBack(
      SqlAndMongoFixture pair,
      String url,
      Consumer<String> sql,
      UnaryOperator<String> query,
      String shown,
      List<Sample> samples) {
    for (Sample sample : samples) {
      String name = sample.equals(samples.get(0)) ? "mongo" : "folder";
      String stores =
          "{shop: '"
              + url
              + "', docs: '"
              + (name.equals("mongo") ? pair.mongo.url(pair.name) : "folder:docs")
              + "'}";
      String columns =
          IntStream.range(0, sample.types().size())
              .mapToObj(i -> ", c" + i + " " + sample.types().get(i))
              .collect(joining());
      Stream.of(name, name + "_twin")
          .forEach(
              table ->
                  sql.accept("CREATE TABLE " + table + " (id INT PRIMARY KEY" + columns + ")"));
      pair.project.configure(name, stores, SqlAndMongoFixture.plain(name));
      for (int first : List.of(0, ROWS / 2)) {
        sql.accept(
            IntStream.range(first, first + ROWS / 2)
                .mapToObj(id -> "(" + id + ", " + String.join(", ", sample.rows().get(id)) + ")")
                .collect(joining(", ", "INSERT INTO " + name + " VALUES ", "")));
        syncCleanly(pair.project);
      }
      pair.project.configure(
          name, stores, "back: {between: [shop.%1$s_twin, docs.%1$s]}".formatted(name));
      syncCleanly(pair.project);
      assertTwinsAreEqual(name, sample, query, shown);
      sql.accept(
          IntStream.range(0, sample.types().size())
              .mapToObj(i -> "c" + i + " = NULL")
              .collect(joining(", ", "UPDATE " + name + "_twin SET ", "")));
      updateTwin(pair.project, url, name);
      assertTwinsAreEqual(name, sample, query, shown);
    }
  }

  /** A column at a time, so that many rows go in one statement. */
  private static void updateTwin(CliProjectFixture project, String url, String name) {
    try (TableStore store =
        (TableStore)
            ConnectorRegistry.open(
                new StoreSettings(
                    "shop", StoreUrl.parse(url).orElseThrow(), project.home, "updater"))) {
      Table original = store.describe(name).orElseThrow();
      Table twin = store.describe(name + "_twin").orElseThrow();
      store.fence();
      try (TableStore.Writes writes = store.begin()) {
        List<Row> rows =
            writes.select(
                original, original.key(), LongStream.range(0, ROWS).mapToObj(Key::of).toList());
        twin.columnNames().stream()
            .skip(1)
            .forEach(
                column ->
                    writes.update(
                        twin,
                        rows.stream()
                            .map(row -> row.only(List.of("id", column)::contains))
                            .toList()));
        writes.commit(1, new byte[0]);
      }
    }
  }

  private static void assertTwinsAreEqual(
      String name, Sample sample, UnaryOperator<String> query, String shown) {
    SoftAssertions.assertSoftly(
        softly ->
            IntStream.range(0, sample.types().size())
                .forEach(
                    i -> {
                      // A FLOAT by itself prints only six digits.
                      String select =
                          "SELECT "
                              + shown.formatted(
                                  "c" + i + (sample.types().get(i).equals("FLOAT") ? " + 0e0" : ""))
                              + " FROM %s ORDER BY id";
                      softly
                          .assertThat(query.apply(select.formatted(name + "_twin")).split("; ", -1))
                          .as("%s through %s", sample.types().get(i), name)
                          .containsExactly(query.apply(select.formatted(name)).split("; ", -1));
                    }));
  }

  private static void syncCleanly(CliProjectFixture project) {
    CliProjectFixture.Result synced = project.twinbase("sync");
    project.expect(0, "parked");
    assertThat(synced.exit()).as("%s", synced).isZero();
    assertThat(project.expect(0, "verify").out())
        .as(project.read("twinbase.yaml"))
        .doesNotContain("Not counted");
  }

  /**
   * An integer's width and a short decimal's type are not among them: in JSON, those are just
   * numbers. Nor are doubles of 16 digits, which MySQL parses roughly.
   */
  @Provide
  Arbitrary<List<BsonValue>> bson() {
    Arbitrary<ObjectId> id = Arbitraries.bytes().array(byte[].class).ofSize(12).map(ObjectId::new);
    Arbitrary<byte[]> bytes = Arbitraries.bytes().array(byte[].class).ofSize(16);
    Arbitrary<BsonValue> leaf =
        Arbitraries.oneOf(
            SqlLiteralGenerator.words().map(BsonString::new),
            SqlLiteralGenerator.words().map(BsonSymbol::new),
            SqlLiteralGenerator.words().map(BsonJavaScript::new),
            SqlLiteralGenerator.words()
                .map(
                    code ->
                        new BsonJavaScriptWithScope(code, new BsonDocument("n", new BsonInt64(1)))),
            SqlLiteralGenerator.words().map(pattern -> new BsonRegularExpression(pattern, "im")),
            Arbitraries.integers().map(BsonInt32::new),
            Arbitraries.longs().filter(number -> number != number.intValue()).map(BsonInt64::new),
            Arbitraries.integers().map(number -> new BsonDouble(number / 1000.0)),
            Arbitraries.of(1e22, -1e10, 1e-20).map(BsonDouble::new),
            Arbitraries.longs().map(BsonDateTime::new),
            Arbitraries.longs().map(BsonTimestamp::new),
            id.map(BsonObjectId::new),
            id.map(target -> new BsonDbPointer("a.b", target)),
            Combinators.combine(Arbitraries.of(0, 3, 4, 5, 0x80), bytes)
                .as((subtype, data) -> new BsonBinary(subtype.byteValue(), data)),
            Arbitraries.of(
                BsonBoolean.TRUE,
                BsonNull.VALUE,
                new BsonUndefined(),
                new BsonMinKey(),
                new BsonMaxKey(),
                new BsonDouble(Double.NaN),
                new BsonDouble(Double.NEGATIVE_INFINITY),
                new BsonDecimal128(Decimal128.NaN),
                new BsonDecimal128(Decimal128.NEGATIVE_ZERO),
                new BsonDecimal128(Decimal128.parse("18446744073709551615"))));
    return Arbitraries.recursive(
            () -> leaf,
            inner ->
                Arbitraries.oneOf(
                    inner.list().ofMaxSize(4).map(BsonArray::new),
                    Combinators.combine(SqlLiteralGenerator.words(), inner).as(BsonDocument::new)),
            0,
            3)
        .list()
        .ofSize(2 * ROWS);
  }

  @Property(seed = SEED)
  void bsonTypesComeBackFromAJsonColumn(@ForAll("bson") List<BsonValue> values) throws IOException {
    List<BsonDocument> documents =
        IntStream.range(0, values.size())
            .mapToObj(id -> new BsonDocument("_id", new BsonInt64(id)).append("j", values.get(id)))
            .toList();
    for (String kind : List.of("POSTGRES", "MARIADB", "MYSQL", "sqlite")) {
      try (SqlAndMongoFixture pair =
          new SqlAndMongoFixture(
              kind.equals("sqlite") ? SharedTestServers.POSTGRES : SharedTestServers.valueOf(kind),
              Files.createDirectory(home.resolve(kind)))) {
        pair.project.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, j JSON TEXT)");
        pair.sql(
            "CREATE TABLE t (id BIGINT PRIMARY KEY, j "
                + (pair.server.isPostgres() ? "jsonb)" : "JSON)"));
        pair.docs.getCollection("t", BsonDocument.class).insertMany(documents);
        for (String collection : List.of("t", "twin")) {
          pair.configure(
              kind.equals("sqlite") ? "sqlite:shop.db" : pair.server.url(pair.name),
              pair.mongo.url(pair.name),
              "%1$s: {between: [shop.t, docs.%1$s]}".formatted(collection));
          syncCleanly(pair.project);
        }
        assertThat(pair.documents("twin")).as(kind).containsExactlyElementsOf(documents);
      }
    }
  }
}
