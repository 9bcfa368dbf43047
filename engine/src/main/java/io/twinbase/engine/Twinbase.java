package io.twinbase.engine;

import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.report.ConflictReport;
import io.twinbase.engine.report.Difference;
import io.twinbase.engine.report.ParkedReport;
import io.twinbase.engine.report.Reports;
import io.twinbase.engine.report.Status;
import io.twinbase.engine.report.Verifier;
import io.twinbase.engine.sync.Progress;
import io.twinbase.engine.sync.Request;
import io.twinbase.engine.sync.Stores;
import io.twinbase.engine.sync.Wiring;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * One configuration's sync. Each method works whether or not another process is running it, and
 * throws a {@link Problem} for whatever a person has to mend.
 */
public final class Twinbase {
  private final Config config;
  private final Stores.Opener opener;
  private final Workspace workspace;

  /** Uses the connectors on the class path. */
  public Twinbase(Config config) {
    this(config, Connectors::open);
  }

  public Twinbase(Config config, Stores.Opener opener) {
    this.config = config;
    this.opener = opener;
    workspace = new Workspace(config.ledger(), config.name());
  }

  /**
   * What a start would meet.
   *
   * @param setup for each SQL store, the statements that a start would run there
   */
  public record Checkup(List<Problem> problems, Map<String, List<String>> setup) {}

  /** Tests access, settings and mappings, and changes nothing. */
  public Checkup check() {
    List<Problem> problems = new ArrayList<>();
    Map<String, List<String>> setup = new LinkedHashMap<>();
    try (Stores stores = new Stores(config, opener, problems::add)) {
      Wiring wiring = new Wiring(config, stores, problems::add);
      problems.addAll(wiring.problems());
      stores
          .all()
          .forEach(
              (name, store) -> {
                if (store instanceof TableStore tables) {
                  setup.put(name, tables.setup(wiring.missing(name), wiring.usage(name)));
                }
              });
    }
    return new Checkup(problems, setup);
  }

  /** Does nothing but connect to every store and look for the mapped tables. */
  public void ping() {
    try (Stores stores = new Stores(config, opener)) {
      new Wiring(config, stores, Stores::fail);
    }
  }

  /** A worker for this sync, to run it or to carry out a request. */
  public Runner runner(Progress progress) {
    return new Runner(config, opener, workspace, progress);
  }

  /** Brings the sides into step. */
  public void sync() {
    runner(Progress.NONE).perform(new Request.Sync(null));
  }

  /** Whether a process is working on this sync. */
  public boolean isRunning() {
    return workspace.isLocked();
  }

  public Status status() {
    boolean running = isRunning();
    return report(
        reports -> reports.status(running, running ? workspace.fault() : Optional.empty()));
  }

  /** Open and settled conflicts, oldest first. */
  public List<ConflictReport> conflicts() {
    return report(Reports::conflicts);
  }

  public List<ParkedReport> parked() {
    return report(Reports::parked);
  }

  /**
   * Reads both sides in full and passes on what differs. Returns how many records each mapping has.
   */
  public Map<String, Long> verify(Consumer<Difference> differences) {
    try (Stores stores = new Stores(config, opener);
        Ledger ledger = Ledger.view(workspace.ledger())) {
      Map<String, Long> counts = new LinkedHashMap<>();
      for (Wiring.Wired wired : new Wiring(config, stores, Stores::fail).mappings()) {
        counts.put(
            wired.mapping().name(), new Verifier(wired, ledger, isRunning(), differences).verify());
      }
      return counts;
    }
  }

  private <T> T report(Function<Reports, T> reading) {
    try (Ledger ledger = Ledger.view(workspace.ledger())) {
      return reading.apply(new Reports(config, ledger));
    }
  }
}
