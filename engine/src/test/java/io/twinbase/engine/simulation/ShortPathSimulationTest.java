package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.InvocationTargetException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The short path for uncontested records must change no outcome. Each seed runs with it and without
 * it, and both runs must commit the same rows at the same moments, and log the same conflicts.
 */
final class ShortPathSimulationTest {
  @Test
  void everySeedLeavesTheSameTraceWithoutTheShortPath(@TempDir Path folder)
      throws ReflectiveOperationException {
    Class<?> comparison =
        new MutatingClassLoader(ShortPathComparison.targets())
            .loadClass(ShortPathComparison.class.getName());
    Set<String> taken = new HashSet<>();

    try {
      comparison
          .getMethod("compare", LongStream.class, Path.class, Set.class)
          .invoke(null, SimulationTest.seeds(100), folder, taken);
    } catch (InvocationTargetException failure) {
      throw new AssertionError(failure.getCause().getMessage(), failure.getCause());
    }

    assertThat(taken)
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(
                    ShortPathComparison.SHORTCUTS.stream(),
                    Stream.of(ShortPathComparison.GENERATED_KEY_SHORTCUT))
                .toList());
  }
}
