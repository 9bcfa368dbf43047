package io.twinbase.engine.simulation;

import io.twinbase.ledger.TestLedgerLocation;
import java.nio.file.Path;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs the simulation over many seeds. Replay one run with {@code -Dseed=N}, or search further with
 * {@code -Dseeds=COUNT}.
 */
final class SimulationTest {
  static LongStream seeds() {
    return seeds(150);
  }

  static LongStream seeds(long usual) {
    Long one = Long.getLong("seed");
    return one != null
        ? LongStream.of(one)
        : LongStream.rangeClosed(1, Long.getLong("seeds", usual));
  }

  @ParameterizedTest(name = "-Dseed={0}")
  @MethodSource("seeds")
  void sidesConvergeAndNoEditIsLost(long seed, @TempDir Path folder) throws Exception {
    run(new Simulation(seed, folder, new TestLedgerLocation.InFile(folder.resolve("ledger.db"))));
  }

  @Test
  void aRowThatOnlyPassesThroughARecordRaisesNoAlarm(@TempDir Path folder) throws Exception {
    run(new Simulation(520, folder, new TestLedgerLocation.InFile(folder.resolve("ledger.db"))));
  }

  @Test
  void theyDoWithTheLedgerInPostgresToo(@TempDir Path folder) throws Exception {
    for (long seed : seeds(4).toArray()) {
      try (TestLedgerLocation.InPostgres shelter = new TestLedgerLocation.InPostgres()) {
        run(new Simulation(seed, folder, shelter));
      }
    }
  }

  private static void run(Simulation simulation) {
    try {
      simulation.run();
    } finally {
      simulation.kill();
    }
  }
}
