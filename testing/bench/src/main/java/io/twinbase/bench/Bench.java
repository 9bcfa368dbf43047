package io.twinbase.bench;

import static io.twinbase.bench.BenchmarkPassengerTable.Model.FLAT;
import static io.twinbase.bench.BenchmarkPassengerTable.Model.NESTED;
import static io.twinbase.bench.BenchmarkPassengerTable.Model.OBJECTID;
import static io.twinbase.bench.BenchmarkPassengerTable.Model.UUID;
import static io.twinbase.bench.BenchmarkServer.MARIADB;
import static io.twinbase.bench.BenchmarkServer.MONGODB;
import static io.twinbase.bench.BenchmarkServer.MYSQL;
import static io.twinbase.bench.BenchmarkServer.POSTGRES;

import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs the benchmarks that are asked for, and prints their tables. */
@Command(name = "dev/bench", description = "Measures Twinbase beside direct writes and Debezium.")
public final class Bench implements Callable<Integer> {
  enum Suite {
    SQL,
    DOCUMENTS,
    BATCHES,
    COPIES,
    MAPPINGS,
    HOT,
    APPLICATION,
    GTM,
    GATEWAY
  }

  @Parameters(
      paramLabel = "SUITE",
      description = "Any of ${COMPLETION-CANDIDATES}. Without one, all run.")
  private Set<Suite> suites = EnumSet.allOf(Suite.class);

  @Option(
      names = "--from",
      split = ",",
      description = "Only the routes from these: ${COMPLETION-CANDIDATES}.")
  private Set<BenchmarkServer> sources = EnumSet.allOf(BenchmarkServer.class);

  @Option(
      names = "--model",
      split = ",",
      description = "Only these of flat, uuid, nested and objectid.")
  private Set<BenchmarkPassengerTable.Model> models =
      EnumSet.allOf(BenchmarkPassengerTable.Model.class);

  @Option(
      names = "--records",
      description =
          "The size of a table; with MongoDB, a fiftieth. The default is ${DEFAULT-VALUE}.")
  private int records = 1_000_000;

  @Option(names = "--no-peer", description = "Leave out Debezium.")
  private boolean noPeer;

  @Option(
      names = "--against",
      paramLabel = "COMMIT",
      description = "Also measure that commit, in the suites sql and documents.")
  private @Nullable Path otherCheckout;

  @Option(
      names = "--quick",
      description =
          "Measure only the rates of 200,000 flat records from PostgreSQL to MariaDB, without"
              + " Debezium.")
  private boolean quick;

  @Option(names = "--no-delays", description = "Measure only rates.")
  private boolean noDelays;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this.")
  boolean help;

  private Bench() {}

  public static void main(String[] words) {
    System.exit(
        new CommandLine(new Bench()).setCaseInsensitiveEnumValuesAllowed(true).execute(words));
  }

  @Override
  public Integer call() throws IOException {
    if (quick) {
      selectQuickRun();
    }
    List<TwinbaseBuild> builds =
        otherCheckout == null
            ? List.of(TwinbaseBuild.CURRENT)
            : List.of(TwinbaseBuild.in(otherCheckout), TwinbaseBuild.CURRENT);
    ThroughputBenchmark benchmark = new ThroughputBenchmark(builds, !noPeer, !noDelays);
    TransactionSizeBenchmark transactionSizeBenchmark = new TransactionSizeBenchmark();
    ScalabilityBenchmark scalabilityBenchmark = new ScalabilityBenchmark();
    GtmBenchmark gtmBenchmark = new GtmBenchmark();
    GatewayMigrationBenchmark gatewayMigrationBenchmark = new GatewayMigrationBenchmark();
    try {
      for (Suite suite : EnumSet.copyOf(suites)) {
        switch (suite) {
          case SQL ->
              bothWays(POSTGRES, MARIADB)
                  .forEach(pair -> measure(benchmark, pair, records, FLAT, UUID));
          case DOCUMENTS ->
              bothWays(POSTGRES, MONGODB)
                  .forEach(pair -> measure(benchmark, pair, records / 50, FLAT, NESTED, OBJECTID));
          case BATCHES -> bothWays(MYSQL, MONGODB).forEach(transactionSizeBenchmark::measure);
          case COPIES -> Stream.of(records, 10 * records).forEach(scalabilityBenchmark::copy);
          case MAPPINGS -> scalabilityBenchmark.manyMappings();
          case GTM -> gtmBenchmark.measure();
          case GATEWAY -> gatewayMigrationBenchmark.measure(records);
          case HOT -> scalabilityBenchmark.hotRow();
          case APPLICATION ->
              bothWays(POSTGRES, MARIADB).forEach(scalabilityBenchmark::application);
        }
      }
    } finally {
      Stream.of(
              benchmark.rates,
              benchmark.costs,
              transactionSizeBenchmark.results,
              scalabilityBenchmark.results,
              gtmBenchmark.results,
              gatewayMigrationBenchmark.modes,
              gatewayMigrationBenchmark.switches,
              gatewayMigrationBenchmark.overhead)
          .filter(BenchmarkResultTable::hasRows)
          .forEach(System.out::println);
    }
    if (MONGODB.isEmulated()) {
      System.out.println("† An x86-64 server under emulation, whose own speed says little.");
    }
    benchmark.chart.save(Path.of("testing/bench/target/benchmarks.png"));
    return 0;
  }

  private void selectQuickRun() {
    suites = EnumSet.of(Suite.SQL);
    sources = EnumSet.of(POSTGRES);
    models = EnumSet.of(FLAT);
    records = 200_000;
    noPeer = true;
    noDelays = true;
  }

  private Stream<BenchmarkServerPair> bothWays(BenchmarkServer one, BenchmarkServer other) {
    return Stream.of(new BenchmarkServerPair(one, other), new BenchmarkServerPair(other, one))
        .filter(pair -> sources.contains(pair.source()));
  }

  private void measure(
      ThroughputBenchmark benchmark,
      BenchmarkServerPair pair,
      int size,
      BenchmarkPassengerTable.Model... offered) {
    Stream.of(offered)
        .filter(models::contains)
        .forEach(model -> benchmark.measure(pair, model, new BenchmarkWorkload(size)));
  }
}
