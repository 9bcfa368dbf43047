package io.twinbase.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * Provides two empty databases and a folder for one benchmark, and times the replication of changes
 * from the source to the target.
 */
final class ReplicationBenchmarkFixture implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofMinutes(15);
  private static final Duration POLL = Duration.ofNanos(500_000);
  private static final Duration SLOW_POLL = Duration.ofMillis(10);

  final BenchmarkServerPair pair;
  final Path folder;
  final BenchmarkDatabase source;
  final BenchmarkDatabase target;

  /**
   * The replication delays of single changes, and the times of as many direct commits to the target
   * that were made in between.
   */
  record ReplicationDelays(LatencySamples replicated, LatencySamples direct) {}

  interface Io<T> {
    T run() throws IOException;
  }

  ReplicationBenchmarkFixture(BenchmarkServerPair pair) {
    this.pair = pair;
    folder =
        io(
            () ->
                Files.createTempDirectory(
                    Files.createDirectories(Path.of("testing/bench/target/runs").toAbsolutePath()),
                    ""));
    source = pair.source().connect();
    target = pair.target().connect();
    source.clear();
    target.clear();
  }

  BenchmarkPassengerTable create(String name, BenchmarkPassengerTable.Model model) {
    BenchmarkPassengerTable table = new BenchmarkPassengerTable(name, model);
    source.create(table);
    target.create(table);
    return table;
  }

  void insert(BenchmarkPassengerTable table, List<BenchmarkPassengerRecord> passengers) {
    BenchmarkPassengerRecord.inBatches(passengers, batch -> source.insert(table, batch));
  }

  void update(BenchmarkPassengerTable table, List<BenchmarkPassengerRecord> passengers) {
    BenchmarkPassengerRecord.inBatches(passengers, batch -> source.update(table, batch));
  }

  void delete(BenchmarkPassengerTable table, List<BenchmarkPassengerRecord> passengers) {
    BenchmarkPassengerRecord.inBatches(passengers, batch -> source.delete(table, batch));
  }

  /**
   * Returns the seconds from the end of {@code release} until the sides are equal, not counting the
   * final comparison.
   */
  double drain(
      BenchmarkPassengerTable table, List<BenchmarkPassengerRecord> written, Runnable release) {
    return drain(table, release, () -> awaitAll(target, table, written));
  }

  /** Like {@link #drain}, for a backlog of deletes. */
  double drainDeletes(
      BenchmarkPassengerTable table, List<BenchmarkPassengerRecord> deleted, Runnable release) {
    return drain(
        table,
        release,
        () -> awaitSample(deleted, passenger -> target.age(table, passenger).isEmpty()));
  }

  private double drain(BenchmarkPassengerTable table, Runnable release, Runnable awaitSample) {
    release.run();
    long began = System.nanoTime();
    awaitSample.run();
    while (true) {
      long ended = System.nanoTime();
      if (target.totals(table).equals(source.totals(table))) {
        return (ended - began) / 1e9;
      }
      checkDeadline(began);
    }
  }

  /**
   * Waits for a sample of records from across the whole list, because records need not arrive in
   * the order in which they were written.
   */
  void awaitAll(
      BenchmarkDatabase side,
      BenchmarkPassengerTable table,
      List<BenchmarkPassengerRecord> written) {
    awaitSample(
        written, passenger -> side.age(table, passenger).equals(OptionalInt.of(passenger.age())));
  }

  private void awaitSample(
      List<BenchmarkPassengerRecord> written, Predicate<BenchmarkPassengerRecord> hasArrived) {
    Duration poll =
        pair.hasDocuments() && BenchmarkServer.MONGODB.isEmulated()
            ? SLOW_POLL.multipliedBy(5)
            : SLOW_POLL;
    for (int i = 1; i <= 20; i++) {
      BenchmarkPassengerRecord passenger = written.get((written.size() - 1) * i / 20);
      await(poll, () -> hasArrived.test(passenger));
    }
  }

  /**
   * Measures the delays of single inserts, at about twenty a second. The records are numbered from
   * {@code first}.
   */
  ReplicationDelays delays(
      BenchmarkPassengerTable table, BenchmarkPassengerTable baselineTable, long first, int count) {
    ReplicationDelays delays = new ReplicationDelays(new LatencySamples(), new LatencySamples());
    Random random = new Random(first);
    for (BenchmarkPassengerRecord passenger : BenchmarkPassengerRecord.numbered(first, count)) {
      source.insert(table, List.of(passenger));
      delays.replicated().time(() -> awaitAge(target, table, passenger, POLL));
      pause(Duration.ofMillis(random.nextInt(12, 36)));
      delays
          .direct()
          .time(
              () -> {
                target.insert(baselineTable, List.of(passenger));
                awaitAge(target, baselineTable, passenger, POLL);
              });
      pause(Duration.ofMillis(random.nextInt(12, 36)));
    }
    return delays;
  }

  /** Like {@link #delays}, for inserts that each follow a second without any change. */
  LatencySamples delaysAfterPauses(BenchmarkPassengerTable table, long first, int count) {
    LatencySamples delays = new LatencySamples();
    for (BenchmarkPassengerRecord passenger : BenchmarkPassengerRecord.numbered(first, count)) {
      pause(Duration.ofSeconds(1));
      source.insert(table, List.of(passenger));
      delays.time(() -> awaitAge(target, table, passenger, POLL));
    }
    return delays;
  }

  /**
   * Inserts records one at a time and waits for each to replicate, so that the JIT also compiles
   * the path of a single change.
   */
  void warmUp(BenchmarkPassengerTable table, long first, int count) {
    for (BenchmarkPassengerRecord passenger : BenchmarkPassengerRecord.numbered(first, count)) {
      source.insert(table, List.of(passenger));
      awaitAge(target, table, passenger, POLL);
    }
  }

  static void awaitAge(
      BenchmarkDatabase database,
      BenchmarkPassengerTable table,
      BenchmarkPassengerRecord passenger,
      Duration poll) {
    await(poll, () -> database.age(table, passenger).equals(OptionalInt.of(passenger.age())));
  }

  /**
   * Throws unless the sides are equal, because a measurement counts only if every value has
   * arrived.
   */
  void requireEqual(BenchmarkPassengerTable table) {
    if (source.fingerprint(table) != target.fingerprint(table)) {
      throw new IllegalStateException(
          pair + ": the sides of " + table.name() + " differ; see " + folder);
    }
  }

  static void await(Duration poll, BooleanSupplier done) {
    for (long began = System.nanoTime(); !done.getAsBoolean(); pause(poll)) {
      checkDeadline(began);
    }
  }

  private static void checkDeadline(long began) {
    if (System.nanoTime() - began > TIMEOUT.toNanos()) {
      throw new IllegalStateException("Gave up waiting; the logs are in testing/bench/target/runs");
    }
  }

  static void pause(Duration time) {
    LockSupport.parkNanos(time.toNanos());
  }

  static double seconds(Runnable work) {
    long began = System.nanoTime();
    work.run();
    return (System.nanoTime() - began) / 1e9;
  }

  static <T> T io(Io<T> work) {
    try {
      return work.run();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    for (BenchmarkDatabase database : List.of(source, target)) {
      database.clear();
      database.close();
    }
  }
}
