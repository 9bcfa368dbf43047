package io.twinbase.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import io.twinbase.config.Config;
import io.twinbase.engine.Twinbase;
import io.twinbase.engine.report.ConflictReport;
import io.twinbase.engine.report.Status;
import io.twinbase.testkit.DedicatedTestServer;
import io.twinbase.testkit.FaultInjectingProxy;
import io.twinbase.testkit.SharedTestServers;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Writers on both sides of nested records, while all else goes wrong. {@code dev/torture} runs it
 * for longer.
 */
@Isolated
final class TortureTest extends DatabaseServerScenario {
  private static final long SEED = Long.getLong("torture.seed", 1);

  private final Random random = new Random(SEED);
  private final Map<Fault, Integer> dealt = new EnumMap<>(Fault.class);
  private final StringBuilder log = new StringBuilder();
  private final Set<Instant> auditPasses = new HashSet<>();
  private DedicatedTestServer sql;
  private DedicatedTestServer mongo;
  private FaultInjectingProxy toSql;
  private FaultInjectingProxy toMongo;
  private Process run;
  private boolean stoppedByUs;
  private boolean gaveUp;

  private enum Fault {
    KILL_TWINBASE,
    END_TWINBASE,
    KILL_SQL,
    KILL_MONGODB,
    CUT_SQL,
    CUT_MONGODB,
    SILENCE_SQL,
    SILENCE_MONGODB
  }

  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS)
  void nothingIsLostOrDoubled() throws Exception {
    System.out.println("Seed " + SEED);
    setUpShop(
        SharedTestServers.valueOf(
            System.getProperty("torture.sql", "postgres").toUpperCase(Locale.ROOT)));
    List<TortureWriter> writers =
        List.of(new TortureWriter(pair, true, SEED), new TortureWriter(pair, false, SEED));
    List<CompletableFuture<Void>> writing =
        writers.stream()
            .map(writer -> CompletableFuture.runAsync(writer, task -> new Thread(task).start()))
            .toList();
    try {
      dealFaults(Integer.getInteger("torture.faults", 10));
    } finally {
      writers.forEach(writer -> writer.writing = false);
    }
    writing.forEach(CompletableFuture::join);
    // Unprompted: a sync would give parked records another try.
    CliProjectFixture.eventually(
        () -> {
          awaitWork(false);
          check(writers);
        });
    noteAuditPass();
    assertThat(auditPasses).isNotEmpty();
    project.kill();
    project.expect(0, "parked", "--json");
    project.expect(0, "sync");
    check(writers);
    System.out.printf(
        "Seed %d: nothing lost or doubled of %d writes in SQL and %d in MongoDB, and no false alarm"
            + " in %d audit passes or more, under %s%n",
        SEED, writers.get(0).steps, writers.get(1).steps, auditPasses.size(), dealt);
  }

  private void setUpShop(SharedTestServers kind) throws IOException {
    sql = closeLater(new DedicatedTestServer(kind));
    mongo = closeLater(new DedicatedTestServer(SharedTestServers.MONGODB));
    toSql = closeLater(new FaultInjectingProxy(sql));
    toMongo = closeLater(new FaultInjectingProxy(mongo));
    open(sql, mongo);
    pair.sql(
        """
        CREATE TABLE orders (id INT PRIMARY KEY, views INT NOT NULL DEFAULT 0, status VARCHAR(20) DEFAULT '', sql_note VARCHAR(20), doc_note VARCHAR(20));
        CREATE TABLE items (id INT PRIMARY KEY, order_id INT NOT NULL, qty INT NOT NULL DEFAULT 0, label VARCHAR(20), FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
        CREATE TABLE journal (id INT PRIMARY KEY, replaced VARCHAR(20))\
        """);
    IntStream.range(0, TortureWriter.SHARED_ORDERS)
        .forEach(
            id ->
                pair.sql(
                    "INSERT INTO orders (id) VALUES (%1$d); INSERT INTO items (id, order_id) VALUES (%1$d, %1$d)"
                        .formatted(id)));
    pair.docs.createCollection("journal");
    pair.configure(
        toSql.url(pair.name) + "?socketTimeout=" + (kind == SharedTestServers.POSTGRES ? 6 : 6000),
        toMongo.url(pair.name) + "&socketTimeoutMS=6000",
        "orders: {between: [shop.orders, docs.orders], merge: {views: sum}, embed: {items: {table:"
            + " items, merge: {qty: sum}}}}");
    run = project.run("Caught up");
  }

  /**
   * Every kind comes once in each round. One time in four, a fault meets the recovery from the
   * last.
   */
  private void dealFaults(int count) throws Exception {
    List<Fault> deck = new ArrayList<>();
    for (int number = 1; number <= count; number++) {
      if (deck.isEmpty()) {
        deck.addAll(List.of(Fault.values()));
        deck.addAll(List.of(Fault.KILL_TWINBASE, Fault.KILL_TWINBASE));
        Collections.shuffle(deck, random);
      }
      boolean recovers = random.nextInt(4) > 0;
      awaitWork(recovers);
      if (recovers && number % 3 == 0) {
        // The background audit gets little time between faults, and a sync audits every record.
        project.twinbase("sync");
      }
      Thread.sleep(random.nextInt(1500));
      noteAuditPass();
      Fault fault = deck.remove(0);
      System.out.println("Fault " + number + " of " + count + ": " + fault);
      dealt.merge(fault, 1, Integer::sum);
      deal(fault);
    }
  }

  /** An audit that never ran could raise no false alarm, so its passes are counted. */
  private void noteAuditPass() {
    Status status = new Twinbase(Config.load(home.resolve("twinbase.yaml"))).status();
    Optional.ofNullable(status.mappings().get(0).audit().lastPassAt()).ifPresent(auditPasses::add);
  }

  private void deal(Fault fault) throws InterruptedException {
    stoppedByUs = fault == Fault.KILL_TWINBASE || fault == Fault.END_TWINBASE;
    switch (fault) {
      case KILL_TWINBASE -> project.kill();
      case END_TWINBASE -> {
        run.destroy();
        run.waitFor();
      }
      case KILL_SQL, KILL_MONGODB -> {
        DedicatedTestServer server = fault == Fault.KILL_SQL ? sql : mongo;
        server.kill();
        server.start();
      }
      case CUT_SQL -> toSql.cut();
      case CUT_MONGODB -> toMongo.cut();
      case SILENCE_SQL -> toSql.silence();
      case SILENCE_MONGODB -> toMongo.silence();
    }
  }

  /**
   * Starts Twinbase again if it has ended, as a supervisor would. With {@code untilItWrites}, it
   * must get on unaided.
   */
  private void awaitWork(boolean untilItWrites) {
    String before = untilItWrites ? pair.receipts() : "";
    CliProjectFixture.eventually(
        () -> {
          if (!run.isAlive()) {
            String said = project.read("log");
            // Only a start may give up, on a store that is down.
            gaveUp |= !stoppedByUs && said.contains("Running");
            stoppedByUs = false;
            log.append(said);
            run = project.start("run");
          }
          assertThat(pair.receipts()).as(this::wholeLog).isNotEqualTo(before);
        });
  }

  private String wholeLog() {
    return log + project.read("log");
  }

  private void check(List<TortureWriter> writers) {
    Map<String, String> expected = new TreeMap<>();
    Map<String, Long> sums = new TreeMap<>();
    writers.forEach(
        writer -> {
          expected.putAll(writer.own);
          writer.sums.forEach((name, amount) -> sums.merge(name, amount, Long::sum));
        });
    sums.forEach((name, total) -> expected.put(name, total.toString()));
    List<Document> documents =
        pair.collection("orders").find().sort(new Document("_id", 1)).into(new ArrayList<>());
    List<ConflictReport> conflicts =
        new Twinbase(Config.load(home.resolve("twinbase.yaml"))).conflicts();
    assertSoftly(
        softly -> {
          softly
              .assertThat(conflicts)
              .filteredOn(conflict -> !conflict.field().equals("status"))
              .as("conflicts in what only one side edits")
              .isEmpty();
          softly
              .assertThat(facts(rowsAsDocuments()))
              .as("the rows, after %s", wholeLog())
              .isEqualTo(expected);
          softly.assertThat(facts(documents)).as("the documents").isEqualTo(expected);
        });

    String statuses = pair.query("SELECT concat('\"', status, '\"') FROM orders ORDER BY id");
    assertThat(
            documents.stream()
                .map(order -> '"' + order.getString("status") + '"')
                .collect(joining("; ")))
        .isEqualTo(statuses);
    String kept = statuses + project.expect(0, "conflicts", "--json").out();
    assertThat(writers.stream().flatMap(writer -> writer.contested.stream()))
        .filteredOn(
            status ->
                !kept.contains('"' + status + '"')
                    && writers.stream().noneMatch(writer -> writer.replaced.contains(status)))
        .as("lost edits")
        .isEmpty();
    assertThat(wholeLog()).doesNotContain("Exception", "orders is paused");
    assertThat(wholeLog()).as("false alarms").doesNotContain("missed a change", "has been broken");
    assertThat(project.twinbase("status", "--json").out()).contains("\"missed_changes\": 0");
    assertThat(gaveUp).as("ended by itself: %s", wholeLog()).isFalse();
  }

  private List<Document> rowsAsDocuments() {
    List<Document> items = rows("SELECT id, order_id, qty, label FROM items");
    return rows("SELECT id AS _id, views, sql_note, doc_note FROM orders").stream()
        .map(
            order ->
                order.append(
                    "items",
                    items.stream()
                        .filter(item -> item.get("order_id").equals(order.get("_id")))
                        .toList()))
        .toList();
  }

  private List<Document> rows(String select) {
    try (Connection connection = sql.connect(pair.name);
        ResultSet result = connection.createStatement().executeQuery(select)) {
      List<Document> rows = new ArrayList<>();
      while (result.next()) {
        Document row = new Document();
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          row.put(result.getMetaData().getColumnLabel(i), result.getObject(i));
        }
        rows.add(row);
      }
      return rows;
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }

  /**
   * In the terms of {@link TortureWriter#own}. Something that is there twice shows as both values.
   */
  private static Map<String, String> facts(List<Document> orders) {
    Map<String, String> facts = new TreeMap<>();
    BiConsumer<String, Object> add =
        (name, value) -> {
          if (value != null && !value.equals(0)) {
            facts.merge(name, value.toString(), (one, other) -> one + " and " + other);
          }
        };
    for (Document order : orders) {
      int id = order.getInteger("_id");
      add.accept("order " + id, id < TortureWriter.SHARED_ORDERS ? null : "there");
      Stream.of("views", "sql_note", "doc_note")
          .forEach(field -> add.accept("order " + id + " " + field, order.get(field)));
      for (Document item : order.getList("items", Document.class)) {
        add.accept("item " + item.get("id") + " qty", item.get("qty"));
        add.accept(
            "item " + item.get("id"),
            item.getInteger("id") < TortureWriter.SHARED_ORDERS
                ? null
                : id + " " + item.get("label"));
      }
    }
    return facts;
  }
}
