package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.ledger.TestLedgerLocation;
import io.twinbase.testkit.memory.SimulatedFaultOccurrence;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs the simulation over many seeds. Replay one run with {@code -Dseed=N}, or search further with
 * {@code -Dseeds=COUNT}.
 */
final class SimulationTest {
  private static final int THOROUGH_FACTOR = 5;
  private static final int THOROUGH_SEEDS = 200;
  private static final int USUAL_SEEDS = THOROUGH_SEEDS / THOROUGH_FACTOR;
  private static final Queue<SimulationTrace> PASSED = new ConcurrentLinkedQueue<>();

  static LongStream seeds() {
    return seeds(THOROUGH_SEEDS);
  }

  /** Gives this many seeds in a thorough run, and a fifth of them otherwise. */
  static LongStream seeds(long thorough) {
    long usual =
        Boolean.getBoolean("thorough") ? thorough : Math.max(1, thorough / THOROUGH_FACTOR);
    Long one = Long.getLong("seed");
    return one != null
        ? LongStream.of(one)
        : LongStream.rangeClosed(1, Long.getLong("seeds", usual));
  }

  @ParameterizedTest(name = "-Dseed={0}")
  @MethodSource("seeds")
  void sidesConvergeAndNoEditIsLost(long seed, @TempDir Path folder) throws IOException {
    try (Simulation simulation = new Simulation(SimulationPlan.of(seed), folder)) {
      try {
        SimulationTrace trace = simulation.run();
        if (seed <= USUAL_SEEDS) {
          PASSED.add(trace);
        }
      } finally {
        if (Long.getLong("seed") != null) {
          System.out.println(simulation.describe());
        }
      }
    }
  }

  /** A feature that is enabled but never takes effect would pass every check. */
  @AfterAll
  static void theUsualSeedsBringAboutEveryFault() {
    if (PASSED.size() == USUAL_SEEDS) {
      assertThat(PASSED.stream().flatMap(trace -> trace.milestones.stream()).distinct())
          .contains(SimulationTrace.Milestone.values());
      assertThat(PASSED.stream().flatMap(trace -> trace.incidents.stream()).distinct())
          .contains(SimulatedFaultOccurrence.values());
    }
  }

  @Test
  void theyDoWithTheLedgerInPostgresToo(@TempDir Path folder) throws IOException {
    for (long seed : seeds(5).toArray()) {
      try (TestLedgerLocation.InPostgres ledger = new TestLedgerLocation.InPostgres();
          Simulation simulation =
              new Simulation(
                  SimulationPlan.of(seed),
                  Files.createDirectory(folder.resolve("seed" + seed)),
                  ledger)) {
        simulation.run();
      }
    }
  }
}
