package io.twinbase.bench;

import static io.twinbase.bench.BenchmarkResultTable.number;
import static io.twinbase.bench.BenchmarkResultTable.numbers;
import static io.twinbase.bench.BenchmarkResultTable.share;
import static io.twinbase.bench.BenchmarkResultTable.spread;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.DoubleSupplier;

/**
 * Compares Twinbase with Debezium and with direct writes, for each source and target. It measures
 * the catch-up rate, the replication delay, and the use of CPU and memory.
 */
final class ThroughputBenchmark {
  private static final int SAMPLES = 400;
  private static final int SAMPLES_AFTER_PAUSES = 15;

  final BenchmarkResultTable rates =
      new BenchmarkResultTable(
          "Records a second, and their share of direct writes",
          "Route",
          "Records",
          "",
          "Direct: copy / inserts / updates / deletes",
          "Initial copy",
          "Inserts",
          "Updates",
          "Deletes",
          "Inserts on both sides",
          "JVM µs: insert / update / delete");
  final BenchmarkResultTable costs =
      new BenchmarkResultTable(
          "Delay and cost",
          "Route",
          "",
          "Delay p50 / p99, ms",
          "Direct commit and look, p50",
          "p50 in direct commits",
          "p50 after a pause, ms",
          "Idle CPU, % of a core",
          "Peak memory, MiB",
          "Start to first row, s");
  final ThroughputChart chart = new ThroughputChart();

  private final List<TwinbaseBuild> builds;
  private final boolean withDebezium;
  private final boolean withDelays;

  /**
   * How many records of a backlog replicated in a second, and the replicator's CPU time for each.
   */
  private record Drained(double rate, double cpuMicros) {}

  private record CatchUpRates(Drained inserts, Drained updates) {}

  ThroughputBenchmark(List<TwinbaseBuild> builds, boolean withDebezium, boolean withDelays) {
    this.builds = builds;
    this.withDebezium = withDebezium;
    this.withDelays = withDelays;
  }

  void measure(
      BenchmarkServerPair pair, BenchmarkPassengerTable.Model model, BenchmarkWorkload load) {
    // Debezium would take too long on the whole workload.
    BenchmarkWorkload fifth = new BenchmarkWorkload(load.size() / 5);
    Optional<CatchUpRates> debezium =
        model == BenchmarkPassengerTable.Model.FLAT && withDebezium
            ? Optional.of(measureDebezium(pair, fifth))
            : Optional.empty();
    for (TwinbaseBuild build : builds) {
      try (ReplicationBenchmarkFixture environment = new ReplicationBenchmarkFixture(pair)) {
        DirectWriteBaseline baseline = DirectWriteBaseline.measure(environment, model, load);
        measure(build, environment, baseline, load);
        if (build.equals(TwinbaseBuild.CURRENT)) {
          debezium.ifPresent(its -> addDebezium(pair, fifth, its, baseline));
        }
      }
    }
  }

  private void measure(
      TwinbaseBuild build,
      ReplicationBenchmarkFixture environment,
      DirectWriteBaseline baseline,
      BenchmarkWorkload load) {
    BenchmarkPassengerTable.Model model = baseline.table().model();
    boolean flat = model == BenchmarkPassengerTable.Model.FLAT;
    BenchmarkPassengerTable warm = environment.create("warm", model);
    BenchmarkPassengerTable table = environment.create("passenger", model);
    environment.insert(warm, load.warm().first());
    environment.insert(table, load.first());
    long began = System.nanoTime();
    try (TwinbaseReplicator twinbase =
        new TwinbaseReplicator(build, environment, TwinbaseReplicator.mapping(warm))) {
      double start = untilFirstRow(environment, warm, began);
      twinbase.awaitCaughtUp();
      catchUp(environment, twinbase, warm, load.warm());
      deletes(environment, twinbase, warm, load.warm());
      double copy = load.size() / environment.drain(table, load.first(), () -> twinbase.add(table));
      CatchUpRates catchUp = catchUp(environment, twinbase, table, load);
      Drained deletes = deletes(environment, twinbase, table, load);
      double both = bothSides(environment, twinbase, table, load);
      if (flat && withDelays) {
        addCosts(build.name(), environment, twinbase, table, baseline.table(), load, start);
      }
      environment.requireEqual(table);
      rates.add(
          environment.pair,
          number(load.size()) + " " + model,
          build.name(),
          numbers(baseline.copy(), baseline.inserts(), baseline.updates(), baseline.deletes()),
          share(copy, baseline.copy()),
          share(catchUp.inserts().rate(), baseline.inserts()),
          share(catchUp.updates().rate(), baseline.updates()),
          share(deletes.rate(), baseline.deletes()),
          number(both),
          numbers(
              catchUp.inserts().cpuMicros(), catchUp.updates().cpuMicros(), deletes.cpuMicros()));
      if (flat && build.equals(TwinbaseBuild.CURRENT)) {
        chart.add(
            environment.pair,
            copy / baseline.copy(),
            catchUp.inserts().rate() / baseline.inserts(),
            catchUp.updates().rate() / baseline.updates());
      }
    }
  }

  private void addDebezium(
      BenchmarkServerPair pair,
      BenchmarkWorkload load,
      CatchUpRates catchUp,
      DirectWriteBaseline baseline) {
    rates.add(
        pair,
        number(load.size()) + " flat",
        "Debezium",
        "",
        "",
        share(catchUp.inserts().rate(), baseline.inserts()),
        share(catchUp.updates().rate(), baseline.updates()),
        "",
        "",
        numbers(catchUp.inserts().cpuMicros(), catchUp.updates().cpuMicros()));
    chart.addDebezium(catchUp.inserts().rate() / baseline.inserts());
  }

  private CatchUpRates measureDebezium(BenchmarkServerPair pair, BenchmarkWorkload load) {
    try (ReplicationBenchmarkFixture environment = new ReplicationBenchmarkFixture(pair);
        DebeziumReplicator debezium = new DebeziumReplicator(environment)) {
      BenchmarkPassengerTable table =
          environment.create("passenger", BenchmarkPassengerTable.Model.FLAT);
      BenchmarkPassengerTable baselineTable =
          environment.create("floor", BenchmarkPassengerTable.Model.FLAT);
      // Debezium's snapshot serves as its warm-up.
      environment.insert(table, load.first());
      long began = System.nanoTime();
      debezium.start();
      double start = untilFirstRow(environment, table, began);
      environment.drain(table, load.first(), () -> {});
      List<BenchmarkPassengerRecord> more =
          BenchmarkPassengerRecord.numbered(load.spare(0), load.size() / 2);
      environment.drain(table, more, () -> environment.insert(table, more));
      CatchUpRates catchUp = catchUp(environment, debezium, table, load);
      if (withDelays) {
        addCosts("Debezium", environment, debezium, table, baselineTable, load, start);
      }
      environment.requireEqual(table);
      return catchUp;
    }
  }

  private static double untilFirstRow(
      ReplicationBenchmarkFixture environment, BenchmarkPassengerTable table, long began) {
    ReplicationBenchmarkFixture.await(
        Duration.ofMillis(10), () -> environment.target.totals(table).count() > 0);
    return (System.nanoTime() - began) / 1e9;
  }

  private static CatchUpRates catchUp(
      ReplicationBenchmarkFixture environment,
      MeasuredReplicator replicator,
      BenchmarkPassengerTable table,
      BenchmarkWorkload load) {
    List<BenchmarkPassengerRecord> updates = load.updates();
    return new CatchUpRates(
        drained(
            replicator,
            load.size(),
            () ->
                environment.drain(
                    table,
                    load.inserts(),
                    () -> replicator.whileFrozen(() -> environment.insert(table, load.inserts())))),
        drained(
            replicator,
            updates.size(),
            () ->
                environment.drain(
                    table,
                    updates,
                    () -> replicator.whileFrozen(() -> environment.update(table, updates)))));
  }

  private static Drained deletes(
      ReplicationBenchmarkFixture environment,
      MeasuredReplicator replicator,
      BenchmarkPassengerTable table,
      BenchmarkWorkload load) {
    List<BenchmarkPassengerRecord> deletes = load.deletes();
    return drained(
        replicator,
        deletes.size(),
        () ->
            environment.drainDeletes(
                table,
                deletes,
                () -> replicator.whileFrozen(() -> environment.delete(table, deletes))));
  }

  private static Drained drained(
      MeasuredReplicator replicator, int records, DoubleSupplier secondsToDrain) {
    Duration before = replicator.cpu();
    double seconds = secondsToDrain.getAsDouble();
    return new Drained(records / seconds, replicator.cpu().minus(before).toNanos() / 1e3 / records);
  }

  private static double bothSides(
      ReplicationBenchmarkFixture environment,
      MeasuredReplicator twinbase,
      BenchmarkPassengerTable table,
      BenchmarkWorkload load) {
    List<BenchmarkPassengerRecord> here =
        BenchmarkPassengerRecord.numbered(load.spare(0), load.size() / 5);
    List<BenchmarkPassengerRecord> there =
        BenchmarkPassengerRecord.numbered(load.spare(1), here.size());
    twinbase.whileFrozen(
        () -> {
          environment.insert(table, here);
          BenchmarkPassengerRecord.inBatches(
              there, batch -> environment.target.insert(table, batch));
        });
    double back =
        ReplicationBenchmarkFixture.seconds(
            () -> environment.awaitAll(environment.source, table, there));
    return 2 * here.size() / (back + environment.drain(table, here, () -> {}));
  }

  private void addCosts(
      String name,
      ReplicationBenchmarkFixture environment,
      MeasuredReplicator replicator,
      BenchmarkPassengerTable table,
      BenchmarkPassengerTable baselineTable,
      BenchmarkWorkload load,
      double start) {
    boolean slow = environment.pair.hasDocuments() && BenchmarkServer.MONGODB.isEmulated();
    environment.warmUp(table, load.spare(2), slow ? 200 : 1500);
    ReplicationBenchmarkFixture.ReplicationDelays delays =
        environment.delays(table, baselineTable, load.spare(3), slow ? SAMPLES / 4 : SAMPLES);
    double direct = delays.direct().percentile(50);
    costs.add(
        environment.pair,
        name,
        spread(delays.replicated()),
        number(direct),
        number(delays.replicated().percentile(50) / direct),
        number(
            environment
                .delaysAfterPauses(table, load.spare(4), SAMPLES_AFTER_PAUSES)
                .percentile(50)),
        number(replicator.idleCpu()),
        replicator.peakMebibytes(),
        number(start));
  }
}
