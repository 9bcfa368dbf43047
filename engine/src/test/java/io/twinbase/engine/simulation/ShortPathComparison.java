package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.reconcile.RecordMerger;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.reconcile.WriteResult;
import io.twinbase.core.record.RecordContent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;

/** The part of {@link ShortPathSimulationTest} that runs in a {@link MutatingClassLoader}. */
public final class ShortPathComparison {
  /** The methods that return empty for a record that needs the general path. */
  static final List<String> SHORTCUTS = List.of("mergeRead", "finalizePlannedWrite", "planInsert");

  /** The part of {@code planInsert} that only a row with a generated key reaches. */
  static final String GENERATED_KEY_SHORTCUT = "generatesKey";

  private static final MutatingClassLoader.Interceptor GENERAL_PATH =
      call -> {
        if (call.method().equals("intern")) {
          return call.arguments().get(0);
        }
        return SHORTCUTS.contains(call.method()) ? Optional.empty() : call.proceed();
      };

  private ShortPathComparison() {}

  static List<MutatingClassLoader.Target> targets() throws ClassNotFoundException {
    Class<?> merger = Class.forName("io.twinbase.core.reconcile.UncontestedRecordMerger");
    return List.of(
        new MutatingClassLoader.Target(merger, "mergeRead", Mapping.class),
        new MutatingClassLoader.Target(merger, "finalizePlannedWrite", Mapping.class),
        new MutatingClassLoader.Target(
            Class.forName("io.twinbase.records.table.UncontestedInsertPlanner"),
            "planInsert",
            Class.forName("io.twinbase.records.table.StoredRecordRows")),
        new MutatingClassLoader.Target(
            Class.forName("io.twinbase.records.table.UncontestedInsertPlanner"),
            GENERATED_KEY_SHORTCUT,
            TableNode.class),
        new MutatingClassLoader.Target(RecordWritePlan.class, "intern", RecordContent.class),
        new MutatingClassLoader.Target(RecordWritePlan.class, "finalizeWrite", WriteResult.class),
        new MutatingClassLoader.Target(RecordMerger.class, "merge", Mapping.class));
  }

  /** Runs each seed both ways, and adds the shortcuts that any record took to {@code taken}. */
  public static void compare(LongStream seeds, Path folder, Set<String> taken) throws IOException {
    for (long seed : seeds.toArray()) {
      Path expected = trace(seed, folder, GENERAL_PATH);
      assertThat(trace(seed, folder, checkingShortPath(taken)))
          .as("-Dseed=%d", seed)
          .hasSameTextualContentAs(expected);
    }
  }

  /**
   * Also repeats each pure transition on the general path, since a trace shows no record states.
   */
  private static MutatingClassLoader.Interceptor checkingShortPath(Set<String> taken) {
    return new MutatingClassLoader.Interceptor() {
      @Override
      public Object intercept(MutatingClassLoader.Call call) {
        Object result = call.proceed();
        if ((result instanceof Optional<?> shortcut && shortcut.isPresent())
            || result.equals(true)) {
          taken.add(call.method());
        } else if (List.of("merge", "finalizeWrite").contains(call.method())) {
          MutatingClassLoader.interceptWith(GENERAL_PATH);
          assertThat(result).isEqualTo(call.proceed());
          MutatingClassLoader.interceptWith(this);
        }
        return result;
      }
    };
  }

  private static Path trace(long seed, Path folder, MutatingClassLoader.Interceptor path)
      throws IOException {
    MutatingClassLoader.interceptWith(path);
    try (Simulation simulation =
        new Simulation(SimulationPlan.of(seed), Files.createTempDirectory(folder, "seed"))) {
      simulation.run();
      return Files.writeString(
          Files.createTempFile(folder, "trace", ".txt"), simulation.describe());
    } finally {
      MutatingClassLoader.interceptWith(MutatingClassLoader.Call::proceed);
    }
  }
}
