package io.twinbase.engine.report;

import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Side;
import io.twinbase.engine.plan.StoreReadinessCheck;
import io.twinbase.engine.plan.SyncNameClashCheck;
import io.twinbase.engine.plan.ValidatedMappingSet;
import io.twinbase.engine.plan.WildcardExpander;
import io.twinbase.kernel.mapping.StoreBoundMapping;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.kernel.transaction.TransactionSupport;
import io.twinbase.ledger.Ledger;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Store;
import io.twinbase.spi.SyncedDatasets;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The result of checking a configuration before a start.
 *
 * @param setup for each store, the statements that a start would run there
 * @param changes what a start would do with mappings that have changed since they last ran
 * @param warnings what would not keep a start from working, but is likely to cause conflicts or to
 *     park records
 * @param partialFlows the directions in which source transactions cannot be applied whole
 */
public record PreflightReport(
    List<Problem> problems,
    Map<String, Setup> setup,
    List<ConfigChangeForecast.Change> changes,
    List<Problem> warnings,
    List<PartialFlow> partialFlows) {
  /** Two stores, and a reason in words that complete "because". */
  public record PartialFlow(String fromStore, String toStore, String reason) {}

  /** Statements, and the same as a script for their database's command line. */
  public record Setup(List<String> statements, String script) {
    static Setup of(Store store, List<String> statements) {
      return new Setup(statements, statements.isEmpty() ? "" : store.script(statements));
    }
  }

  /**
   * Checks a configuration against the open stores. {@code unopened} says why the other stores
   * could not be opened.
   */
  public static PreflightReport of(
      Config config, OpenStores stores, Ledger ledger, List<Problem> unopened) {
    ValidatedMappingSet mappingSet = StoreReadinessCheck.bind(config, stores, ledger);
    List<Problem> problems = new ArrayList<>(unopened);
    problems.addAll(mappingSet.unfit().values());
    problems.addAll(StoreReadinessCheck.problems(stores, mappingSet));
    if (problems.isEmpty()) {
      problems.addAll(SyncNameClashCheck.find(stores, mappingSet, ledger));
    }
    Map<String, Setup> setup = new LinkedHashMap<>();
    stores
        .all()
        .forEach(
            (name, store) ->
                setupOf(mappingSet, name, store).ifPresent(its -> setup.put(name, its)));
    return new PreflightReport(
        problems,
        setup,
        problems.isEmpty() ? changes(mappingSet, stores, ledger) : List.of(),
        problems.isEmpty() ? warnings(mappingSet, stores, ledger) : List.of(),
        problems.isEmpty() ? partialFlows(mappingSet, ledger) : List.of());
  }

  private static List<PartialFlow> partialFlows(ValidatedMappingSet mappingSet, Ledger ledger) {
    Set<PartialFlow> flows = new LinkedHashSet<>();
    for (StoreBoundMapping plan : mappingSet.mappings()) {
      for (Side side : Side.values()) {
        String from = plan.mapping().store(side);
        String to = plan.mapping().store(side.other());
        Optional<String> obstacle =
            ledger.isSplit()
                ? Optional.of(TransactionSupport.PARTITIONED)
                : TransactionSupport.obstacle(
                    from,
                    plan.endpoints().get(side).store(),
                    to,
                    plan.endpoints().get(side.other()).store());
        obstacle
            .filter(unused -> plan.mapping().sends(side))
            .ifPresent(reason -> flows.add(new PartialFlow(from, to, reason)));
      }
    }
    return List.copyOf(flows);
  }

  private static List<Problem> warnings(
      ValidatedMappingSet mappingSet, OpenStores stores, Ledger ledger) {
    List<Problem> warnings = new ArrayList<>(KeyRangeOverlapChecker.warnings(mappingSet, ledger));
    warnings.addAll(ParkingRiskChecker.warnings(mappingSet, ledger));
    warnings.addAll(UnmatchedExclusionChecker.warnings(mappingSet, stores));
    return warnings;
  }

  private static List<ConfigChangeForecast.Change> changes(
      ValidatedMappingSet mappingSet, OpenStores stores, Ledger ledger) {
    List<ConfigChangeForecast.Change> changes =
        new ArrayList<>(ConfigChangeForecast.of(mappingSet, ledger));
    mappingSet.mappings().stream()
        .map(StoreBoundMapping::mapping)
        .forEach(
            mapping ->
                changes.addAll(
                    ImplicitColumnChangeExplainer.of(mapping, mappingSet.tracker(mapping.name()))));
    WildcardExpander.leftOut(mappingSet.config(), stores)
        .forEach(
            (name, reason) ->
                changes.add(new ConfigChangeForecast.Change(name, "left out. " + reason + ".")));
    return changes;
  }

  private static Optional<Setup> setupOf(ValidatedMappingSet mappingSet, String name, Store store) {
    SyncedDatasets usage = mappingSet.usageRequiredOf(name, mappingSet.usage(name));
    return store instanceof TableStore tables
        ? Optional.of(Setup.of(store, tables.setup(mappingSet.missing(name), usage)))
        : Optional.of(((DocumentStore) store).setup(usage))
            .filter(statements -> !statements.isEmpty())
            .map(statements -> Setup.of(store, statements));
  }
}
