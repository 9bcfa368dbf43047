package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.Side;
import io.twinbase.engine.report.Status;
import io.twinbase.engine.session.SyncSession;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.ledger.TestLedgerLocation;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Checks a bank's total after every commit on both sides, under crashes, lost replies, busy stores,
 * locked tables and lagging feeds. A wrong total is allowed only if Twinbase has said so before
 * that commit.
 */
@Execution(ExecutionMode.CONCURRENT)
final class BankSimulationTest {
  private static final int TRANSACTIONS = 150;
  private static final AtomicInteger CHECKED_COMMITS = new AtomicInteger();
  private static final AtomicInteger ANNOUNCED_WRONG_TOTALS = new AtomicInteger();

  /** In seed 96, a scan ends while a removed row is still only known to be missing. */
  static LongStream seeds() {
    return LongStream.concat(SimulationTest.seeds(200), LongStream.of(96)).distinct();
  }

  @ParameterizedTest(name = "-Dseed={0}")
  @MethodSource("seeds")
  void noCommitShowsAWrongTotal(long seed, @TempDir Path folder) throws IOException {
    SimulatedEnvironment environment = new SimulatedEnvironment(seed);
    BankWorkload bank = new BankWorkload(environment);
    SimulatedEngineProcess engine =
        new SimulatedEngineProcess(
            environment,
            SimulatedShopSchema.load(folder, BankWorkload.CONFIGURATION),
            new TestLedgerLocation.InFile(folder.resolve("ledger.db")));
    engine.settle(null);
    assertThat(isConsistent(engine, "sql") && isConsistent(engine, "docs")).isTrue();
    List<String> wrongTotals = new ArrayList<>();
    environment.servers.first().addListener(new TotalChecker(engine, "docs", "sql", wrongTotals));
    environment.servers.second().addListener(new TotalChecker(engine, "sql", "docs", wrongTotals));
    AtomicInteger left = new AtomicInteger(TRANSACTIONS);
    environment.onRead =
        () -> {
          if (seed % 2 == 0 && left.get() > 0 && environment.chance(0.01)) {
            throw new StoreRefusedException(StoreRefusedException.Kind.BUSY, "the table is locked");
          }
        };
    environment.startFaults(
        () -> {
          // Each transaction gives a feed two entries or more, and a slow feed must still keep up.
          if (left.get() > 0 && environment.chance(0.25)) {
            left.decrementAndGet();
            bank.transact(environment.random.nextBoolean() ? Side.FIRST : Side.SECOND);
          }
        });
    while (left.get() > 0) {
      engine.survive(SyncSession::work);
    }
    environment.stopFaults();
    engine.settle(null);
    engine.settle(null);
    assertThat(wrongTotals).isEmpty();
    assertThat(engine.status().isInStep()).isTrue();
    assertThat(isConsistent(engine, "sql") && isConsistent(engine, "docs")).isTrue();
    assertThat(BankWorkload.total(environment.servers.first().contents()))
        .isEqualTo(BankWorkload.TOTAL);
    assertThat(BankWorkload.total(environment.servers.second().contents()))
        .isEqualTo(BankWorkload.TOTAL);
    engine.kill();
  }

  /** An engine that always said that it was not consistent would pass every other check. */
  @AfterAll
  static void announcementsAreRare() {
    if (Long.getLong("seed") == null) {
      assertThat(CHECKED_COMMITS).hasValueGreaterThan(500);
      assertThat(ANNOUNCED_WRONG_TOTALS).hasValueLessThan(CHECKED_COMMITS.get() / 100);
    }
  }

  private static boolean isConsistent(SimulatedEngineProcess engine, String target) {
    return engine.status().mappings().stream()
        .flatMap(mapping -> mapping.flows().stream())
        .filter(flow -> flow.to().store().equals(target))
        .allMatch(Status.Flow::consistent);
  }

  /** Checks the total in the target of one direction. */
  private static final class TotalChecker implements MemoryServer.CommitListener {
    private final SimulatedEngineProcess engine;
    private final String source;
    private final String target;
    private final List<String> wrongTotals;
    private long splitsWhenLastRight;

    TotalChecker(
        SimulatedEngineProcess engine, String source, String target, List<String> wrongTotals) {
      this.engine = engine;
      this.source = source;
      this.target = target;
      this.wrongTotals = wrongTotals;
    }

    @Override
    public void committed(String writer, MemoryServerContents before, MemoryServerContents after) {
      long total = BankWorkload.total(after);
      if (writer.equals(MemoryServer.APPLICATION) || after.changesSince(before).isEmpty()) {
        return;
      }
      CHECKED_COMMITS.incrementAndGet();
      long splits =
          engine.metrics.splitTransactions(source, target, SyncMetrics.SplitCause.CONFLICT);
      if (total == BankWorkload.TOTAL) {
        splitsWhenLastRight = splits;
      } else if (splits > splitsWhenLastRight || !isConsistent(engine, target)) {
        ANNOUNCED_WRONG_TOTALS.incrementAndGet();
      } else {
        wrongTotals.add(
            target + " shows " + total + " after a write to " + after.changesSince(before));
      }
    }
  }
}
