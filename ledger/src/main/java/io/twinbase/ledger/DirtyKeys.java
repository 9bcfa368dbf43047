package io.twinbase.ledger;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.value.Key;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the keys of the records that have to be read again on each side. Most dirty keys are taken
 * before the next commit, and are never stored. A backlog is kept in a {@link BundledQueueTable},
 * and moves into the {@link DirtyKeyTable} only if a key has to be looked up in it.
 */
public final class DirtyKeys {
  /** The {@code deletedAt} of a dirty key for which no feed reported a delete. */
  public static final Instant NOT_DELETED = Instant.EPOCH.minusSeconds(1);

  /** A read-only row that this many records embed is refreshed in the background. */
  public static final int MIN_FAN_OUT = 16;

  private static final int MIN_BUNDLE_SIZE = 500;
  private static final int MAX_UNSAVED = 30_000;

  private static final Comparator<DirtyKey> OLDEST_FIRST =
      Comparator.comparing(DirtyKey::since).thenComparing(DirtyKey::key);

  private final BackReferences backReferences;
  private final DirtyKeyTable table;
  private final SharedRowFanOutQueue fanOuts;
  private final BundledQueueTable<DirtyKey> backlog;
  private final Map<Integer, Map<Key, DirtyKey>> unsaved = new HashMap<>();
  private final Map<Integer, HotKeyDetector> repeats = new HashMap<>();
  private final Set<Integer> sidesBeingRead = new HashSet<>();
  private final TakenDirtyKeys taken;
  private int added;

  /**
   * What is known of the unread changes to one record.
   *
   * @param since when Twinbase noticed the first change
   * @param editedAt when the last change was made, or {@link PendingChange#UNKNOWN_TIME}
   * @param deletedAt when the record was last deleted; {@link PendingChange#UNKNOWN_TIME} if a
   *     delete is plausible but its time is unknown
   * @param history what each change touched; if the history is empty, the last change may have
   *     touched anything
   */
  public record DirtyKey(
      Key key, Instant since, Instant editedAt, Instant deletedAt, TouchedColumnTimes history) {
    public DirtyKey(Key key, Instant since, Instant editedAt, Instant deletedAt) {
      this(key, since, editedAt, deletedAt, TouchedColumnTimes.NONE);
    }

    /** Creates a dirty key that only requests a read, and reports no edit or delete. */
    public DirtyKey(Key key, Instant since) {
      this(key, since, PendingChange.UNKNOWN_TIME, NOT_DELETED);
    }

    public boolean explainsLoss() {
      return deletedAt.isAfter(NOT_DELETED);
    }

    /** Whether the record, or a row in it, was deleted. */
    public boolean hasDeletes() {
      return explainsLoss() || history.hasDeletes();
    }

    public DirtyKey withKey(Key other) {
      return new DirtyKey(other, since, editedAt, deletedAt, history);
    }

    DirtyKey withHistory(TouchedColumnTimes other) {
      return new DirtyKey(key, since, editedAt, deletedAt, other);
    }

    DirtyKey withDeletedAt(Instant moment) {
      return new DirtyKey(key, since, editedAt, moment, history);
    }

    DirtyKey withSince(Instant moment) {
      return new DirtyKey(key, moment, editedAt, deletedAt, history);
    }

    /** The changes that a read at some moment can have shown. */
    public DirtyKey until(Instant moment) {
      return new DirtyKey(
          key,
          since,
          editedAt.isAfter(moment) ? moment : editedAt,
          deletedAt.isAfter(moment) ? NOT_DELETED : deletedAt,
          history.until(moment));
    }

    public DirtyKey and(DirtyKey other) {
      return new DirtyKey(
          key,
          since.isBefore(other.since) ? since : other.since,
          editedAt.isAfter(other.editedAt) ? editedAt : other.editedAt,
          deletedAt.isAfter(other.deletedAt) ? deletedAt : other.deletedAt,
          history.isEmpty() && other.history.isEmpty()
              ? history
              : explicitHistory().and(other.explicitHistory()));
    }

    private TouchedColumnTimes explicitHistory() {
      return history.isEmpty() && !editedAt.equals(PendingChange.UNKNOWN_TIME)
          ? TouchedColumnTimes.ofAnything(editedAt)
          : history;
    }
  }

  /** Records that have vanished in whole or in part, though no feed announced a delete. */
  public record Missing(long count, Instant first, Instant last) {}

  DirtyKeys(LedgerConnection db, BackReferences backReferences) {
    this.backReferences = backReferences;
    table = new DirtyKeyTable(db);
    fanOuts = new SharedRowFanOutQueue(db, backReferences);
    BundledQueueTable.ItemCodec<DirtyKey> codec =
        new BundledQueueTable.ItemCodec<>(
            DirtyKey::since, DirtyKeyCodec::write, DirtyKeyCodec::read);
    backlog = new BundledQueueTable<>(db, "backlog", codec);
    taken = new TakenDirtyKeys(db, codec);
    taken.recover(this::add);
  }

  private Map<Key, DirtyKey> unsaved(int sideId) {
    return unsaved.getOrDefault(sideId, Map.of());
  }

  public void add(int sideId, DirtyKey dirtyKey) {
    Map<Key, DirtyKey> waiting = unsaved.computeIfAbsent(sideId, unused -> new LinkedHashMap<>());
    int before = waiting.size();
    waiting.merge(dirtyKey.key(), dirtyKey, DirtyKey::and);
    if (waiting.size() > before) {
      repeatsOf(sideId).add(dirtyKey.key());
    }
    if (++added > MAX_UNSAVED) {
      save();
    }
  }

  private HotKeyDetector repeatsOf(int sideId) {
    return repeats.computeIfAbsent(sideId, unused -> new HotKeyDetector());
  }

  /**
   * Marks the records that have a back-reference dirty, and returns whether there were any. The key
   * in {@code dirtyKey} is the row's. Each record is also passed to {@code marked}.
   */
  public boolean addReferencingRecords(
      int sideId, BackReferences.BackReference reference, DirtyKey dirtyKey, Consumer<Key> marked) {
    return backReferences.forEachRecord(
        sideId, reference, marked.andThen(record -> add(sideId, dirtyKey.withKey(record))));
  }

  /**
   * Like {@link #addReferencingRecords}, for a read-only row. If more than a few records embed the
   * row, they are marked later, by {@link #markFanOutPage}. Until then no lookup by key finds them.
   */
  public boolean addFanOut(
      int sideId, BackReferences.BackReference row, DirtyKey dirtyKey, Consumer<Key> marked) {
    List<Key> records = backReferences.recordsAfter(sideId, row, null, MIN_FAN_OUT);
    if (records.size() < MIN_FAN_OUT) {
      records.forEach(marked.andThen(record -> add(sideId, dirtyKey.withKey(record))));
    } else {
      fanOuts.add(sideId, row, dirtyKey);
    }
    return !records.isEmpty();
  }

  /** Marks at most {@code limit} more of the records that embed changed shared rows. */
  public void markFanOutPage(int sideId, int limit) {
    fanOuts.take(sideId, limit).forEach(dirtyKey -> add(sideId, dirtyKey));
  }

  void save() {
    unsaved.forEach((sideId, dirtyKeys) -> save(sideId, dirtyKeys.values()));
    taken.save();
    unsaved.clear();
    sidesBeingRead.clear();
    added = 0;
    table.invalidateEmptinessCache();
  }

  /**
   * Stores dirty keys in the table or in the backlog. Only the table combines repeated keys, so it
   * receives small amounts and records that keep changing. A backlog then grows with the number of
   * records and not with the number of changes. The table also receives deletes, so that any other
   * dirty key of the record is taken together with the delete.
   */
  private void save(int sideId, Collection<DirtyKey> dirtyKeys) {
    if (dirtyKeys.isEmpty()) {
      return;
    }
    boolean bundles =
        !repeatsOf(sideId).areCommon()
            && (dirtyKeys.size() >= MIN_BUNDLE_SIZE || sidesBeingRead.contains(sideId));
    List<DirtyKey> forTable = new ArrayList<>();
    List<DirtyKey> forBacklog = new ArrayList<>();
    for (DirtyKey dirtyKey : dirtyKeys) {
      (bundles && !dirtyKey.hasDeletes() ? forBacklog : forTable).add(dirtyKey);
    }
    table.add(sideId, forTable);
    addToBacklog(sideId, forBacklog);
  }

  /**
   * Keys that were unpacked and not taken go back in bundles of their own. New keys in such a
   * bundle would overtake the rest of the backlog.
   */
  private void addToBacklog(int sideId, List<DirtyKey> dirtyKeys) {
    dirtyKeys.sort(OLDEST_FIRST);
    Instant head = backlog.oldest(sideId).orElse(Instant.MIN);
    int returned =
        (int)
            dirtyKeys.stream()
                .takeWhile(
                    dirtyKey -> !dirtyKey.since().truncatedTo(ChronoUnit.MICROS).isAfter(head))
                .count();
    backlog.add(sideId, dirtyKeys.subList(0, returned));
    backlog.add(sideId, dirtyKeys.subList(returned, dirtyKeys.size()));
  }

  /**
   * Removes and returns the oldest dirty keys, so that a change during the read marks its record
   * dirty again.
   */
  public List<DirtyKey> take(int sideId, int limit) {
    if (oldestWithoutFanOuts(sideId).isEmpty()) {
      repeats.remove(sideId);
      return List.of();
    }
    sidesBeingRead.add(sideId);
    Map<Key, DirtyKey> waiting = unsaved.computeIfAbsent(sideId, unused -> new LinkedHashMap<>());
    int size = unpackOldest(sideId, limit, waiting);
    List<DirtyKey> oldest = first(waiting.values(), size);
    if (table.mayHave(sideId)) {
      oldest = withStored(sideId, oldest, size);
    }
    List<DirtyKey> batch =
        oldest.stream()
            .map(dirtyKey -> withWaiting(dirtyKey, waiting.remove(dirtyKey.key())))
            .toList();
    taken.add(sideId, batch);
    return batch;
  }

  /**
   * Moves the oldest bundles into memory, and returns the size of the next batch. The batch ends
   * with a whole bundle if it can, so that the rest of a bundle need not be stored again.
   */
  private int unpackOldest(int sideId, int limit, Map<Key, DirtyKey> waiting) {
    int due =
        backlog.oldest(sideId).map(head -> table.countOlder(sideId, head, limit)).orElse(limit);
    while (due < limit) {
      if (due > limit / 2
          && due + BundledQueueTable.BUNDLE_SIZE > limit
          && backlog.oldest(sideId).isPresent()) {
        return due;
      }
      List<DirtyKey> bundle = backlog.takeOldest(sideId);
      bundle.forEach(dirtyKey -> waiting.merge(dirtyKey.key(), dirtyKey, DirtyKey::and));
      due += bundle.isEmpty() ? limit : bundle.size();
    }
    return limit;
  }

  /** Says that every key that was taken from a side has been merged, held or added again. */
  public void finishTaken(int sideId) {
    taken.finish(sideId);
  }

  /** When the oldest key that has been taken, and is not finished, became dirty. */
  public Optional<Instant> oldestTaken(int sideId) {
    return taken.of(sideId).stream().map(DirtyKey::since).min(Comparator.naturalOrder());
  }

  /**
   * Adds keys that the caller is about to read, so that they stay durable until it has finished.
   */
  public void addTaken(int sideId, List<DirtyKey> dirtyKeys) {
    taken.add(sideId, dirtyKeys);
  }

  /** Like {@link #peek}, and also finds a key that has been taken and is not finished. */
  public Optional<DirtyKey> peekUnmerged(int sideId, Key key) {
    return Stream.concat(
            peek(sideId, key).stream(),
            taken.of(sideId).stream().filter(dirtyKey -> dirtyKey.key().equals(key)))
        .reduce(DirtyKey::and);
  }

  @SuppressWarnings("ReferenceEquality") // Most dirty keys are the same object as the waiting one.
  private static DirtyKey withWaiting(DirtyKey dirtyKey, @Nullable DirtyKey waiting) {
    return waiting == null || waiting == dirtyKey ? dirtyKey : dirtyKey.and(waiting);
  }

  private List<DirtyKey> withStored(int sideId, List<DirtyKey> others, int limit) {
    List<DirtyKey> all = new ArrayList<>(others);
    all.addAll(
        table.oldest(
            sideId,
            others.size() < limit ? QueueTimeComparisons.NEVER : others.get(limit - 1).since(),
            limit));
    Map<Key, DirtyKey> chosen = new LinkedHashMap<>();
    first(all, limit).forEach(dirtyKey -> chosen.merge(dirtyKey.key(), dirtyKey, DirtyKey::and));
    // A dirty key that has been held for a week must not make the lag look that long.
    table
        .remove(sideId, chosen.keySet())
        .forEach(
            stored ->
                chosen.computeIfPresent(
                    stored.key(),
                    (key, dirtyKey) -> dirtyKey.and(stored.withSince(dirtyKey.since()))));
    return List.copyOf(chosen.values());
  }

  private static List<DirtyKey> first(Collection<DirtyKey> dirtyKeys, int limit) {
    List<DirtyKey> sorted = new ArrayList<>(dirtyKeys);
    sorted.sort(OLDEST_FIRST);
    return sorted.subList(0, Math.min(limit, sorted.size()));
  }

  private void index(int sideId) {
    for (List<DirtyKey> bundle = backlog.takeOldest(sideId);
        !bundle.isEmpty();
        bundle = backlog.takeOldest(sideId)) {
      table.add(sideId, bundle);
    }
  }

  public Optional<DirtyKey> peek(int sideId, Key key) {
    index(sideId);
    return Stream.concat(
            Stream.ofNullable(unsaved(sideId).get(key)), table.get(sideId, key).stream())
        .reduce(DirtyKey::and);
  }

  /**
   * Returns those of the given records that are held, have been dirty since before a moment, or
   * have just lost a row whose key a new row may reuse.
   */
  public Set<Key> laggingKeys(int sideId, List<Key> keys, Instant moment) {
    index(sideId);
    Set<Key> behind = new HashSet<>(table.laggingKeys(sideId, keys, moment));
    for (Key key : keys) {
      DirtyKey dirtyKey = unsaved(sideId).get(key);
      if (dirtyKey != null && (dirtyKey.since().isBefore(moment) || dirtyKey.hasDeletes())) {
        behind.add(key);
      }
    }
    return behind;
  }

  /**
   * Holds a dirty key until a feed explains the loss, or the user accepts it. A newer dirty key of
   * the same record takes precedence.
   */
  public void holdMissing(int sideId, DirtyKey dirtyKey) {
    table.hold(sideId, dirtyKey, DirtyKeyTable.MISSING, null);
  }

  /** Parks an unreadable record until it changes again. */
  public void holdUnreadable(int sideId, DirtyKey dirtyKey, String reason) {
    table.hold(sideId, dirtyKey, DirtyKeyTable.UNREADABLE, reason);
  }

  public Optional<Missing> missing(int sideId) {
    if (!table.holds(sideId, DirtyKeyTable.MISSING)) {
      return Optional.empty();
    }
    // A newer dirty key releases a held one.
    index(sideId);
    table.add(sideId, requireNonNullElse(unsaved.remove(sideId), Map.<Key, DirtyKey>of()).values());
    return table.missing(sideId);
  }

  public void acceptMissing(int sideId) {
    table.acceptMissing(sideId);
  }

  public void acceptMissing(int sideId, Key key) {
    table.acceptMissing(sideId, key);
  }

  public void retryMissing(int sideId) {
    table.retryMissing(sideId);
  }

  public void retryUnreadable(int sideId, Instant now) {
    if (table.mayHave(sideId)) {
      table.retryUnreadable(sideId, now);
    }
  }

  public List<ParkedRecordInfo> unreadable(int sideId) {
    return table.unreadable(sideId);
  }

  /** Returns those of some records that are parked because they cannot be read. */
  public Set<Key> unreadableAmong(int sideId, Supplier<List<Key>> keys) {
    return table.heldAmong(sideId, DirtyKeyTable.UNREADABLE, keys);
  }

  /** Returns those of some records that are held by {@link #holdMissing}. */
  public Set<Key> missingAmong(int sideId, Supplier<List<Key>> keys) {
    return table.heldAmong(sideId, DirtyKeyTable.MISSING, keys);
  }

  /** Returns the keys of up to {@code limit} dirty records, which stay dirty. */
  public List<Key> peekKeys(int sideId, int limit) {
    List<DirtyKey> oldest = take(sideId, limit);
    oldest.forEach(dirtyKey -> add(sideId, dirtyKey));
    finishTaken(sideId);
    return oldest.stream().map(DirtyKey::key).toList();
  }

  /** Counts the dirty keys that can be taken. It may stop counting at the limit. */
  public long countTakable(int sideId, int limit) {
    return unsaved(sideId).size()
        + backlog.count(sideId)
        + table.countOlder(sideId, QueueTimeComparisons.NEVER, limit);
  }

  public long countUnreadable(int sideId) {
    return table.countUnreadable(sideId);
  }

  /**
   * Counts the dirty keys that are ready. A record that kept changing during a long backlog may
   * count several times.
   */
  public long countReady(int sideId) {
    return unsaved(sideId).size()
        + backlog.count(sideId)
        + table.countReady(sideId)
        + taken.countStored(sideId)
        + fanOuts.countRecords(sideId);
  }

  /**
   * Returns when Twinbase noticed the oldest change that has yet to be read. Fan-outs count too.
   */
  public Optional<Instant> oldest(int sideId) {
    return QueueTimeComparisons.earlier(oldestWithoutFanOuts(sideId), oldestFanOut(sideId));
  }

  public Optional<Instant> oldestFanOut(int sideId) {
    return fanOuts.oldest(sideId);
  }

  /**
   * Like {@link #oldest}, without the records that fan-outs have yet to mark. Those differ only in
   * read-only rows, so no other change depends on them.
   */
  public Optional<Instant> oldestWithoutFanOuts(int sideId) {
    Optional<Instant> oldest =
        QueueTimeComparisons.earlier(backlog.oldest(sideId), table.oldest(sideId));
    return unsaved(sideId).isEmpty()
        ? oldest
        : QueueTimeComparisons.earlier(
            oldest,
            unsaved(sideId).values().stream().map(DirtyKey::since).min(Comparator.naturalOrder()));
  }

  void forget(int sideId) {
    unsaved.remove(sideId);
    backlog.forget(sideId);
    taken.finish(sideId);
    fanOuts.forget(sideId);
    table.forget(sideId);
  }
}
