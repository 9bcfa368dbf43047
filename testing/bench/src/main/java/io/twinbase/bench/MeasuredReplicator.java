package io.twinbase.bench;

import java.time.Duration;
import java.util.List;

/** What is measured: Twinbase, or the peer. */
sealed interface MeasuredReplicator extends AutoCloseable
    permits TwinbaseReplicator, DebeziumReplicator {
  /** The one that reads the source comes last. */
  List<ChildProcess> processes();

  /**
   * Freezes it while a backlog is written, so that it stays warm and has yet to read any of that.
   */
  default void whileFrozen(Runnable writing) {
    ChildProcess reader = processes().get(processes().size() - 1);
    reader.signal("STOP");
    try {
      writing.run();
    } finally {
      reader.signal("CONT");
    }
  }

  /** In hundredths of one core, once it has come to rest. */
  default double idleCpu() {
    BenchmarkEnvironment.pause(Duration.ofSeconds(3));
    Duration sample = Duration.ofSeconds(10);
    Duration before = cpu();
    BenchmarkEnvironment.pause(sample);
    return 100.0 * cpu().minus(before).toNanos() / sample.toNanos();
  }

  default Duration cpu() {
    return processes().stream().map(ChildProcess::cpu).reduce(Duration.ZERO, Duration::plus);
  }

  default long peakMebibytes() {
    return processes().stream().mapToLong(ChildProcess::peakMebibytes).sum();
  }

  @Override
  default void close() {
    for (int i = processes().size() - 1; i >= 0; i--) {
      processes().get(i).close();
    }
  }
}
