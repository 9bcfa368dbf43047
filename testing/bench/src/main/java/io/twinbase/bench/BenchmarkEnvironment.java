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

/** Two empty databases and a folder, and the ways to time a change from one to the other. */
final class BenchmarkEnvironment implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(15);
  private static final Duration POLL = Duration.ofNanos(500_000);
  private static final Duration SLOW_POLL = Duration.ofMillis(10);

  final SourceTargetPair pair;
  final Path folder;
  final BenchmarkDatabase source;
  final BenchmarkDatabase target;

  /**
   * How long single changes took to show, and between them as many commits made straight to the
   * target.
   */
  record ReplicationDelays(LatencySamples crossing, LatencySamples direct) {}

  interface Io<T> {
    T run() throws IOException;
  }

  BenchmarkEnvironment(SourceTargetPair pair) {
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

  BenchmarkTable create(String name, BenchmarkTable.Model model) {
    BenchmarkTable table = new BenchmarkTable(name, model);
    source.create(table);
    target.create(table);
    return table;
  }

  void insert(BenchmarkTable table, List<PassengerRecord> passengers) {
    PassengerRecord.inBatches(passengers, batch -> source.insert(table, batch));
  }

  void update(BenchmarkTable table, List<PassengerRecord> passengers) {
    PassengerRecord.inBatches(passengers, batch -> source.update(table, batch));
  }

  /**
   * The seconds from the end of {@code release} until the sides are equal. Comparing them is not
   * part of that.
   */
  double drain(BenchmarkTable table, List<PassengerRecord> written, Runnable release) {
    release.run();
    long began = System.nanoTime();
    awaitAll(target, table, written);
    while (true) {
      long ended = System.nanoTime();
      if (target.totals(table).equals(source.totals(table))) {
        return (ended - began) / 1e9;
      }
      checkDeadline(began);
    }
  }

  /**
   * Looks for some from all over, as they need not arrive in the order in which they were written.
   */
  void awaitAll(BenchmarkDatabase side, BenchmarkTable table, List<PassengerRecord> written) {
    Duration poll =
        pair.hasDocuments() && BenchmarkServer.MONGODB.isEmulated()
            ? SLOW_POLL.multipliedBy(5)
            : SLOW_POLL;
    for (int i = 1; i <= 20; i++) {
      awaitAge(side, table, written.get((written.size() - 1) * i / 20), poll);
    }
  }

  /** Single inserts at twenty a second, numbered from {@code first}. */
  ReplicationDelays delays(BenchmarkTable table, BenchmarkTable floor, long first, int count) {
    ReplicationDelays delays = new ReplicationDelays(new LatencySamples(), new LatencySamples());
    Random random = new Random(first);
    for (PassengerRecord passenger : PassengerRecord.numbered(first, count)) {
      source.insert(table, List.of(passenger));
      delays.crossing().time(() -> awaitAge(target, table, passenger, POLL));
      pause(Duration.ofMillis(random.nextInt(12, 36)));
      delays
          .direct()
          .time(
              () -> {
                target.insert(floor, List.of(passenger));
                awaitAge(target, floor, passenger, POLL);
              });
      pause(Duration.ofMillis(random.nextInt(12, 36)));
    }
    return delays;
  }

  /**
   * Single inserts, each after the last has shown, so that the path of one change is compiled too.
   */
  void warmUp(BenchmarkTable table, long first, int count) {
    for (PassengerRecord passenger : PassengerRecord.numbered(first, count)) {
      source.insert(table, List.of(passenger));
      awaitAge(target, table, passenger, POLL);
    }
  }

  static void awaitAge(
      BenchmarkDatabase database, BenchmarkTable table, PassengerRecord passenger, Duration poll) {
    await(poll, () -> database.age(table, passenger).equals(OptionalInt.of(passenger.age())));
  }

  /** A figure counts only if every value has arrived. */
  void requireEqual(BenchmarkTable table) {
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
    if (System.nanoTime() - began > PATIENCE.toNanos()) {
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
