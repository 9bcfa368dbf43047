package io.twinbase.bench;

import java.time.Duration;
import java.util.List;

/** A replicator that the benchmark measures: Twinbase or Debezium. */
sealed interface MeasuredReplicator extends AutoCloseable
    permits TwinbaseReplicator, DebeziumReplicator {
  /** Returns the replicator's processes. The process that reads the source comes last. */
  List<BenchmarkChildProcess> processes();

  /**
   * Suspends the replicator while a backlog is written, so that its JVM stays warm but it has read
   * none of the backlog.
   */
  default void whileFrozen(Runnable writing) {
    BenchmarkChildProcess reader = processes().get(processes().size() - 1);
    reader.signal("STOP");
    try {
      writing.run();
    } finally {
      reader.signal("CONT");
    }
  }

  /** Returns the CPU use as a percentage of one core, measured once the replicator is idle. */
  default double idleCpu() {
    ReplicationBenchmarkFixture.pause(Duration.ofSeconds(3));
    Duration sample = Duration.ofSeconds(10);
    Duration before = cpu();
    ReplicationBenchmarkFixture.pause(sample);
    return 100.0 * cpu().minus(before).toNanos() / sample.toNanos();
  }

  default Duration cpu() {
    return processes().stream()
        .map(BenchmarkChildProcess::cpu)
        .reduce(Duration.ZERO, Duration::plus);
  }

  default long peakMebibytes() {
    return processes().stream().mapToLong(BenchmarkChildProcess::peakMebibytes).sum();
  }

  @Override
  default void close() {
    for (int i = processes().size() - 1; i >= 0; i--) {
      processes().get(i).close();
    }
  }
}
