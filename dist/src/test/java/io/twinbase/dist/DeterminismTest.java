package io.twinbase.dist;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.AccessTarget.CodeUnitAccessTarget;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** A seed replays only if the simulated code gets all time and randomness from its scheduler. */
final class DeterminismTest {
  private static final String[] SIMULATED_PACKAGES = {
    "io.twinbase.core",
    "io.twinbase.ledger",
    "io.twinbase.records",
    "io.twinbase.kernel",
    "io.twinbase.journal",
    "io.twinbase.offline",
    "io.twinbase.cluster",
    "io.twinbase.migration",
    "io.twinbase.engine.plan",
    "io.twinbase.engine.request",
    "io.twinbase.engine.session"
  };

  /**
   * {@code ThreadScheduler} is the real scheduler. {@code MaskKeyStore} generates a secret, which
   * must not follow from any seed. {@code LedgerLease} and {@code LedgerPartitioner} work on a real
   * PostgreSQL server, outside of any session.
   */
  private static final String EXEMPT_CLASSES =
      ".*\\.(ThreadScheduler|MaskKeyStore|LedgerLease|LedgerPartitioner)";

  private static final Pattern CLOCK_OR_RANDOM_SOURCE =
      Pattern.compile(
          String.join(
              "|",
              "java.lang.System.(nanoTime|currentTimeMillis)\\(\\)",
              "java.time.\\w+.now\\((java.time.ZoneId)?\\)",
              "java.time.(Clock|InstantSource).(system|tick)\\w*\\(.*",
              "java.util.Date.<init>\\(\\)",
              "java.lang.(Strict)?Math.random\\(\\)",
              "java.util.UUID.randomUUID\\(\\)",
              "java.util.(Splittable)?Random.<init>\\(\\)",
              "java.util.random.RandomGenerator.(getDefault|of)\\(.*",
              "java.util.Collections.shuffle\\(java.util.List\\)",
              "java.util.concurrent.ThreadLocalRandom.*",
              "java.security.SecureRandom.*"));

  @Test
  void onlyTheSchedulerReadsClocksAndDrawsRandomNumbers() {
    noClasses()
        .that()
        .haveNameNotMatching(EXEMPT_CLASSES)
        .should()
        .accessTargetWhere(
            DescribedPredicate.describe(
                "the target is the system's clock or an unseeded random source",
                (JavaAccess<?> access) ->
                    access.getTarget() instanceof CodeUnitAccessTarget target
                        && CLOCK_OR_RANDOM_SOURCE.matcher(target.getFullName()).matches()))
        .check(
            new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages(SIMULATED_PACKAGES));
  }
}
