package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.cluster.SessionRole;
import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.engine.request.Request;
import io.twinbase.engine.session.Session;
import io.twinbase.kernel.metrics.ProgressListener;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.runtime.SessionRestart;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.TestLedgerLocation;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The process that runs the engine. Whatever ends a session ends the process: nothing in memory is
 * kept.
 */
final class SimulatedEngineProcess {
  private final SimulatedEnvironment environment;
  private final Config config;
  private final TestLedgerLocation ledgerLocation;
  private Ledger ledger;
  private Session session;

  SimulatedEngineProcess(
      SimulatedEnvironment environment, Config config, TestLedgerLocation ledgerLocation) {
    this.environment = environment;
    this.config = config;
    this.ledgerLocation = ledgerLocation;
  }

  boolean isUp() {
    return session != null;
  }

  void survive(Consumer<Session> work) {
    try {
      if (session == null) {
        OpenStores stores =
            new OpenStores(
                config,
                SimulatedShopSchema.opener(
                    environment.servers.first(), environment.servers.second()));
        ledger = ledgerLocation.open();
        session =
            new Session(
                config,
                stores,
                ledger,
                environment,
                ProgressListener.NONE,
                new SyncMetrics(environment),
                new SessionRole.Standalone(false));
        session.start(() -> {});
      }
      work.accept(session);
    } catch (SessionRestart e) {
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
                  ? new Request.Sync()
                  : new Request.Prefer(null, prefer, Request.Prefer.ALL));
          running.syncUntilCaughtUp();
          running.audit();
        });
  }

  void kill() {
    Optional.ofNullable(session).ifPresent(Session::close);
    Optional.ofNullable(ledger).ifPresent(Ledger::close);
    session = null;
    ledger = null;
  }
}
