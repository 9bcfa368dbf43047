package io.twinbase.bench;

import java.util.List;

/**
 * The work of one run: a table of {@code size} records, as many inserts, and updates to some of
 * both.
 */
record BenchmarkWorkload(int size) {
  /** Enough for the JVM to compile the path, however small the load. */
  BenchmarkWorkload warm() {
    return new BenchmarkWorkload(Math.max(size / 4, Math.min(size, 50_000)));
  }

  List<PassengerRecord> first() {
    return PassengerRecord.numbered(1, size);
  }

  List<PassengerRecord> inserts() {
    return PassengerRecord.numbered(size + 1L, size);
  }

  List<PassengerRecord> updates() {
    return PassengerRecord.aged(2 * size, size * 3 / 10);
  }

  /** The first number of one of the ranges that lie beyond the load's own. */
  long spare(int range) {
    return (2L + range) * size + 10_000L * range + 1;
  }
}
