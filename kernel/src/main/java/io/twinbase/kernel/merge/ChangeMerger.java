package io.twinbase.kernel.merge;

import static io.twinbase.core.CountFormatter.count;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.reconcile.FilterEviction;
import io.twinbase.core.reconcile.KeyReuseDetector;
import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.reconcile.RecordMergeResult;
import io.twinbase.core.reconcile.RecordMerger;
import io.twinbase.core.reconcile.RecordReadFromOneSide;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.ReusedKeyDeleteInsertPlanner;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.capture.ChangeCapture;
import io.twinbase.kernel.capture.MissedChangeDetector;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.InvalidValueTable;
import io.twinbase.ledger.Ledger;
import io.twinbase.records.RecordReadResult;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads dirty records, and merges their changes into the record states in the ledger. */
public final class ChangeMerger {
  private static final Logger LOG = LoggerFactory.getLogger(ChangeMerger.class);

  /** How long a conflict waits for the feeds to report when its edits were made. */
  private static final Duration FEED_CATCH_UP_TIMEOUT = Duration.ofSeconds(2);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final MergeRecorder recorder;
  private final ChangeCapture capture;

  private final MassDeleteGuard lossGuard;
  private final MissingDataDeleteDecider lossRules;
  private final OwnWriteConflictFilter falseConflicts;
  private final EditTimeResolver editTimes;
  private final List<MergeListener> listeners;
  private final MissedChangeDetector detector;
  private final Set<MappingSide> outsideSnapshot = new HashSet<>();
  private boolean hasMergedEdits;

  public ChangeMerger(
      Ledger ledger,
      Scheduler scheduler,
      MergeRecorder recorder,
      ChangeCapture capture,
      MassDeleteGuard lossGuard,
      MissedChangeDetector detector,
      List<MergeListener> listeners) {
    this.detector = detector;
    this.listeners = listeners;
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.recorder = recorder;
    this.capture = capture;

    this.lossGuard = lossGuard;
    lossRules = new MissingDataDeleteDecider(recorder);
    falseConflicts = new OwnWriteConflictFilter(ledger, scheduler.now());
    editTimes = new EditTimeResolver(ledger, scheduler, recorder);
  }

  /** Reads and merges one batch of a side's dirty records, and returns whether there were any. */
  public boolean mergeBatch(MappingSide mappingSide) {
    List<DirtyKeys.DirtyKey> dirtyKeys =
        ledger.dirtyKeys().take(mappingSide.id(), mappingSide.running().batchSize());
    finishMerge(mappingSide, mergeBatch(mappingSide, dirtyKeys));
    return !dirtyKeys.isEmpty();
  }

  /** Merges the reads that have to wait for the feeds. No snapshot may be held meanwhile. */
  void finishMerge(MappingSide mappingSide, List<UnmergedDirtyRecord> contested) {
    mergeContested(mappingSide, contested, true);
    finishTakenKeys(mappingSide.running());
  }

  /**
   * Whether a side has had a read other than from a held snapshot since the last call, or a read
   * that has to be repeated.
   */
  boolean hasLeftSnapshot(MappingSide mappingSide) {
    return outsideSnapshot.remove(mappingSide);
  }

  /**
   * Waits for the feeds to catch up with some reads, and then merges those reads.
   *
   * @param yields whether the deletes that the other side's feed has now reported are merged first.
   *     A record yields only once, so that it cannot starve
   */
  private void mergeContested(
      MappingSide mappingSide, List<UnmergedDirtyRecord> contested, boolean yields) {
    if (contested.isEmpty()) {
      return;
    }
    boolean scanning = ledger.scans().get(mappingSide.id()).isPresent();
    boolean caughtUp = capture.catchUp(mappingSide.running(), FEED_CATCH_UP_TIMEOUT);
    List<UnmergedDirtyRecord> ready = new ArrayList<>();
    List<DirtyKeys.DirtyKey> lateDeletes = new ArrayList<>();
    List<DirtyKeys.DirtyKey> yielding = new ArrayList<>();
    for (UnmergedDirtyRecord read : contested) {
      DirtyKeys.DirtyKey dirtyKey = read.dirtyKey();
      Optional<DirtyKeys.DirtyKey> opposite =
          unmergedDeletes(mappingSide.opposite(), dirtyKey.key());
      if (!dirtyKey.hasDeletes() && unmergedDeletes(mappingSide, dirtyKey.key()).isPresent()) {
        // No clock can tell whether the read came before or after that delete, so the read is
        // repeated.
        ledger.dirtyKeys().add(mappingSide.id(), dirtyKey);
        outsideSnapshot.add(mappingSide);
      } else if (yields && opposite.isPresent() && read.state().hasPending(mappingSide.side())) {
        // The pending changes that this read conflicts with may prove to be a new row under an old
        // key.
        lateDeletes.add(opposite.get());
        yielding.add(dirtyKey);
      } else {
        ready.add(read);
      }
    }
    List<DirtyKeys.DirtyKey> releasedAliases = new ArrayList<>();
    for (UnmergedDirtyRecord read : editTimes.withLatestTimes(mappingSide, ready)) {
      List<DirtyKeys.DirtyKey> released = AliasReleaser.releaseIfDue(mappingSide, read);
      if (releasedAliases.addAll(released)) {
        ledger.dirtyKeys().addTaken(mappingSide.id(), released);
        continue;
      }
      // A change that the feed missed has no time, like a change that a reconciliation scan finds.
      boolean missed = caughtUp && detector.wasMissedByFeed(mappingSide, read.dirtyKey().key());
      merge(mappingSide, read, scanning || missed, true);
      tellListeners(mappingSide);
    }
    mergeContested(mappingSide, mergeBatch(mappingSide, releasedAliases), yields);
    mergeContested(mappingSide.opposite(), mergeBatch(mappingSide.opposite(), lateDeletes), false);
    mergeContested(mappingSide, mergeBatch(mappingSide, yielding), false);
  }

  /** A contested record may have been read on both sides. */
  private void finishTakenKeys(RunningMapping running) {
    running.sides().forEach(side -> ledger.dirtyKeys().finishTaken(side.id()));
  }

  private Optional<DirtyKeys.DirtyKey> unmergedDeletes(MappingSide mappingSide, Key key) {
    return ledger.dirtyKeys().peek(mappingSide.id(), key).filter(DirtyKeys.DirtyKey::hasDeletes);
  }

  /**
   * Like {@link #mergeBatch}, but leaves dirty the records that are in doubt or have to wait for
   * the feeds. Returns whether the batch amounted to a whole turn's work.
   */
  public boolean mergeAhead(MappingSide mappingSide, Set<Key> inDoubt) {
    List<DirtyKeys.DirtyKey> dirtyKeys = new ArrayList<>();
    for (DirtyKeys.DirtyKey dirtyKey :
        ledger.dirtyKeys().take(mappingSide.id(), mappingSide.running().batchSize())) {
      if (inDoubt.contains(dirtyKey.key())) {
        ledger.dirtyKeys().add(mappingSide.id(), dirtyKey);
      } else {
        dirtyKeys.add(dirtyKey);
      }
    }
    List<UnmergedDirtyRecord> contested = mergeBatch(mappingSide, dirtyKeys);
    contested.forEach(read -> ledger.dirtyKeys().add(mappingSide.id(), read.dirtyKey()));
    ledger.dirtyKeys().finishTaken(mappingSide.id());
    return contested.isEmpty() && 2 * dirtyKeys.size() > inDoubt.size();
  }

  /**
   * Reads and merges some records, and returns those that have to wait for the feeds, such as
   * records with a conflict.
   */
  private List<UnmergedDirtyRecord> mergeBatch(
      MappingSide mappingSide, List<DirtyKeys.DirtyKey> dirtyKeys) {
    if (dirtyKeys.isEmpty()) {
      return List.of();
    }
    outsideSnapshot.add(mappingSide);
    Instant began = scheduler.now();
    return mergeReads(mappingSide, dirtyKeys, read(mappingSide, dirtyKeys), began);
  }

  /**
   * Merges the results of a read that began at the given time, and returns the records that have to
   * wait for the feeds. The caller passes those to {@link #finishMerge}.
   */
  List<UnmergedDirtyRecord> mergeReads(
      MappingSide mappingSide,
      List<DirtyKeys.DirtyKey> dirtyKeys,
      Map<Key, RecordReadResult> readResults,
      Instant began) {
    long bytesBefore = ledger.records().bytesHandled();
    Instant readAt = scheduler.now();
    renewBackReferences(mappingSide, readResults);
    listeners.forEach(listener -> listener.afterRead(mappingSide, readResults.values()));
    boolean scanning = ledger.scans().get(mappingSide.id()).isPresent();
    Map<Key, RecordState> states =
        ledger.records().getAll(mappingSide.running().id(), readResults.keySet());
    detector.observe(mappingSide, dirtyKeys, readResults, states);
    recordInvalidValues(mappingSide, readResults);
    List<UnmergedDirtyRecord> contested = new ArrayList<>();
    for (DirtyKeys.DirtyKey dirtyKey : dirtyKeys) {
      RecordReadResult readResult = readResults.get(dirtyKey.key());
      if (readResult instanceof RecordReadResult.Unreadable unreadable) {
        ledger.dirtyKeys().holdUnreadable(mappingSide.id(), dirtyKey, unreadable.reason());
      } else if (readResult instanceof RecordReadResult.Found found) {
        RecordState state = requireNonNull(states.get(dirtyKey.key()));
        if (state.lastRead(mappingSide.side()).exists() && !found.content().exists()) {
          capture.onRowFoundDeleted(
              new Place(mappingSide.store(), mappingSide.endpoint().dataset().name()),
              dirtyKey.key());
        }
        if (MassDeleteGuard.isUnexplained(mappingSide, dirtyKey, state, found, scanning)) {
          ledger.dirtyKeys().holdMissing(mappingSide.id(), dirtyKey);
          continue;
        }
        UnmergedDirtyRecord read =
            new UnmergedDirtyRecord(
                dirtyKey,
                found,
                lossRules.beforeMerge(mappingSide, dirtyKey, state, found),
                readAt);
        if (!merge(mappingSide, read, scanning, false)) {
          contested.add(read);
        }
      }
    }
    tellListeners(mappingSide);
    mappingSide
        .running()
        .adjustToSize(readResults.size(), ledger.records().bytesHandled() - bytesBefore);
    mappingSide
        .running()
        .adjustToReadDuration(readResults.size(), Duration.between(began, scheduler.now()));
    return contested;
  }

  private void tellListeners(MappingSide mappingSide) {
    if (hasMergedEdits) {
      listeners.forEach(listener -> listener.afterMerge(mappingSide));
    }
    hasMergedEdits = false;
  }

  /** Reads as many of the records as it can, and marks the others dirty again. */
  private Map<Key, RecordReadResult> read(
      MappingSide mappingSide, List<DirtyKeys.DirtyKey> dirtyKeys) {
    Map<Key, RecordReadResult> readResults =
        mappingSide
            .tryRead(
                () ->
                    mappingSide
                        .endpoint()
                        .readSome(dirtyKeys.stream().map(DirtyKeys.DirtyKey::key).toList()),
                scheduler)
            .orElse(Map.of());
    dirtyKeys.stream()
        .filter(dirtyKey -> !readResults.containsKey(dirtyKey.key()))
        .forEach(dirtyKey -> ledger.dirtyKeys().add(mappingSide.id(), dirtyKey));
    return readResults;
  }

  private void recordInvalidValues(
      MappingSide mappingSide, Map<Key, RecordReadResult> readResults) {
    List<InvalidValueTable.InvalidValue> invalidValues = new ArrayList<>();
    readResults
        .values()
        .forEach(
            readResult ->
                invalidValues.addAll(
                    readResult instanceof RecordReadResult.Found found
                        ? found.invalidValues()
                        : List.of()));
    int added =
        ledger
            .invalidValues()
            .replace(mappingSide.id(), readResults.keySet(), invalidValues, scheduler.now());
    if (added > 0) {
      LOG.warn(
          "Mapping {}: {} of {} cannot be converted. Run 'twinbase invalid' to list them",
          mappingSide.running().mapping().name(),
          count(added, "value"),
          mappingSide.place());
    }
  }

  /**
   * Stores the back-references of some reads. This must run before any further event is traced,
   * because tracing relies on the back-references of every earlier read.
   */
  private void renewBackReferences(
      MappingSide mappingSide, Map<Key, RecordReadResult> readResults) {
    if (mappingSide.endpoint().usesBackReferences() && mappingSide.sends()) {
      Map<Key, Set<BackReferences.BackReference>> references = new LinkedHashMap<>();
      readResults.forEach(
          (key, readResult) -> {
            if (readResult instanceof RecordReadResult.Found found) {
              references.put(key, found.references());
            }
          });
      ledger.backReferences().replace(mappingSide.id(), references).stream()
          .filter(reference -> !reference.cascades())
          .forEach(
              reference ->
                  capture.onRowFoundDeleted(
                      new Place(mappingSide.store(), reference.table()), reference.row()));
    }
  }

  /**
   * Merges one read, and returns true. If the record has to wait for the feeds and {@code force} is
   * false, it changes no record state and returns false.
   */
  private boolean merge(
      MappingSide mappingSide, UnmergedDirtyRecord read, boolean scanning, boolean force) {
    RunningMapping running = mappingSide.running();
    DirtyKeys.DirtyKey dirtyKey = read.dirtyKey();
    RecordState state = read.state();
    if (state.isGoneEverywhere() && read.found().outside()) {
      return true;
    }
    AliasReleaser.releaseIfPurged(mappingSide, read);
    RecordReadFromOneSide observation = EditTimeResolver.observation(mappingSide, read, scanning);
    KeyReuseDetector reuse = new KeyReuseDetector(running.mapping(), state, observation);
    if (!force && AliasReleaser.isDue(mappingSide, read, reuse)) {
      return false;
    }
    if (state.lastRead(mappingSide.side()).sameAs(observation.content())
        && reuse.replacedRows().isEmpty()) {
      RecordState noted = reuse.acknowledge(state);
      RecordState next =
          withReadMetadata(
              mappingSide,
              read,
              EditTimeResolver.withCorrectedTimes(
                  mappingSide, dirtyKey, noted, read.found().locator()));
      // This also queues the record again if its write was skipped because the record was dirty.
      if (next.filterExempt() != state.filterExempt()
          || !next.elementIds().equals(state.elementIds())
          || state.hasAnyPending()
          || next.hasAnyPending()
          || reuse.hasNewDeletes()) {
        recorder.record(
            running,
            dirtyKey.key(),
            state,
            new RecordMergeResult(next, List.of()),
            dirtyKey.since());
      }
      return true;
    }
    if (!force && mappingSide.sends() && mayShowANewRow(mappingSide, dirtyKey, reuse, scanning)) {
      return false;
    }
    RecordMergeResult outcome =
        falseConflicts.removeFalseConflicts(
            mappingSide, state, RecordMerger.merge(running.mapping(), state, observation));
    if (mappingSide.opposite().holdsRows()) {
      outcome =
          ReusedKeyDeleteInsertPlanner.afterMerge(
              running.mapping(), reuse, outcome, mappingSide.side().other());
    }
    if (!force
        && mappingSide.sends()
        && !outcome.conflicts().isEmpty()
        && outcome.conflicts().stream()
            .anyMatch(conflict -> conflict.kind() != Conflict.Kind.READ_ONLY)) {
      return false;
    }
    recorder.record(
        running,
        dirtyKey.key(),
        state,
        new RecordMergeResult(
            withReadMetadata(mappingSide, read, outcome.state()), outcome.conflicts()),
        dirtyKey.since());
    hasMergedEdits = true;
    mappingSide.running().logUnmapped(read.found().unmapped());
    if (state.isGoneEverywhere() && !scanning) {
      lossGuard.noteInsert(mappingSide, dirtyKey.key(), read.at());
    }
    return true;
  }

  /**
   * Whether the read may show a new row under a key whose delete the feed has yet to report.
   * Merging that as an edit would give the new row the old row's pending changes or document id.
   */
  private static boolean mayShowANewRow(
      MappingSide mappingSide,
      DirtyKeys.DirtyKey dirtyKey,
      KeyReuseDetector reuse,
      boolean scanning) {
    return reuse.endangersPendingChanges()
        || (!scanning
            && dirtyKey.editedAt().equals(PendingChange.UNKNOWN_TIME)
            && reuse.changesRoot()
            && AliasReleaser.hasOwnDocumentId(mappingSide, dirtyKey.key()));
  }

  /**
   * Adds to a record state what a read shows besides its content: whether the row matches the
   * filter, or the elements' ids.
   */
  private static RecordState withReadMetadata(
      MappingSide mappingSide, UnmergedDirtyRecord read, RecordState state) {
    Mapping mapping = mappingSide.running().mapping();
    return mappingSide.side() == mapping.columnSide()
        ? FilterEviction.review(mapping, read.state(), state, read.found().outside())
        : state.withElementIds(read.found().structure().elementIds());
  }
}
