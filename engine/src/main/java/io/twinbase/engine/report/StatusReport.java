package io.twinbase.engine.report;

import static io.twinbase.core.mapping.Side.FIRST;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.engine.ledger.AuditState;
import io.twinbase.engine.ledger.ConflictLog;
import io.twinbase.engine.ledger.FeedFault;
import io.twinbase.engine.ledger.JournalState;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.ledger.Scans;
import io.twinbase.engine.ledger.Waits;
import io.twinbase.engine.sync.Standing;
import io.twinbase.engine.sync.Vitals;
import io.twinbase.engine.sync.Wildcards;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out a {@link Status} from the ledger. It asks no store. */
public final class StatusReport {
  private final Ledger ledger;
  private final boolean running;
  private final boolean audits;
  private final Holdups holdups;
  private final Map<String, Instant> nextRuns = new HashMap<>();
  private final Map<String, Mappings.State> states;
  private final List<JournalState> journals;
  private final Map<String, Instant> switched = new HashMap<>();

  private StatusReport(Config config, Ledger ledger, boolean running, Holdups holdups) {
    config
        .stores()
        .forEach(
            store ->
                Optional.ofNullable(store.schedule())
                    .flatMap(schedule -> schedule.after(Instant.now()))
                    .ifPresent(next -> nextRuns.put(store.name(), next)));
    this.ledger = ledger;
    this.running = running;
    audits = config.audits();
    this.holdups = holdups;
    states = ledger.mappings().all();
    journals = ledger.journals().all();
    ledger.switches().all().forEach(each -> switched.put(each.mapping(), each.since()));
  }

  public static Status of(
      Config config, Ledger ledger, boolean running, Holdups holdups, List<Vitals> stores) {
    Problem fault = holdups.stores().values().stream().findFirst().orElse(null);
    try {
      Standing.requireFitted(config, holdups.mappings(), ledger);
    } catch (Problem wrongMapping) {
      fault = requireNonNullElse(fault, wrongMapping);
    }
    if (fault == null && ledger.isSplit() && !running) {
      fault =
          Problem.unreachable(
              "Some parts of the split ledger have no worker.",
              "See that Kafka is up, and that the tasks of both connectors run.",
              null);
    }
    List<FeedFault> feedFaults = FeedHealth.faultsOf(config, ledger);
    if (fault == null && !feedFaults.isEmpty()) {
      fault = feedFaults.get(0).problem();
    }
    StatusReport report = new StatusReport(config, ledger, running, holdups);
    List<Status.MappingStatus> mappings =
        Wildcards.known(config, ledger, holdups.mappings().keySet()).mappings().stream()
            .map(report::of)
            .toList();
    List<Mappings.State> started =
        mappings.stream()
            .flatMap(mapping -> Stream.ofNullable(report.states.get(mapping.name())))
            .toList();
    return new Status(
        config.name(),
        running,
        fault,
        holdups.stores(),
        feedFaults,
        mappings,
        NumberConflicts.recent(ledger, started),
        stores);
  }

  private Status.MappingStatus of(Config.MappingSpec spec) {
    String name = spec.name().text();
    Mappings.State state = states.get(name);
    // The running process keeps to the earlier form of a mapping whose edit does not fit.
    Problem unfit =
        running
                && !spec.isImplied()
                && state != null
                && !state.layout().signature().equals(spec.signature())
            ? null
            : holdups.mappings().get(name);
    Instant nextRun =
        spec.stores().stream()
            .flatMap(store -> Stream.ofNullable(nextRuns.get(store)))
            .min(Comparator.naturalOrder())
            .orElse(null);
    List<Status.Flow> flows =
        (spec.oneWay() ? Stream.of(FIRST) : Stream.of(Side.values()))
            .map(side -> flow(spec, state, side))
            .toList();
    Map<String, Long> parked = new LinkedHashMap<>();
    for (Side side : Side.values()) {
      parked.put(
          spec.place(side).store(),
          state == null
              ? 0
              : ledger.outbox().countParked(state.lane(side))
                  + ledger.marks().countUnreadable(state.lane(side)));
    }
    if (state == null
        || state.awaitsMigration()
        || (state.task() == Mappings.Task.REMOVED
            && state.pause() == null
            && !(spec.isImplied() && unfit != null))) {
      return new Status.MappingStatus(
          name,
          state != null && state.awaitsMigration() ? Status.State.UNMIGRATED : Status.State.NEW,
          null,
          null,
          nextRun,
          0,
          flows,
          null,
          0,
          parked,
          0,
          List.of(),
          null,
          Status.Audit.none(audits));
    }
    long records = ledger.tallies().of(state.id());
    Status.Copy copy = state.task().copies() ? copy(state, records) : null;
    Mappings.Pause pause = state.pause();
    String paused =
        Stream.concat(
                Stream.ofNullable(unfit)
                    .map(problem -> "It no longer fits its store. " + problem.getMessage()),
                Stream.ofNullable(pause).map(Mappings.Pause::reason))
            .collect(joining(" "));
    Status.State doing =
        copy != null ? Status.State.COPYING : running ? Status.State.RUNNING : Status.State.STOPPED;
    boolean waits = running && spec.stores().stream().anyMatch(holdups.stores()::containsKey);
    return new Status.MappingStatus(
        name,
        !paused.isEmpty() ? Status.State.PAUSED : waits ? Status.State.WAITING : doing,
        paused.isEmpty() ? null : paused,
        pause == null || unfit != null ? null : pause.cause(),
        nextRun,
        records,
        flows,
        copy,
        ledger.conflicts().count(new ConflictLog.Filter(state.id(), true)),
        parked,
        Stream.of(Side.values()).mapToLong(side -> ledger.flaws().count(state.lane(side))).sum(),
        journals.stream()
            .filter(journal -> journal.mapping.equals(name))
            .map(StatusReport::of)
            .toList(),
        switched.get(name),
        audit(spec, state, records));
  }

  private Status.Audit audit(Config.MappingSpec spec, Mappings.State state, long records) {
    Sides<AuditState> sides = Sides.from(side -> ledger.audits().get(state.lane(side)));
    Instant first = sides.first().lastPassAt();
    Instant second = sides.second().lastPassAt();
    AuditState.Pass targetPass = sides.second().pass();
    // A side whose edits are replicated is passed twice: by the ledger's keys, then by its own.
    double progress =
        (progressOf(sides.first(), 2 * records)
                + progressOf(sides.second(), spec.oneWay() ? records : 2 * records))
            / 2;
    return new Status.Audit(
        audits,
        first == null || second == null ? null : Collections.min(List.of(first, second)),
        progress,
        sides.first().missedChanges() + sides.second().missedChanges(),
        sides.first().isRepairing() || sides.second().isRepairing(),
        spec.oneWay()
            ? Math.max(
                sides.second().targetEdits(), targetPass == null ? 0 : targetPass.targetEdits())
            : 0);
  }

  private static double progressOf(AuditState side, long keys) {
    AuditState.Pass pass = side.pass();
    if (pass == null) {
      return side.beganAt() == null ? 0 : 1;
    }
    return (double) pass.visited() / (Math.max(keys, pass.visited()) + 1);
  }

  private Status.Flow flow(Config.MappingSpec spec, Mappings.@Nullable State state, Side from) {
    if (state == null || state.awaitsMigration()) {
      return new Status.Flow(spec.place(from), spec.place(from.other()), Duration.ZERO, 0);
    }
    int read = state.lane(from);
    int written = state.lane(from.other());
    // A rescan looks for changes that are at least as old as it is.
    Optional<Instant> rescan =
        ledger
            .scans()
            .get(read)
            .filter(scan -> !scan.keysOnly() && !state.task().copies())
            .map(Scans.Scan::since);
    Duration lag =
        age(
            Waits.earlier(
                rescan,
                Waits.earlier(ledger.marks().oldest(read), ledger.outbox().oldest(written))));
    return new Status.Flow(
        spec.place(from),
        spec.place(from.other()),
        lag,
        ledger.marks().countReady(read) + ledger.outbox().countReady(written));
  }

  private static Status.Journal of(JournalState journal) {
    return new Status.Journal(
        journal.table,
        journal.seq(),
        age(journal.spool.oldest()),
        journal.spool.count(),
        !journal.isStarted() || journal.pass().isPresent());
  }

  private static Duration age(Optional<Instant> oldest) {
    return oldest
        .map(since -> Duration.between(since, Instant.now()))
        .filter(age -> !age.isNegative())
        .orElse(Duration.ZERO);
  }

  private Status.Copy copy(Mappings.State state, long records) {
    long total =
        Stream.of(Side.values())
            .flatMap(side -> ledger.scans().get(state.lane(side)).stream())
            .mapToLong(Scans.Scan::total)
            .max()
            .orElse(0);
    return new Status.Copy(records, Math.max(records, total));
  }
}
