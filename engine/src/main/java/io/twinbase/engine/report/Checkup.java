package io.twinbase.engine.report;

import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.sync.Inspection;
import io.twinbase.engine.sync.NameClashes;
import io.twinbase.engine.sync.Stores;
import io.twinbase.engine.sync.Wildcards;
import io.twinbase.engine.sync.Wired;
import io.twinbase.engine.sync.Wiring;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Store;
import io.twinbase.spi.TableStore;
import io.twinbase.spi.Usage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a start would meet.
 *
 * @param setup for each SQL store, the statements that a start would run there
 * @param changes what it would make of mappings that are not as they last ran
 * @param warnings what would not keep a start from working, but is likely to cause conflicts or to
 *     park records
 */
public record Checkup(
    List<Problem> problems,
    Map<String, Setup> setup,
    List<Forecast.Change> changes,
    List<Problem> warnings) {
  /** Statements, and the same as a script for their database's command line. */
  public record Setup(List<String> statements, String script) {
    static Setup of(Store store, List<String> statements) {
      return new Setup(statements, statements.isEmpty() ? "" : store.script(statements));
    }
  }

  /** {@code unopened} says why some stores are missing. */
  public static Checkup of(Config config, Stores stores, Ledger ledger, List<Problem> unopened) {
    Wiring wiring = Inspection.wire(config, stores, ledger);
    List<Problem> problems = new ArrayList<>(unopened);
    problems.addAll(wiring.unfit().values());
    problems.addAll(Inspection.problems(stores, wiring));
    if (problems.isEmpty()) {
      problems.addAll(NameClashes.find(stores, wiring, ledger));
    }
    Map<String, Setup> setup = new LinkedHashMap<>();
    stores
        .all()
        .forEach(
            (name, store) -> setupOf(wiring, name, store).ifPresent(its -> setup.put(name, its)));
    return new Checkup(
        problems,
        setup,
        problems.isEmpty() ? changes(wiring, stores, ledger) : List.of(),
        problems.isEmpty() ? warnings(wiring, stores, ledger) : List.of());
  }

  private static List<Problem> warnings(Wiring wiring, Stores stores, Ledger ledger) {
    List<Problem> warnings = new ArrayList<>(KeyRanges.warnings(wiring, ledger));
    warnings.addAll(ParkingForecast.warnings(wiring, ledger));
    warnings.addAll(UnmatchedExclusions.warnings(wiring, stores));
    return warnings;
  }

  private static List<Forecast.Change> changes(Wiring wiring, Stores stores, Ledger ledger) {
    List<Forecast.Change> changes = new ArrayList<>(Forecast.of(wiring, ledger));
    wiring.mappings().stream()
        .map(Wired::mapping)
        .forEach(
            mapping -> changes.addAll(ColumnNotes.of(mapping, wiring.tracker(mapping.name()))));
    Wildcards.leftOut(wiring.config(), stores)
        .forEach(
            (name, reason) -> changes.add(new Forecast.Change(name, "left out. " + reason + ".")));
    return changes;
  }

  private static Optional<Setup> setupOf(Wiring wiring, String name, Store store) {
    Usage usage = wiring.asked(name, wiring.usage(name));
    return store instanceof TableStore tables
        ? Optional.of(Setup.of(store, tables.setup(wiring.missing(name), usage)))
        : Optional.of(((DocumentStore) store).setup(usage))
            .filter(statements -> !statements.isEmpty())
            .map(statements -> Setup.of(store, statements));
  }
}
