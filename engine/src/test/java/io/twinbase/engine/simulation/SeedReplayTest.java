package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A failing seed is of use only if it fails in the same way again. */
final class SeedReplayTest {
  private static final String TRACE = "trace.txt";

  /** A second JVM has other identity hash codes, and iterates {@code Set.of} in another order. */
  @Test
  void aSeedLeavesTheSameTraceInAnotherJvm(@TempDir Path here, @TempDir Path there)
      throws Exception {
    Path output = there.resolve("output.txt");
    Process other =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Dseeds=" + Long.getLong("seeds", 2),
                "-cp",
                System.getProperty("java.class.path"),
                OtherJvm.class.getName(),
                there.toString())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      writeTraces(here);
      assertThat(other.waitFor()).as(() -> contentOf(output.toFile())).isZero();
    } finally {
      other.destroy();
    }
    assertThat(there.resolve(TRACE)).isNotEmptyFile().hasSameTextualContentAs(here.resolve(TRACE));
  }

  static final class OtherJvm {
    private OtherJvm() {}

    public static void main(String[] arguments) throws IOException {
      writeTraces(Path.of(arguments[0]));
    }
  }

  private static void writeTraces(Path folder) throws IOException {
    List<String> traces = new ArrayList<>();
    for (long seed = 1; seed <= Long.getLong("seeds", 2); seed++) {
      SimulationPlan plan =
          new SimulationPlan(
              seed, seed % 2 == 0, false, EnumSet.allOf(SimulationPlan.Feature.class));
      try (Simulation simulation =
          new Simulation(plan, Files.createTempDirectory(folder, "seed"))) {
        simulation.run();
        traces.add(simulation.describe());
      }
    }
    Files.write(folder.resolve(TRACE), traces);
  }
}
