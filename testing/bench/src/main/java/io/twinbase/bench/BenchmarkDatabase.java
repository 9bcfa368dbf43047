package io.twinbase.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/**
 * One connection to the benchmark's database on a server. Each write uses one statement or bulk
 * write for each table.
 */
sealed interface BenchmarkDatabase extends AutoCloseable
    permits SqlBenchmarkDatabase, MongoBenchmarkDatabase {
  String NAME = "twinbase_bench";

  /** A summary of a table that is cheap to compare while waiting for replication. */
  record Totals(long count, long ages) {}

  void create(BenchmarkPassengerTable table);

  void insert(BenchmarkPassengerTable table, List<BenchmarkPassengerRecord> batch);

  /** Writes the ages of the given passengers. */
  void update(BenchmarkPassengerTable table, List<BenchmarkPassengerRecord> batch);

  void delete(BenchmarkPassengerTable table, List<BenchmarkPassengerRecord> batch);

  /** Returns a passenger's stored age, or empty if the passenger does not exist. */
  OptionalInt age(BenchmarkPassengerTable table, BenchmarkPassengerRecord passenger);

  Totals totals(BenchmarkPassengerTable table);

  /**
   * Returns a sum of checksums over every value of every row. Equal data gives the same sum in any
   * kind of store.
   */
  long fingerprint(BenchmarkPassengerTable table);

  static long checksum(Stream<?> values) {
    CRC32 sum = new CRC32();
    sum.update(values.map(String::valueOf).collect(joining("|")).getBytes(UTF_8));
    return sum.getValue();
  }

  /** Removes all tables, and everything that a replicator has installed. */
  void clear();

  @Override
  void close();
}
