package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.OptionalLong;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tests the simulator: it must notice the loss of each rule on which the engine's safety rests. */
final class DisabledRuleTest {
  private static final long LAST_SEED = 5000;
  private static final ClassLoader MUTATED = new MutatingClassLoader(DisabledRule.targets());

  @ParameterizedTest
  @EnumSource(DisabledRule.class)
  void someSeedFailsWithoutTheRule(DisabledRule rule, @TempDir Path folder)
      throws ReflectiveOperationException {
    Class<?> rules = MUTATED.loadClass(DisabledRule.class.getName());
    Object seed =
        rules
            .getMethod("findFailingSeed", Path.class, long.class)
            .invoke(rules.getField(rule.name()).get(null), folder, LAST_SEED);
    assertThat((OptionalLong) seed).as("a seed that fails without %s", rule).isPresent();
  }
}
