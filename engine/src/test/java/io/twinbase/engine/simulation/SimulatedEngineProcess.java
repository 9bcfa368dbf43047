package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.cluster.SessionPartitioningRole;
import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.engine.report.BlockingProblems;
import io.twinbase.engine.report.Status;
import io.twinbase.engine.report.StatusCalculator;
import io.twinbase.engine.report.TrashReport;
import io.twinbase.engine.request.UserRequest;
import io.twinbase.engine.session.SyncSession;
import io.twinbase.kernel.metrics.ProgressListener;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.runtime.SessionRestartException;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.TestLedgerLocation;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/**
 * The process that runs the engine. Whatever ends a session ends the process: nothing in memory is
 * kept.
 */
final class SimulatedEngineProcess {
  private final SimulatedEnvironment environment;
  private final OpenStores.Opener opener;
  private final TestLedgerLocation ledgerLocation;
  final SyncMetrics metrics;
  private Config config;
  private Ledger ledger;
  private SyncSession session;

  SimulatedEngineProcess(
      SimulatedEnvironment environment, Config config, TestLedgerLocation ledgerLocation) {
    this(
        environment,
        config,
        ledgerLocation,
        SimulatedShopSchema.opener(environment.servers.first(), environment.servers.second()));
  }

  SimulatedEngineProcess(
      SimulatedEnvironment environment,
      Config config,
      TestLedgerLocation ledgerLocation,
      OpenStores.Opener opener) {
    this.opener = opener;
    metrics = new SyncMetrics(environment);
    this.environment = environment;
    this.config = config;
    this.ledgerLocation = ledgerLocation;
  }

  boolean isUp() {
    return session != null;
  }

  void survive(Consumer<SyncSession> work) {
    try {
      if (session == null) {
        OpenStores stores = new OpenStores(config, opener);
        ledger = ledgerLocation.open();
        session =
            new SyncSession(
                config,
                stores,
                ledger,
                environment,
                ProgressListener.NONE,
                metrics,
                new SessionPartitioningRole.Standalone(false));
        session.start(() -> {});
      }
      work.accept(session);
    } catch (SessionRestartException e) {
      kill();
    } catch (SimulatedEnvironment.Crash | Problem e) {
      assertThat(
              e instanceof SimulatedEnvironment.Crash
                  || e.getMessage().startsWith("The connection broke"))
          .as("%s", e)
          .isTrue();
      kill();
    }
  }

  void settle(String prefer) {
    survive(
        running -> {
          running.execute(
              prefer == null
                  ? new UserRequest.Sync()
                  : new UserRequest.Prefer(null, prefer, UserRequest.Prefer.ALL));
          running.syncUntilCaughtUp();
          running.audit();
        });
  }

  /** Kills the process. The next one starts with the given configuration. */
  void reconfigure(Config changed) {
    kill();
    config = changed;
  }

  LedgerContents ledgerContents() {
    return report(LedgerContents::read);
  }

  List<TrashReport> trashItems() {
    return report(LedgerContents::trashItems);
  }

  Status status() {
    return report(
        (current, view) ->
            StatusCalculator.of(current, view, true, BlockingProblems.NONE, List.of()));
  }

  private <T> T report(BiFunction<Config, Ledger, T> reading) {
    try (Ledger view = ledgerLocation.view().frozen()) {
      return reading.apply(config, view);
    }
  }

  void kill() {
    Optional.ofNullable(session).ifPresent(SyncSession::close);
    Optional.ofNullable(ledger).ifPresent(Ledger::close);
    session = null;
    ledger = null;
  }
}
