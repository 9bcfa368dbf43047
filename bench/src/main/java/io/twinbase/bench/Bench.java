package io.twinbase.bench;

import static io.twinbase.bench.Server.MARIADB;
import static io.twinbase.bench.Server.MONGODB;
import static io.twinbase.bench.Server.MYSQL;
import static io.twinbase.bench.Server.POSTGRES;

import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs the benchmarks that are asked for, and prints their tables. */
@Command(name = "dev/bench", description = "Measures Twinbase beside the floor and the peer.")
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
  private Set<Server> sources = EnumSet.allOf(Server.class);

  @Option(names = "--model", split = ",", description = "Only these of flat, uuid and nested.")
  private Set<Table.Model> models = EnumSet.allOf(Table.Model.class);

  @Option(
      names = "--records",
      description =
          "The size of a table; with MongoDB, a fiftieth. The default is ${DEFAULT-VALUE}.")
  private int records = 1_000_000;

  @Option(names = "--no-peer", description = "Leave out Debezium.")
  private boolean noPeer;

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
    Rates rates = new Rates(!noPeer, !noDelays);
    Batches batches = new Batches();
    Growth growth = new Growth();
    Globals globals = new Globals();
    Migrations migrations = new Migrations();
    try {
      for (Suite suite : EnumSet.copyOf(suites)) {
        switch (suite) {
          case SQL ->
              bothWays(POSTGRES, MARIADB)
                  .forEach(route -> measure(rates, route, Table.Model.UUID, records));
          case DOCUMENTS ->
              Stream.of(POSTGRES, MARIADB)
                  .flatMap(sql -> bothWays(sql, MONGODB))
                  .forEach(route -> measure(rates, route, Table.Model.NESTED, records / 50));
          case BATCHES -> bothWays(MYSQL, MONGODB).forEach(batches::measure);
          case COPIES -> Stream.of(records, 10 * records).forEach(growth::copy);
          case MAPPINGS -> growth.manyMappings();
          case GTM -> globals.measure();
          case GATEWAY -> migrations.measure(records);
          case HOT -> growth.hotRow();
          case APPLICATION -> bothWays(POSTGRES, MARIADB).forEach(growth::application);
        }
      }
    } finally {
      Stream.of(
              rates.rates,
              rates.costs,
              batches.figures,
              growth.figures,
              globals.figures,
              migrations.modes,
              migrations.switches,
              migrations.overhead)
          .filter(Figures::hasRows)
          .forEach(System.out::println);
    }
    if (MONGODB.isEmulated()) {
      System.out.println("† An x86-64 server under emulation, whose own speed says little.");
    }
    rates.plot.save(Path.of("bench/target/benchmarks.png"));
    return 0;
  }

  private Stream<Route> bothWays(Server one, Server other) {
    return Stream.of(new Route(one, other), new Route(other, one))
        .filter(route -> sources.contains(route.source()));
  }

  private void measure(Rates rates, Route route, Table.Model besideFlat, int size) {
    Stream.of(Table.Model.FLAT, besideFlat)
        .filter(models::contains)
        .forEach(model -> rates.measure(route, model, new Load(size)));
  }
}
