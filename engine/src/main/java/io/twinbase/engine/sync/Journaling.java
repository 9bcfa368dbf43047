package io.twinbase.engine.sync;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.schema.Dataset;
import io.twinbase.engine.journal.JournalForm;
import io.twinbase.engine.journal.Journals;
import io.twinbase.engine.journal.Origins;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.spi.TableStore;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Joins a session's journals to its mappings, stores, feeds and receipts. */
final class Journaling {
  private final Journals journals;
  private final Stores stores;
  private final Receipts receipts;
  private final Intake intake;
  private final Map<String, Route> routes = new HashMap<>();

  Journaling(Journals journals, Stores stores, Roster roster, Receipts receipts, Intake intake) {
    this.journals = journals;
    this.stores = stores;
    this.receipts = receipts;
    this.intake = intake;
    roster.routes().forEach(route -> routes.put(route.mapping().name(), route));
  }

  static Journals enrol(Wiring wiring, Stores stores, Ledger ledger, Scheduler scheduler) {
    List<JournalForm> forms =
        wiring.watchable().stream().flatMap(wired -> wired.journals().stream()).toList();
    Set<String> unbound = new HashSet<>(wiring.unfit().keySet());
    forms.forEach(form -> unbound.remove(form.mapping()));
    return new Journals(
        ledger,
        forms,
        unbound,
        source -> origins(source, wiring),
        form -> holdsRows(form.table(), stores),
        scheduler::now);
  }

  private static Origins origins(Place source, Wiring wiring) {
    Set<String> replicatedFrom = new HashSet<>();
    for (Wired wired : wiring.watchable()) {
      Mapping mapping = wired.mapping();
      mapping
          .sideOf(source.store())
          .filter(mapping::receives)
          .filter(
              side ->
                  wired.endpoints().get(side).written().stream()
                      .map(Dataset::name)
                      .anyMatch(source.dataset()::equals))
          .ifPresent(side -> replicatedFrom.add(mapping.store(side.other())));
    }
    return new Origins(source.store(), replicatedFrom);
  }

  private static Optional<Boolean> holdsRows(Place journal, Stores stores) {
    return stores.all().get(journal.store()) instanceof TableStore tables
        ? stores
            .describe(journal)
            .map(table -> Stores.at(journal.store(), () -> tables.lastKey(table) > 0))
        : Optional.empty();
  }

  /** A journal waits while its mapping does. */
  private Predicate<String> among(Predicate<Route> onDuty) {
    return mapping ->
        Optional.ofNullable(routes.get(mapping)).filter(Route::isActive).filter(onDuty).isPresent();
  }

  boolean work(Predicate<Route> onDuty) {
    return journals.work(
        among(onDuty),
        stores::get,
        (store, work) -> receipts.writeApart(store, ((TableStore) stores.get(store))::begin, work),
        intake::barrier,
        (mapping, reason) ->
            requireNonNull(routes.get(mapping)).standing().pauseUntilMended(reason));
  }

  Optional<Instant> oldestWork(Predicate<Route> onDuty, boolean withCopies) {
    return journals.oldestWork(among(onDuty), withCopies);
  }
}
