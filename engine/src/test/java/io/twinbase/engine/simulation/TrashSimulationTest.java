package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.config.Config;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Shelter;
import io.twinbase.engine.report.Page;
import io.twinbase.engine.report.TrashReport;
import io.twinbase.engine.report.TrashReports;
import io.twinbase.engine.sync.Request;
import io.twinbase.engine.sync.Session;
import io.twinbase.testkit.Samples;
import io.twinbase.testkit.memory.Contents;
import io.twinbase.testkit.memory.MemoryServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Deletes and restores among crashes, lost replies and late commits. */
final class TrashSimulationTest {
  private static final Key DELETED_AS_DOCUMENT = Key.of(1);
  private static final Key DELETED_AS_ROW = Key.of(2);

  @TempDir Path folder;
  private World world;
  private MemoryServer sql;
  private MemoryServer docs;
  private Shelter shelter;
  private Config config;
  private Machine machine;

  static LongStream seeds() {
    return SimulationTest.seeds(25);
  }

  private void begin(long seed) throws IOException {
    world = new World(seed);
    sql = world.servers.first();
    docs = world.servers.second();
    shelter = new Shelter.InFile(folder.resolve("ledger.db"));
    config = Shop.load(folder, Shop.WITH_EXCLUDED_COLUMNS);
    machine = new Machine(world, config, shelter);
    Shop.create(sql);
    Shop.addExcludedColumns(sql);
    sql.change(
        tables -> {
          tables
              .of("lines")
              .put(
                  Key.of(7),
                  Samples.row("{'id': 7, 'order_id': 1, 'text': 'a', 'secret': 'of-7'}"));
          tables
              .of("parts")
              .put(
                  Key.of(8), Samples.row("{'id': 8, 'line_id': 7, 'text': 'b', 'secret': 'of-8'}"));
        });
    machine.settle(null);
    docs.change(
        documents ->
            documents
                .of("orders")
                .compute(
                    DELETED_AS_ROW,
                    (key, order) -> order.with(Shop.UNMAPPED, Samples.text("of-2"))));
  }

  private void deleteOnBothSides() {
    docs.change(documents -> documents.of("orders").remove(DELETED_AS_DOCUMENT));
    sql.change(tables -> tables.of("orders").remove(DELETED_AS_ROW));
  }

  private void inStorm(Consumer<Session> work) {
    world.storm(() -> {});
    for (int turn = 0; turn < 40; turn++) {
      machine.survive(world.chance(0.2) ? work : Session::work);
    }
    world.calm();
    machine.kill();
    machine.survive(work);
    machine.settle(null);
  }

  private List<TrashReport> trash() {
    try (Ledger ledger = shelter.view()) {
      return new TrashReports(config, ledger)
          .page(TrashReports.Filter.ALL, new Page.Range(0, 100))
          .items();
    }
  }

  @ParameterizedTest(name = "-Dseed={0}")
  @MethodSource("seeds")
  void eachDeleteIsKeptOnceAndRestoredExactly(long seed) throws IOException {
    begin(seed);
    Contents tables = sql.contents();
    Contents documents = docs.contents();
    deleteOnBothSides();

    inStorm(Session::work);
    assertThat(trash()).extracting(TrashReport::store).containsExactlyInAnyOrder("sql", "docs");
    inStorm(session -> session.interpose(new Request.RestoreSince("orders", Instant.EPOCH)));

    assertThat(trash()).isEmpty();
    for (String table : List.of("orders", "lines", "parts")) {
      assertSame(sql.contents(), tables, table);
    }
    assertSame(docs.contents(), documents, "orders");
  }

  /** A trigger counts each write in the column "revision". */
  private static void assertSame(Contents now, Contents before, String dataset) {
    assertThat(now.of(dataset).keySet()).isEqualTo(before.of(dataset).keySet());
    now.of(dataset)
        .forEach(
            (key, row) ->
                assertThat(row.differences(before.of(dataset).get(key))).isSubsetOf("revision"));
  }

  @ParameterizedTest(name = "-Dseed={0}")
  @MethodSource("seeds")
  void aRowIsDeletedOnceWhenANewDocumentTakesItsKey(long seed) throws IOException {
    begin(seed);
    sql.change(
        tables ->
            tables
                .of("orders")
                .compute(
                    DELETED_AS_DOCUMENT,
                    (key, order) -> order.with(Shop.EXCLUDED, Samples.text("of-1"))));
    machine.settle(null);
    world.advance(Duration.ofSeconds(5));
    docs.change(documents -> documents.of("orders").remove(DELETED_AS_DOCUMENT));
    docs.change(
        documents ->
            documents
                .of("orders")
                .put(
                    DELETED_AS_DOCUMENT,
                    Samples.row(
                        "{'_id': 1, 'customer_id': 2, 'text': 'new', 'total': 5, 'lines': []}")));
    inStorm(Session::work);

    Row order = sql.contents().of("orders").get(DELETED_AS_DOCUMENT);
    assertThat(order.get("text")).isEqualTo(Samples.text("new"));
    assertThat(order.get(Shop.EXCLUDED)).isEqualTo(Value.Null.NULL);
    assertThat(trash())
        .as("the old lines cannot be restored into the new order")
        .singleElement()
        .matches(item -> item.elements().isEmpty());
  }

  @Test
  void anItemExpiresAfterSevenDays() throws IOException {
    begin(1);
    deleteOnBothSides();
    machine.settle(null);

    world.advance(Duration.ofDays(7).minusHours(1));
    machine.settle(null);
    assertThat(trash()).hasSize(2);
    world.advance(Duration.ofHours(2));
    machine.settle(null);
    assertThat(trash()).isEmpty();
  }

  @AfterEach
  void kill() {
    machine.kill();
  }
}
