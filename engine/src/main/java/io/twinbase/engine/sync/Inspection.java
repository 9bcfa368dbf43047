package io.twinbase.engine.sync;

import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Switches;
import io.twinbase.spi.Imaging;
import io.twinbase.spi.Store;
import io.twinbase.spi.Usage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Asks the stores whether they allow what the mappings need, and lays each refusal at the smallest
 * thing that it can.
 */
public final class Inspection {
  private Inspection() {}

  /** Binds a configuration as a start does. Throws the first problem that is more than a pause. */
  public static Wiring fit(Config config, Stores stores, Ledger ledger) {
    Wiring wiring = wire(config, stores, ledger);
    Standing.requireFitted(config, wiring.unfit(), ledger);
    setAsideRefused(stores, wiring);
    Standing.requireFitted(config, wiring.unfit(), ledger);
    Standing.requireFitted(config, ExpiryCheck.problems(stores, wiring), ledger);
    return wiring;
  }

  /** Binds a configuration, unless the ledger rules it out. */
  public static Wiring wire(Config config, Stores stores, Ledger ledger) {
    if (ledger.isSplit()) {
      Splittable.require(config);
    }
    Wiring wiring = new Wiring(config, stores, ledger);
    requireSwitchedKept(wiring.config(), ledger);
    StaleDocuments.refuse(wiring, ledger);
    return wiring;
  }

  /** Else an application's statements would go back to a table that may lack their last writes. */
  private static void requireSwitchedKept(Config config, Ledger ledger) {

    for (Switches.Switch switched : ledger.switches().all()) {
      if (config.mappings().stream()
          .noneMatch(
              spec ->
                  spec.name().text().equals(switched.mapping())
                      && Handover.termsOf(spec, config).equals(switched.terms()))) {
        throw Problem.setup(
            "Mapping "
                + switched.mapping()
                + " is switched, so it, its databases and 'gateway' must stay as they were.",
            "Put them back, and run 'twinbase switch --back " + switched.mapping() + "' first.");
      }
    }
  }

  /** All that stands in the way of a start in the stores. */
  public static List<Problem> problems(Stores stores, Wiring wiring) {
    List<Problem> refusals =
        stores.all().keySet().stream()
            .flatMap(name -> check(stores, wiring, name, wiring.usage(name)).stream())
            .toList();
    return refusals.isEmpty()
        ? List.copyOf(ExpiryCheck.problems(stores, wiring).values())
        : refusals;
  }

  /**
   * What {@code check} would report, divided by what is at fault.
   *
   * @param ofMappings by mapping, a problem that removing the mapping would end
   * @param ofStores the problems of the stores that refuse every mapping
   */
  public record Obstacles(Map<String, Problem> ofMappings, List<Problem> ofStores) {}

  /** Changes nothing in the stores. */
  public static Obstacles obstacles(Config config, Stores stores, Ledger ledger) {
    Wiring wiring = wire(config, stores, ledger);
    Map<String, Problem> ofMappings = new LinkedHashMap<>(wiring.unfit());
    List<Problem> ofStores = new ArrayList<>();
    for (String store : stores.all().keySet()) {
      if (check(stores, wiring, store, wiring.usage(store)).isEmpty()) {
        continue;
      }
      Map<String, Problem> refused = new LinkedHashMap<>();
      for (Wired wired : wiring.mappings()) {
        check(stores, wiring, store, wired.usage(store)).stream()
            .findFirst()
            .ifPresent(problem -> refused.put(wired.mapping().name(), problem));
      }
      if (refused.size() == wiring.mappings().size()) {
        ofStores.addAll(refused.values());
      } else {
        refused.forEach(ofMappings::putIfAbsent);
      }
    }
    if (ofStores.isEmpty()) {
      ExpiryCheck.problems(stores, wiring).forEach(ofMappings::putIfAbsent);
    }
    return new Obstacles(ofMappings, ofStores);
  }

  /**
   * Sets aside the mappings that a store refuses while it allows others, as when one table lacks a
   * grant.
   *
   * @throws Problem if a store refuses all of its mappings, or its feed
   */
  private static void setAsideRefused(Stores stores, Wiring wiring) {
    for (String name : stores.all().keySet()) {
      check(stores, wiring, name, wiring.usage(name)).stream()
          .findFirst()
          .ifPresent(problem -> blame(stores, wiring, name, problem));
    }
  }

  private static void blame(Stores stores, Wiring wiring, String store, Problem whole) {
    List<Wired> its =
        wiring.watchable().stream()
            .filter(wired -> wired.stores().anyMatch(store::equals))
            .toList();
    List<Wired> senders =
        its.stream().filter(wired -> !wired.usage(store).watched().isEmpty()).toList();
    List<Wired> unwatchable =
        senders.stream()
            .filter(
                wired ->
                    !check(
                            stores,
                            wiring,
                            store,
                            new Usage(wired.usage(store).watched(), List.of()))
                        .isEmpty())
            .toList();
    Map<Wired, Problem> own = new LinkedHashMap<>();
    its.forEach(
        wired ->
            check(stores, wiring, store, wired.usage(store)).stream()
                .findFirst()
                .ifPresent(problem -> own.put(wired, problem)));
    if (own.isEmpty()
        || own.size() == its.size()
        || (!senders.isEmpty() && unwatchable.size() == senders.size())) {
      throw whole;
    }
    own.forEach(
        (wired, problem) ->
            wiring.refuse(wired.mapping().name(), problem, !unwatchable.contains(wired)));
  }

  static boolean isAllowed(Stores stores, Wiring wiring, Wired wired) {
    return wired
        .stores()
        .allMatch(
            name ->
                stores.all().containsKey(name)
                    && check(stores, wiring, name, wired.usage(name)).isEmpty());
  }

  private static List<Problem> check(Stores stores, Wiring wiring, String name, Usage usage) {
    Store store = stores.get(name);
    List<Problem> problems =
        new ArrayList<>(Stores.at(name, () -> store.check(wiring.asked(name, usage))));
    problems.addAll(
        wiring.followsFeeds()
            ? Stores.at(name, () -> stores.checkTopics(name, usage.watched()))
            : List.of());
    if (problems.isEmpty() && store instanceof Imaging imaging) {
      usage
          .imaged()
          .forEach(
              (dataset, columns) ->
                  Stores.at(name, () -> imaging.whyNoImages(dataset, columns))
                      .ifPresent(problems::add));
    }
    return problems.stream().map(problem -> problem.in(name)).toList();
  }
}
