package io.twinbase.bench;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * Measures how the gateway affects an application: during a table's copy, during a switch, and for
 * each statement.
 */
final class GatewayMigrationBenchmark {
  private static final List<String> MODES =
      List.of("direct", "blocking-dump", "blocking-transformation");
  private static final String READ = "SELECT name, age FROM %s WHERE id = ?";
  private static final String WRITE = "UPDATE %s SET age = age + 1 WHERE id = ?";
  private static final List<TimedStatement> JOBS =
      List.of(
          new TimedStatement("Read a row", READ, 1000),
          new TimedStatement("Update a row", WRITE, 500),
          new TimedStatement(
              "Read 1,000 rows", "SELECT * FROM %s WHERE id BETWEEN ? AND ? + 999", 60),
          new TimedStatement("Sum the table", "SELECT SUM(age) FROM %s WHERE age <> -?", 4));
  private static final int SWITCHES = 10;

  final BenchmarkResultTable modes =
      new BenchmarkResultTable(
          "The modes of a migration",
          "MariaDB to",
          "Rows",
          "Mode",
          "Total, s",
          "Longest write, ms",
          "Writes p50 / p99, ms",
          "Longest read, ms");
  final BenchmarkResultTable switches =
      new BenchmarkResultTable(
          "The pause at a switch",
          "MariaDB and",
          "Way",
          "Writes held, median / longest, ms",
          "Longest write, ms");
  final BenchmarkResultTable overhead =
      new BenchmarkResultTable(
          "The gateway's overhead: median ms (times MariaDB's own)",
          "Other side",
          "Statement",
          "MariaDB itself",
          "Passed through",
          "Switched");

  private record TimedStatement(String title, String sql, int times) {}

  private interface Opener {
    Connection open() throws SQLException;
  }

  /** The duration of each statement that ran while some other work was going on. */
  private record StatementLatencies(LatencySamples writes, LatencySamples reads) {}

  void measure(int records) {
    String space = "/" + BenchmarkDatabase.NAME + System.currentTimeMillis();
    measure(
        "HBase",
        "{url: '"
            + requireNonNull(System.getenv("TWINBASE_HBASE"), "Run dev/bench.")
            + space
            + "', layout: phoenix}",
        records / 20);
    measure(
        BenchmarkServer.MONGODB.toString(),
        "'" + BenchmarkServer.MONGODB.uri() + space + "'",
        records / 100);
  }

  private void measure(String title, String documents, int rows) {
    List<String> tables = List.of("warm", "t0", "t1", "t2");
    try (BenchmarkDatabase database = BenchmarkServer.MARIADB.connect()) {
      database.clear();
      for (String name : tables) {
        BenchmarkPassengerTable table =
            new BenchmarkPassengerTable(name, BenchmarkPassengerTable.Model.FLAT);
        database.create(table);
        BenchmarkPassengerRecord.inBatches(
            BenchmarkPassengerRecord.numbered(1, rows), batch -> database.insert(table, batch));
      }
    }
    try (BenchmarkGatewayProcess run = new BenchmarkGatewayProcess(documents, tables)) {
      measureDuring(run, "warm", rows, () -> run.post("mappings/warm/migrate", ""));
      for (String mode : MODES) {
        String table = "t" + MODES.indexOf(mode);
        LatencySamples total = new LatencySamples();
        StatementLatencies latencies =
            measureDuring(
                run,
                table,
                rows,
                () ->
                    total.time(
                        () ->
                            run.post(
                                "mappings/" + table + "/migrate", "{'mode': '" + mode + "'}")));
        modes.add(
            title,
            BenchmarkResultTable.number(rows),
            mode,
            BenchmarkResultTable.number(total.percentile(50) / 1000),
            BenchmarkResultTable.number(latencies.writes().percentile(100)),
            BenchmarkResultTable.spread(latencies.writes()),
            BenchmarkResultTable.number(latencies.reads().percentile(100)));
      }
      run.post("verify", "{'mapping': 't0'}");
      measureStatements(title, run, rows);
      measureSwitches(title, run, rows);
    }
  }

  private static void route(BenchmarkGatewayProcess run, boolean back) {
    run.post("switch", "{'mappings': ['t0'], 'back': " + back + "}");
  }

  private void measureStatements(String title, BenchmarkGatewayProcess run, int rows) {
    Opener itself =
        () ->
            DriverManager.getConnection(
                BenchmarkServer.MARIADB.jdbcUrl(BenchmarkDatabase.NAME),
                BenchmarkServer.MARIADB.uri().getUserInfo(),
                "");
    for (TimedStatement job : JOBS) {
      double own = median(itself, job, rows);
      double passed = median(run::connect, job, rows);
      route(run, false);
      double switched = median(run::connect, job, rows);
      route(run, true);
      overhead.add(
          title,
          job.title(),
          BenchmarkResultTable.number(own),
          BenchmarkResultTable.share(passed, own),
          BenchmarkResultTable.share(switched, own));
    }
  }

  /** Returns a statement's median time. The first two of three rounds are a warm-up. */
  private static double median(Opener opener, TimedStatement job, int rows) {
    AtomicInteger left = new AtomicInteger(3 * job.times());
    return new LatencySamples(
            repeat(
                    opener,
                    job.sql().formatted("t0"),
                    rows - 1000,
                    Duration.ZERO,
                    () -> left.getAndDecrement() > 0)
                .millis()
                .subList(2 * job.times(), 3 * job.times()))
        .percentile(50);
  }

  private void measureSwitches(String title, BenchmarkGatewayProcess run, int rows) {
    Map<Boolean, LatencySamples> writes =
        Map.of(false, new LatencySamples(), true, new LatencySamples());
    Map<Boolean, LatencySamples> pauses =
        Map.of(false, new LatencySamples(), true, new LatencySamples());
    for (int i = 0; i < 2 * SWITCHES; i++) {
      boolean back = i % 2 == 1;
      requireNonNull(writes.get(back))
          .millis()
          .addAll(measureDuring(run, "t0", rows, () -> route(run, back)).writes().millis());
      requireNonNull(pauses.get(back)).millis().add(run.lastPause());
    }
    for (boolean back : List.of(false, true)) {
      LatencySamples held = requireNonNull(pauses.get(back));
      switches.add(
          title,
          back ? "Back" : "Over",
          BenchmarkResultTable.number(held.percentile(50))
              + " / "
              + BenchmarkResultTable.number(held.percentile(100)),
          BenchmarkResultTable.number(requireNonNull(writes.get(back)).percentile(100)));
    }
  }

  /**
   * Measures one writing and one reading connection, each pausing 10 ms between statements, from
   * shortly before some work until shortly after it.
   */
  private static StatementLatencies measureDuring(
      BenchmarkGatewayProcess run, String table, int rows, Runnable work) {
    AtomicBoolean going = new AtomicBoolean(true);
    List<CompletableFuture<LatencySamples>> both =
        Stream.of(WRITE, READ)
            .map(
                sql ->
                    CompletableFuture.supplyAsync(
                        () ->
                            repeat(
                                run::connect,
                                sql.formatted(table),
                                rows,
                                Duration.ofMillis(10),
                                going::get),
                        task -> new Thread(task).start()))
            .toList();
    try {
      ReplicationBenchmarkFixture.pause(Duration.ofMillis(500));
      work.run();
      ReplicationBenchmarkFixture.pause(Duration.ofMillis(200));
    } finally {
      going.set(false);
    }
    return new StatementLatencies(both.get(0).join(), both.get(1).join());
  }

  private static LatencySamples repeat(
      Opener opener, String sql, int keys, Duration rest, BooleanSupplier goOn) {
    LatencySamples samples = new LatencySamples();
    long parameters = sql.chars().filter(letter -> letter == '?').count();
    try (Connection connection = opener.open();
        PreparedStatement statement = connection.prepareStatement(sql)) {
      for (Random random = new Random(1);
          goOn.getAsBoolean();
          ReplicationBenchmarkFixture.pause(rest)) {
        long began = System.nanoTime();
        int key = 1 + random.nextInt(keys);
        for (int place = 1; place <= parameters; place++) {
          statement.setInt(place, key);
        }
        if (statement.execute()) {
          for (ResultSet rows = statement.getResultSet(); rows.next(); ) {
            requireNonNull(rows.getObject(1));
          }
        }
        samples.millis().add((System.nanoTime() - began) / 1e6);
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    return samples;
  }
}
