package io.twinbase.engine.sync;

import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.config.Config;
import io.twinbase.core.mapping.Side;
import io.twinbase.engine.ledger.Ledger;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a session looks after now and then, as no feed would tell: clocks, tables that are not
 * watched, and a long backlog.
 */
final class Vigil {
  private static final Logger LOG = LoggerFactory.getLogger(Vigil.class);
  private static final Duration UNFIT_EVERY = Duration.ofSeconds(2);
  private static final Duration ALL_EVERY = Duration.ofSeconds(15);
  private static final int LONG_BACKLOG = 10_000;

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Stores stores;
  private final Wiring wiring;
  private final Intake intake;
  private final Roster roster;
  private final Traffic traffic;
  private Instant lookedAtUnfit;
  private Instant lookedAtAll;

  Vigil(
      Ledger ledger,
      Scheduler scheduler,
      Stores stores,
      Wiring wiring,
      Intake intake,
      Roster roster,
      Traffic traffic) {
    this.traffic = traffic;
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.stores = stores;
    this.wiring = wiring;
    this.intake = intake;
    this.roster = roster;
    lookedAtUnfit = scheduler.now();
    lookedAtAll = lookedAtUnfit;
  }

  void keep() {
    Instant now = scheduler.now();
    if (now.isAfter(lookedAtAll.plus(ALL_EVERY))) {
      lookedAtAll = now;
      lookAtTables();
      measureStores();
      roster.activeLanes().forEach(this::mentionBacklog);
    } else if (now.isAfter(lookedAtUnfit.plus(UNFIT_EVERY))) {
      lookedAtUnfit = now;
      lookForNews();
    }
  }

  /** This is also how a store that has no feed, and nothing to take, is found to be down. */
  void measureStores() {
    stores
        .all()
        .forEach(
            (name, store) -> {
              Vitals vitals = Vitals.of(name, store, scheduler::now);
              intake.correctClock(vitals);
              traffic.measured(vitals);
            });
  }

  private void lookForNews() {
    requireUnchanged(this::isUnfit, Side.values());
    if (wiring.hasGrown()) {
      throw new Reopen("A wildcard has found a new table or collection");
    }
  }

  void lookAtTables() {
    lookForNews();
    Optional.ofNullable(wiring.config().conflictRetention())
        .ifPresent(kept -> ledger.conflicts().prune(scheduler.now().minus(kept)));
    Duration retention = wiring.config().trashRetention();
    ledger.trash().prune(scheduler.now().minus(retention));
    // A child can reach the trash after its parent, and then it also expires later.
    ledger.deletedKeys().prune(scheduler.now().minus(retention.multipliedBy(2)));
    requireUnchanged(Config.MappingSpec::oneWay, SECOND);
    if (wiring.refused().stream().anyMatch(wired -> Inspection.isAllowed(stores, wiring, wired))) {
      throw new Reopen("A store allows a mapping again");
    }
  }

  private boolean isUnfit(Config.MappingSpec spec) {
    return wiring.unfit().containsKey(spec.name().text());
  }

  private void requireUnchanged(Predicate<Config.MappingSpec> mappings, Side... sides) {
    if (roster.standings().stream()
        .map(Standing::spec)
        .filter(mappings)
        .flatMap(spec -> Stream.of(sides).flatMap(side -> stores.tablesOf(spec, side)))
        .anyMatch(stores::isOutdated)) {
      throw Reopen.forSchema();
    }
  }

  private void mentionBacklog(Lane lane) {
    long waiting = ledger.marks().countReady(lane.id());
    if (waiting > LONG_BACKLOG) {
      LOG.info(
          "Mapping {}: {} changed records of {} have yet to cross",
          lane.route().mapping().name(),
          waiting,
          lane.place());
    }
  }
}
