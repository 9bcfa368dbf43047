package io.twinbase.kernel.capture;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.capture.SuspectedMissedChanges.Evidence;
import io.twinbase.kernel.capture.SuspectedMissedChanges.Suspect;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.OtherPartitions;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.scan.ReconciliationScanner;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.records.Endpoint;
import io.twinbase.records.RecordReadResult;
import io.twinbase.spi.ChangeFeed;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells a change that a feed has missed from one that is still on its way, and sees the repair
 * through.
 *
 * <p>A record that the audit or a write finds changed is a suspect. A working feed marks that
 * record dirty, and the read that follows explains the difference. A record that is still a suspect
 * once the feed has caught up was missed. The lane is then <em>repairing</em>: it is rescanned,
 * because a feed that missed one change has probably missed more, and each further change that only
 * the rescan finds is counted in the same way. The repair is over when all of those have reached
 * the other side.
 */
public final class MissedChangeDetector {
  private static final Logger LOG = LoggerFactory.getLogger(MissedChangeDetector.class);
  // A barrier covers only what has reached a change topic, and the topic's producer may lag.
  private static final Duration TOPIC_LAG = Duration.ofSeconds(30);
  private static final int MOST_SUSPECTS = 50_000;
  private static final Duration LONGEST_TURN = Duration.ofSeconds(1);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final OpenStores stores;
  private final ChangeCapture capture;
  private final ReconciliationScanner scanner;
  private final OtherPartitions partitions;
  private final Map<MappingSide, SuspectedMissedChanges> suspects = new HashMap<>();
  private final Map<MappingSide, Set<Key>> staleWrites = new HashMap<>();
  private final Map<MappingSide, Instant> rescannedAt = new HashMap<>();
  private final Map<MappingSide, Duration> rescanTimes = new HashMap<>();
  private Instant reviewedAt = Instant.EPOCH;

  public MissedChangeDetector(
      Ledger ledger,
      Scheduler scheduler,
      OpenStores stores,
      ChangeCapture capture,
      ReconciliationScanner scanner,
      OtherPartitions partitions) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.stores = stores;
    this.capture = capture;
    this.scanner = scanner;
    this.partitions = partitions;
  }

  /** Takes records that have just been read, and that differ from the ledger. */
  public void suspect(MappingSide mappingSide, Collection<Key> records) {
    Instant now = scheduler.now();
    records.forEach(
        key ->
            suspects.computeIfAbsent(mappingSide, this::newSuspects).add(key, now, Evidence.READ));
  }

  private SuspectedMissedChanges newSuspects(MappingSide mappingSide) {
    return new SuspectedMissedChanges(
        scheduler,
        partitions,
        () -> OpenStores.at(mappingSide.store(), () -> capture.barrier(mappingSide.store())),
        stores.isFedByTopics(mappingSide.store()) ? TOPIC_LAG : Duration.ZERO);
  }

  /** Hears of dirty records that have been read, before they are merged into their entries. */
  public void observe(
      MappingSide mappingSide,
      List<DirtyKeys.DirtyKey> dirtyKeys,
      Map<Key, RecordReadResult> readResults,
      Map<Key, RecordState> states) {
    boolean repairing = isRepairing(mappingSide);
    SuspectedMissedChanges its = suspects.get(mappingSide);
    if (its != null) {
      // A repair's own reads explain nothing.
      dirtyKeys.stream()
          .filter(dirtyKey -> !repairing || isAnnounced(dirtyKey))
          .forEach(dirtyKey -> its.markExplained(dirtyKey.key()));
    }
    Set<Key> stale = staleWrites.getOrDefault(mappingSide, new HashSet<>());
    if (!repairing && stale.isEmpty()) {
      return;
    }
    boolean following = mappingSide.running().state().task() == MappingStateTable.Task.FOLLOW;
    ChangeFeed.ScanPolicy scanPolicy = capture.sweepOf(mappingSide.store()).orElse(null);
    for (DirtyKeys.DirtyKey dirtyKey : dirtyKeys) {
      Key key = dirtyKey.key();
      boolean wasStale = stale.remove(key);
      if (following
          && (repairing || wasStale)
          && !isAnnounced(dirtyKey)
          && !dirtyKey.explainsLoss()
          && readResults.get(key) instanceof RecordReadResult.Found found) {
        RecordState state = requireNonNull(states.get(key));
        if (AuditFinding.of(mappingSide, state, found, scanPolicy) == AuditFinding.CHANGED
            && (repairing || staysTraceable(mappingSide, state, found))) {
          suspectMerged(mappingSide, key, found);
        }
      }
    }
  }

  /**
   * Takes a record whose write was held back because the store no longer held what was expected.
   */
  public void writeWasStale(MappingSide mappingSide, Key record) {
    if (mappingSide.sends() && mappingSide.policy().readsBackWrites()) {
      staleWrites.computeIfAbsent(mappingSide, unused -> new HashSet<>()).add(record);
    }
  }

  /**
   * A merge renews a record's back-references. After it, the event of a row that has left the
   * record, or of a cascade, no longer leads to the record, and so could not explain the change.
   */
  private static boolean staysTraceable(
      MappingSide mappingSide, RecordState state, RecordReadResult.Found found) {
    Endpoint endpoint = mappingSide.endpoint();
    return !endpoint.usesBackReferences()
        || (state.lastRead(mappingSide.side()).rows().keySet().stream()
                .allMatch(found.content()::has)
            && endpoint.watched().stream().map(Dataset::name).noneMatch(endpoint::cascadesFrom));
  }

  private void suspectMerged(MappingSide mappingSide, Key record, RecordReadResult.Found found) {
    if (isFull(mappingSide)) {
      count(mappingSide, 1);
    } else {
      // The mass-loss guard holds a missing record back, so a rescan would find that one again.
      suspects
          .computeIfAbsent(mappingSide, this::newSuspects)
          .add(record, scheduler.now(), found.content().exists() ? Evidence.MERGED : Evidence.READ);
    }
  }

  /**
   * Whether the change that was read in a record is one that the feed missed, so that its time is
   * unknown. The feed must have caught up since the read.
   */
  public boolean isUnannounced(MappingSide mappingSide, Key record) {
    SuspectedMissedChanges its = suspects.get(mappingSide);
    return its != null
        && its.contains(record)
        && !stores.isFedByTopics(mappingSide.store())
        && ledger
            .dirtyKeys()
            .peek(mappingSide.id(), record)
            .filter(MissedChangeDetector::isAnnounced)
            .isEmpty();
  }

  /** Only a feed knows when an edit was made. */
  private static boolean isAnnounced(DirtyKeys.DirtyKey dirtyKey) {
    return !dirtyKey.editedAt().equals(PendingChange.UNKNOWN_TIME);
  }

  /** Whether the audit has to leave a lane alone for now. */
  public boolean isBusy(MappingSide mappingSide) {
    return isRepairing(mappingSide)
        || isFull(mappingSide)
        || isRescanning(mappingSide)
        || ledger.dirtyKeys().missing(mappingSide.id()).isPresent();
  }

  /** Whether a lane has suspects or a repair, so that it may not be in sync. */
  public boolean hasWork(MappingSide mappingSide) {
    return suspects.containsKey(mappingSide) || isRepairing(mappingSide);
  }

  /** For how long the rescan of the lane's latest repair was at work. */
  public Duration lastRescanTime(MappingSide mappingSide) {
    return rescanTimes.getOrDefault(mappingSide, Duration.ZERO);
  }

  private boolean isFull(MappingSide mappingSide) {
    SuspectedMissedChanges its = suspects.get(mappingSide);
    return its != null && its.size() >= MOST_SUSPECTS;
  }

  private boolean isRepairing(MappingSide mappingSide) {
    return ledger.audits().get(mappingSide.id()).isRepairing();
  }

  private boolean isRescanning(MappingSide mappingSide) {
    return ledger.scans().get(mappingSide.id()).filter(scan -> !scan.keysOnly()).isPresent();
  }

  /**
   * Reviews the suspects and the repairs of the lanes that are at work, and says whether it decided
   * anything. The feeds must be drained between two calls.
   */
  public boolean review(List<MappingSide> sides) {
    Instant now = scheduler.now();
    Duration turn = Collections.min(List.of(Duration.between(reviewedAt, now).abs(), LONGEST_TURN));
    reviewedAt = now;
    boolean decided = false;
    for (MappingSide mappingSide : sides) {
      if (isRepairing(mappingSide) && isRescanning(mappingSide)) {
        rescanTimes.merge(mappingSide, turn, Duration::plus);
      }
      if (suspects.containsKey(mappingSide)) {
        decided |= resolveSuspects(mappingSide, sides);
      }
      if (isRepairing(mappingSide) && isRepaired(mappingSide)) {
        ledger.audits().update(mappingSide.id(), state -> state.repaired(scheduler.now()));
        rescannedAt.remove(mappingSide);
        decided = true;
      }
    }
    return decided;
  }

  private boolean resolveSuspects(MappingSide mappingSide, List<MappingSide> sides) {
    SuspectedMissedChanges its = requireNonNull(suspects.get(mappingSide));
    // A feed that has asked for a rescan has announced every change to the lane.
    boolean announced = isRescanning(mappingSide) && !isRepairing(mappingSide);
    List<Suspect> missed =
        announced ? List.of() : its.takeMissed(() -> oldestDirtyKeyIn(mappingSide.store(), sides));
    if (mappingSide.endpoint().usesBackReferences() && !isRepairing(mappingSide)) {
      readAgain(
          mappingSide,
          its,
          missed.stream()
              .filter(each -> each.evidence() == Evidence.READ)
              .map(Suspect::record)
              .toList());
      missed = missed.stream().filter(each -> each.evidence() != Evidence.READ).toList();
    }
    if (announced || its.size() == 0) {
      suspects.remove(mappingSide);
    }
    if (isRepairing(mappingSide)) {
      count(mappingSide, missed.size());
    } else if (!missed.isEmpty()) {
      beginRepair(mappingSide, missed);
    }
    return !missed.isEmpty();
  }

  /**
   * An embedded row may join a record and leave it again before its event is traced, and then no
   * event leads to the record. So such a record has to differ in two reads, with a wait for the
   * feed after each. A record that this one read does not reach is left to the next pass.
   */
  private void readAgain(MappingSide mappingSide, SuspectedMissedChanges its, List<Key> records) {
    if (records.isEmpty()) {
      return;
    }
    Map<Key, RecordReadResult> readResults =
        mappingSide.ask(() -> mappingSide.endpoint().readSome(records), scheduler).orElse(Map.of());
    Map<Key, RecordState> states =
        ledger.records().getAll(mappingSide.running().id(), readResults.keySet());
    ChangeFeed.ScanPolicy scanPolicy = capture.sweepOf(mappingSide.store()).orElse(null);
    Instant now = scheduler.now();
    readResults.forEach(
        (key, readResult) -> {
          if (AuditFinding.of(mappingSide, requireNonNull(states.get(key)), readResult, scanPolicy)
              == AuditFinding.CHANGED) {
            its.add(key, now, Evidence.READ_AGAIN);
          }
        });
  }

  private Optional<Instant> oldestDirtyKeyIn(String store, List<MappingSide> sides) {
    return sides.stream()
        .filter(mappingSide -> mappingSide.store().equals(store))
        .flatMap(mappingSide -> ledger.dirtyKeys().oldest(mappingSide.id()).stream())
        .min(Instant::compareTo);
  }

  private void count(MappingSide mappingSide, int missed) {
    ledger.audits().update(mappingSide.id(), state -> state.counting(missed));
  }

  private void beginRepair(MappingSide mappingSide, List<Suspect> missed) {
    LOG.warn(
        "Mapping {}: the change feed of store {} missed a change to at least {} record(s) of {}."
            + " Twinbase reads all of its records again, and replicates what it finds",
        mappingSide.running().mapping().name(),
        mappingSide.store(),
        missed.size(),
        mappingSide.place());
    suspects.remove(mappingSide);
    rescanTimes.remove(mappingSide);
    long merged = missed.stream().filter(each -> each.evidence() == Evidence.MERGED).count();
    ledger
        .audits()
        .update(
            mappingSide.id(), state -> state.counting(merged).repairing(missed.size() - merged));
    // Within a rescan, a missed edit has no time, and the mass-loss guard counts the whole lane.
    scheduler.runWithStoreLocked(
        mappingSide.store(),
        () -> {
          scanner.schedule(mappingSide);
          capture.reportMissedChanges(mappingSide);
        });
  }

  private boolean isRepaired(MappingSide mappingSide) {
    if (isRescanning(mappingSide)) {
      rescannedAt.remove(mappingSide);
      return false;
    }
    Instant end = rescannedAt.computeIfAbsent(mappingSide, unused -> scheduler.now());
    return !suspects.containsKey(mappingSide)
        && Stream.of(
                ledger.dirtyKeys().oldest(mappingSide.id()),
                ledger.dirtyKeys().missing(mappingSide.id()).map(DirtyKeys.Missing::first),
                ledger.pendingWrites().oldest(mappingSide.id()),
                ledger.pendingWrites().oldest(mappingSide.opposite().id()))
            .flatMap(Optional::stream)
            .allMatch(end::isBefore);
  }
}
