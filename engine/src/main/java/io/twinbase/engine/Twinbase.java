package io.twinbase.engine;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.engine.endpoint.Endpoint;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.ledger.Switches;
import io.twinbase.engine.report.Checkup;
import io.twinbase.engine.report.ConflictReport;
import io.twinbase.engine.report.ConflictReports;
import io.twinbase.engine.report.Difference;
import io.twinbase.engine.report.FeedHealth;
import io.twinbase.engine.report.Finder;
import io.twinbase.engine.report.Holdups;
import io.twinbase.engine.report.Intention;
import io.twinbase.engine.report.InvalidReports;
import io.twinbase.engine.report.Lookup;
import io.twinbase.engine.report.Outline;
import io.twinbase.engine.report.ParkedReport;
import io.twinbase.engine.report.ParkedReports;
import io.twinbase.engine.report.Preview;
import io.twinbase.engine.report.Status;
import io.twinbase.engine.report.StatusReport;
import io.twinbase.engine.report.TrashReports;
import io.twinbase.engine.report.Verification;
import io.twinbase.engine.report.Verifier;
import io.twinbase.engine.sync.Handover;
import io.twinbase.engine.sync.Inspection;
import io.twinbase.engine.sync.Progress;
import io.twinbase.engine.sync.Request;
import io.twinbase.engine.sync.Reunion;
import io.twinbase.engine.sync.Standing;
import io.twinbase.engine.sync.Stores;
import io.twinbase.engine.sync.Vitals;
import io.twinbase.engine.sync.Wildcards;
import io.twinbase.engine.sync.Wired;
import io.twinbase.engine.sync.Wiring;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.Store;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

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
    this(config, opener, Workspace.of(config));
  }

  Twinbase(Config config, Stores.Opener opener, Workspace workspace) {
    this.config = config;
    this.opener = opener;
    this.workspace = workspace;
  }

  public Config config() {
    return config;
  }

  /** Tests access, settings and mappings, and changes nothing. */
  public Checkup check() {
    List<Problem> unopened = new ArrayList<>();

    try (Stores stores = new Stores(config, opener, unopened::add);
        Ledger ledger = workspace.view()) {
      Relocation.requireAtHome(config, workspace);
      return Checkup.of(config, stores, ledger, unopened);
    }
  }

  /** A worker for this sync, to run it or to carry out a request. */
  public Runner runner(Progress progress) {
    return new Runner(config, opener, workspace, progress);
  }

  /** Notes who did something that is no request of the engine. It completes "asked to...". */
  public void logAction(@Nullable String actor, String action) {
    ActionLog.add(workspace, requireNonNullElse(actor, ActionLog.localUser()), action);
  }

  /** Brings the sides into step. */
  public void sync() {
    runner(Progress.NONE).perform(new Request.Sync());
  }

  /** Whether a process is working on this sync. */
  public boolean isRunning() {
    return workspace.isLocked();
  }

  /** How the sync stands by its ledger. It asks no store. */
  public Status status() {
    return status(List.of());
  }

  /** The same, with what is known of the stores. */
  public Status status(List<Vitals> stores) {
    boolean running = isRunning();
    Holdups noted = workspace.holdups();
    return read(
        ledger ->
            StatusReport.of(
                config,
                ledger,
                running,
                running ? noted : new Holdups(Map.of(), noted.mappings()),
                stores.stream()
                    .filter(store -> config.usedStores().contains(store.store()))
                    .toList()));
  }

  public FeedHealth feedHealth() {
    return read(ledger -> FeedHealth.of(config, ledger));
  }

  /** The stores that the running process has found to be down. */
  public Map<String, Problem> down() {
    return workspace.holdups().stores();
  }

  /**
   * Like {@link #status}, and asks the stores too, unless the running process knows that one is
   * down.
   */
  public Status inspect() {
    boolean running = isRunning();
    if (running && !workspace.holdups().stores().isEmpty()) {
      return status();
    }
    Map<String, Problem> down = new LinkedHashMap<>();
    try (Stores stores =
            new Stores(
                config, opener, problem -> down.put(problem.store().orElseThrow(), problem));
        Ledger ledger = workspace.view()) {
      Map<String, Problem> unfit = new LinkedHashMap<>(new Wiring(config, stores, ledger).unfit());
      if (running) {
        unfit.putAll(workspace.holdups().mappings());
      }
      List<Vitals> found =
          stores.all().entrySet().stream()
              .map(store -> Vitals.of(store.getKey(), store.getValue(), Instant::now))
              .toList();
      return read(now -> StatusReport.of(config, now, running, new Holdups(down, unfit), found));
    }
  }

  /** Open and settled conflicts, oldest first. */
  public List<ConflictReport> conflicts() {
    return conflicts(log -> log.all(ConflictReports.Filter.ALL).toList());
  }

  /** Reads the conflict log, which is open only during the call. */
  public <T> T conflicts(Function<ConflictReports, T> reading) {
    return browse(ledger -> reading.apply(new ConflictReports(config, ledger)));
  }

  public List<ParkedReport> parked() {
    return parked(null, parked -> parked.all().toList());
  }

  /** Reads the parked records of one mapping or all, which are open only during the call. */
  public <T> T parked(@Nullable String mapping, Function<ParkedReports, T> reading) {
    return browse(ledger -> reading.apply(new ParkedReports(config, ledger, mapping)));
  }

  /** Reads the trash, which is open only during the call. */
  public <T> T trash(Function<TrashReports, T> reading) {
    return browse(ledger -> reading.apply(new TrashReports(config, ledger)));
  }

  /**
   * {@code performer} carries out a request, and throws unless the request has been carried out.
   */
  public TrashActions trashActions(Consumer<Request> performer) {
    return new TrashActions(this, workspace, performer);
  }

  /** Reads the invalid values of one mapping or all, which are open only during the call. */
  public <T> T invalid(@Nullable String mapping, Function<InvalidReports, T> reading) {
    return browse(ledger -> reading.apply(new InvalidReports(config, ledger, mapping)));
  }

  /** One record on both sides, by its document's id or its row's key. */
  public Lookup lookUp(String mapping, String key) {
    return wired(mapping, (wired, ledger) -> new Finder(wired, ledger).find(key));
  }

  /** How a mapping's tables become its records. */
  public Outline outline(String mapping) {
    return wired(mapping, (wired, ledger) -> Outline.of(wired));
  }

  /** It needs no store but the mapping's own. */
  private <T> T wired(String mapping, BiFunction<Wired, Ledger, T> use) {
    Config.MappingSpec spec =
        browse(
            ledger ->
                Wildcards.known(config, ledger, workspace.holdups().mappings().keySet())
                    .mapping(mapping));
    try (Stores stores = Stores.only(spec.stores(), config, opener);
        Ledger ledger = workspace.view()) {
      return use.apply(new Wiring(config, stores, ledger).require(mapping), ledger);
    } catch (Refusal refusal) {
      throw Stores.refused(refusal);
    }
  }

  /** Reads both sides of some mappings in full, or with none of all, and notes what differs. */
  public void verify(List<String> mappings, Verification found) {
    walk(
        mappings,
        (name, problem) ->
            found.add(
                new Difference(
                    name, NULL, "", "cannot be compared: " + problem.getMessage(), false)),
        (wired, ledger) -> {
          String name = wired.mapping().name();
          if (!mappings.isEmpty()
              || Optional.ofNullable(ledger.mappings().all().get(name))
                  .filter(Mappings.State::awaitsMigration)
                  .isEmpty()) {
            new Verifier(wired, ledger, this::awaitRunning, found).verify();
            if (Handover.canMigrate(wired, config)) {
              notices()
                  .verified(name, wired.layout().signature(), !found.differing().contains(name));
            }
          }
        });
  }

  public Notices notices() {
    return new Notices(workspace.shelf());
  }

  /** What can be done to the ledger as a whole. */
  public LedgerCare ledger() {
    return new LedgerCare(config, opener, workspace);
  }

  /** Opens one of the stores, for the caller to close. */
  public Store open(String store) {
    return opener.open(config, config.store(store));
  }

  public List<Switches.Switch> switched() {
    return read(ledger -> ledger.switches().all());
  }

  /**
   * By mapping, about how many rows the tables have that the gateway can move. Parents come first.
   */
  public Map<String, Long> migratable() {
    Map<String, Long> sizes = new LinkedHashMap<>();
    try (Stores stores = new Stores(config, opener);
        Ledger ledger = workspace.view()) {
      for (Wired wired : Inspection.fit(config, stores, ledger).mappings()) {
        Endpoint rows = wired.endpoints().get(wired.mapping().columnSide());
        if (Handover.canMigrate(wired, config)) {
          sizes.put(wired.mapping().name(), rows.store().estimate(rows.dataset()));
        }
      }
    }
    return sizes;
  }

  /**
   * Like {@link #verify}. If anything differs, {@code performer} is given the repair, and all is
   * read again.
   */
  public void repair(List<String> mappings, Verification found, Consumer<Request> performer) {
    verify(mappings, found);
    if (found.found() > 0) {
      performer.accept(new Request.Repair(found.differing()));
      found.startOver();
      verify(mappings, found);
    }
  }

  /** Has the running process catch up, and says whether there is one. */
  private boolean awaitRunning() {
    if (!isRunning()) {
      return false;
    }
    runner(Progress.NONE).hand(new Request.CatchUp(), seat -> {});
    return true;
  }

  /** Reads both sides in full, and passes on what a sync would write. It changes nothing. */
  public void preview(Consumer<Intention> intentions) {
    walk(
        List.of(),
        (name, problem) -> intentions.accept(Intention.paused(name, problem.getMessage())),
        (wired, ledger) -> new Preview(wired, ledger, intentions).run());
  }

  private void walk(
      List<String> only, BiConsumer<String, Problem> unfit, BiConsumer<Wired, Ledger> fit) {
    try (Stores stores = new Stores(config, opener);
        Ledger ledger = workspace.view()) {
      Wiring wiring = new Wiring(config, stores, ledger);
      Standing.requireFitted(config, wiring.unfit(), ledger);
      Set<String> named =
          only.stream()
              .map(name -> wiring.config().mapping(name).name().text())
              .collect(Collectors.toSet());
      Predicate<String> wanted = name -> named.isEmpty() || named.contains(name);
      wiring.unfit().entrySet().stream()
          .filter(each -> wanted.test(each.getKey()))
          .forEach(each -> unfit.accept(each.getKey(), each.getValue()));
      Map<String, Mappings.State> states = ledger.mappings().all();
      wiring.mappings().stream()
          .filter(
              wired ->
                  Optional.ofNullable(states.get(wired.mapping().name()))
                      .filter(state -> state.task() != Mappings.Task.REMOVED)
                      .isEmpty())
          .forEach(Reunion::hold);
      wiring.mappings().stream()
          .filter(wired -> wanted.test(wired.mapping().name()))
          .forEach(wired -> fit.accept(wired, ledger));
    } catch (Refusal refusal) {
      throw Stores.refused(refusal);
    }
  }

  /**
   * Stops the running process, and removes all that is Twinbase's own from the stores. Returns what
   * that was, by store.
   */
  public Map<String, List<String>> uninstall() {
    switched().stream()
        .findFirst()
        .ifPresent(
            switched -> {
              throw Problem.setup(
                  "Mapping "
                      + switched.mapping()
                      + " is switched, and its table may lack the last writes.",
                  "Run 'twinbase switch --back --all' first.");
            });
    Map<String, List<String>> removed = new LinkedHashMap<>();
    if (workspace instanceof ServerWorkspace shared) {
      if (shared.partitions() > 0) {
        shared.split(0);
      }
      shared.shelf().put(Succession.ENDED, UUID.randomUUID().toString());
    }
    runner(Progress.NONE)
        .hand(
            new Request.Stop(),
            seat -> removed.putAll(Uninstaller.uninstall(config, opener, seat)));
    return removed;
  }

  private <T> T read(Function<Ledger, T> reading) {
    try (Ledger ledger = workspace.view().frozen()) {
      return reading.apply(ledger);
    }
  }

  /** Unlike {@link #read}, it may take its time, and sees the commits that come meanwhile. */
  private <T> T browse(Function<Ledger, T> reading) {
    try (Ledger ledger = workspace.view()) {
      return reading.apply(ledger);
    }
  }
}
