package io.twinbase.engine.report;

import static io.twinbase.core.mapping.Side.FIRST;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.engine.plan.WildcardExpander;
import io.twinbase.kernel.mapping.MappingStateTracker;
import io.twinbase.kernel.store.StoreMeasurement;
import io.twinbase.kernel.transaction.TransactionSupport;
import io.twinbase.ledger.AuditState;
import io.twinbase.ledger.ConflictLog;
import io.twinbase.ledger.FeedFault;
import io.twinbase.ledger.JournalState;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.ledger.QueueTimeComparisons;
import io.twinbase.ledger.ScanProgressTable;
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

/** Computes a {@link Status} from the ledger, without querying any store. */
public final class StatusCalculator {
  private static final String NOT_COPIED = "the initial copy is not complete";

  private final Ledger ledger;
  private final boolean running;
  private final boolean audits;
  private final BlockingProblems blockers;
  private final Map<String, Instant> nextRuns = new HashMap<>();
  private final Map<String, MappingStateTable.State> states;
  private final List<JournalState> journals;
  private final Map<String, Instant> switched = new HashMap<>();

  private StatusCalculator(
      Config config, Ledger ledger, boolean running, BlockingProblems blockers) {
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
    this.blockers = blockers;
    states = ledger.mappings().all();
    journals = ledger.journals().all();
    ledger.switches().all().forEach(each -> switched.put(each.mapping(), each.since()));
  }

  public static Status of(
      Config config,
      Ledger ledger,
      boolean running,
      BlockingProblems blockers,
      List<StoreMeasurement> stores) {
    Problem fault = blockers.stores().values().stream().findFirst().orElse(null);
    try {
      MappingStateTracker.requireFitted(config, blockers.mappings(), ledger);
    } catch (Problem wrongMapping) {
      fault = requireNonNullElse(fault, wrongMapping);
    }
    if (fault == null && ledger.isSplit() && !running) {
      fault =
          Problem.unreachable(
              "Some parts of the split ledger have no Kafka Connect worker.",
              "Check that Kafka is up, and that the tasks of both connectors are running.",
              null);
    }
    List<FeedFault> feedFaults = FeedHealth.faultsOf(config, ledger);
    if (fault == null && !feedFaults.isEmpty()) {
      fault = feedFaults.get(0).problem();
    }
    StatusCalculator report = new StatusCalculator(config, ledger, running, blockers);
    List<Status.MappingStatus> mappings =
        WildcardExpander.known(config, ledger, blockers.mappings().keySet()).mappings().stream()
            .map(report::of)
            .toList();
    List<MappingStateTable.State> started =
        mappings.stream()
            .flatMap(mapping -> Stream.ofNullable(report.states.get(mapping.name())))
            .toList();
    return new Status(
        config.name(),
        running,
        fault,
        blockers.stores(),
        feedFaults,
        mappings,
        NumberConflicts.recent(ledger, started),
        stores);
  }

  private Status.MappingStatus of(Config.MappingSpec spec) {
    String name = spec.name().text();
    MappingStateTable.State state = states.get(name);
    // If an edited mapping does not fit, the running process keeps using the mapping's earlier
    // definition.
    Problem unfit =
        running
                && !spec.isImplied()
                && state != null
                && !state.layout().signature().equals(spec.signature())
            ? null
            : blockers.mappings().get(name);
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
              : ledger.pendingWrites().countParked(state.sideId(side))
                  + ledger.dirtyKeys().countUnreadable(state.sideId(side)));
    }
    if (state == null
        || state.awaitsMigration()
        || (state.task() == MappingStateTable.Task.REMOVED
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
    long records = ledger.recordCounts().of(state.id());
    Status.Copy copy = state.task().copies() ? copy(state, records) : null;
    MappingStateTable.Pause pause = state.pause();
    String paused =
        Stream.concat(
                Stream.ofNullable(unfit)
                    .map(
                        problem ->
                            "The mapping no longer matches its stores. " + problem.getMessage()),
                Stream.ofNullable(pause).map(MappingStateTable.Pause::reason))
            .collect(joining(" "));
    Status.State doing =
        copy != null ? Status.State.COPYING : running ? Status.State.RUNNING : Status.State.STOPPED;
    boolean waits = running && spec.stores().stream().anyMatch(blockers.stores()::containsKey);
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
        Stream.of(Side.values())
            .mapToLong(side -> ledger.invalidValues().count(state.sideId(side)))
            .sum(),
        journals.stream()
            .filter(journal -> journal.mapping.equals(name))
            .map(StatusCalculator::of)
            .toList(),
        switched.get(name),
        audit(spec, state, records));
  }

  private Status.Audit audit(Config.MappingSpec spec, MappingStateTable.State state, long records) {
    PerSide<AuditState> sides = PerSide.from(side -> ledger.audits().get(state.sideId(side)));
    Instant first = sides.first().lastPassAt();
    Instant second = sides.second().lastPassAt();
    AuditState.Pass targetPass = sides.second().pass();
    // A side whose edits are replicated is audited twice: by the ledger's keys, and then by the
    // store's keys.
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

  private Status.Flow flow(
      Config.MappingSpec spec, MappingStateTable.@Nullable State state, Side from) {
    if (state == null || state.awaitsMigration()) {
      return new Status.Flow(
          spec.place(from), spec.place(from.other()), Duration.ZERO, 0, 0, NOT_COPIED);
    }
    int read = state.sideId(from);
    int written = state.sideId(from.other());
    // A reconciliation scan looks for changes that are at least as old as the scan itself.
    Optional<Instant> scanStart =
        ledger
            .scans()
            .get(read)
            .filter(scan -> !scan.keysOnly() && !state.task().copies())
            .map(ScanProgressTable.ScanProgress::since);
    Duration lag =
        age(
            QueueTimeComparisons.earlier(
                scanStart,
                QueueTimeComparisons.earlier(
                    ledger.dirtyKeys().oldest(read), ledger.pendingWrites().oldest(written))));
    return new Status.Flow(
        spec.place(from),
        spec.place(from.other()),
        lag,
        ledger.dirtyKeys().countReady(read) + ledger.pendingWrites().countReady(written),
        ledger.pendingWrites().countHeldBack(written),
        whyInconsistent(state, read));
  }

  private @Nullable String whyInconsistent(MappingStateTable.State state, int sourceSideId) {
    if (ledger.isSplit()) {
      return TransactionSupport.PARTITIONED;
    }
    return state.task().copies()
        ? NOT_COPIED
        : ledger.partialFlows().reason(sourceSideId).orElse(null);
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

  private Status.Copy copy(MappingStateTable.State state, long records) {
    long total =
        Stream.of(Side.values())
            .flatMap(side -> ledger.scans().get(state.sideId(side)).stream())
            .mapToLong(ScanProgressTable.ScanProgress::total)
            .max()
            .orElse(0);
    return new Status.Copy(records, Math.max(records, total));
  }
}
