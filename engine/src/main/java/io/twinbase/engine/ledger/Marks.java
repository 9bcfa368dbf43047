package io.twinbase.engine.ledger;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.reconcile.Debt;
import io.twinbase.core.value.Key;
import java.time.Instant;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The records that have to be read again on a side. Most marks are taken before the next commit,
 * and are never stored. A backlog is kept in {@link Bundles}, and goes into the {@link MarkTable}
 * only if a key has to be looked up in it.
 */
public final class Marks {
  /** A mark's {@code deletedAt} when no delete was announced. */
  public static final Instant NOT_DELETED = Instant.EPOCH.minusSeconds(1);

  private static final int WORTH_BUNDLING = 500;
  private static final int MOST_FRESH = 30_000;
  private static final Comparator<Mark> OLDEST_FIRST =
      Comparator.comparing(Mark::since).thenComparing(Mark::key);

  private final Links links;
  private final MarkTable table;
  private final Bundles<Mark> backlog;
  private final Map<Integer, Map<Key, Mark>> fresh = new HashMap<>();
  private final Map<Integer, Repeats> repeats = new HashMap<>();
  private final Set<Integer> worked = new HashSet<>();
  private int added;

  /**
   * What is known of the changes to one record.
   *
   * @param since when the first of them came to our notice
   * @param editedAt when the last was made, or {@link Debt#UNKNOWN}
   * @param deletedAt when it was last deleted; {@link Debt#UNKNOWN} if it may well have been
   * @param history what each of them touched; if it is empty, the last may have touched anything
   */
  public record Mark(
      Key key, Instant since, Instant editedAt, Instant deletedAt, ChangeHistory history) {
    public Mark(Key key, Instant since, Instant editedAt, Instant deletedAt) {
      this(key, since, editedAt, deletedAt, ChangeHistory.NONE);
    }

    /** A mark that only asks for a read. */
    public Mark(Key key, Instant since) {
      this(key, since, Debt.UNKNOWN, NOT_DELETED);
    }

    public boolean explainsLoss() {
      return deletedAt.isAfter(NOT_DELETED);
    }

    /** Whether the record, or a row in it, was deleted. */
    public boolean hasDeletes() {
      return explainsLoss() || history.hasDeletes();
    }

    public Mark withKey(Key other) {
      return new Mark(other, since, editedAt, deletedAt, history);
    }

    Mark withHistory(ChangeHistory other) {
      return new Mark(key, since, editedAt, deletedAt, other);
    }

    Mark withDeletedAt(Instant moment) {
      return new Mark(key, since, editedAt, moment, history);
    }

    private Mark withSince(Instant moment) {
      return new Mark(key, moment, editedAt, deletedAt, history);
    }

    /** The changes that a read at some moment can have shown. */
    public Mark until(Instant moment) {
      return new Mark(
          key,
          since,
          editedAt.isAfter(moment) ? moment : editedAt,
          deletedAt.isAfter(moment) ? NOT_DELETED : deletedAt,
          history.until(moment));
    }

    public Mark and(Mark other) {
      return new Mark(
          key,
          since.isBefore(other.since) ? since : other.since,
          editedAt.isAfter(other.editedAt) ? editedAt : other.editedAt,
          deletedAt.isAfter(other.deletedAt) ? deletedAt : other.deletedAt,
          history.isEmpty() && other.history.isEmpty()
              ? history
              : explicitHistory().and(other.explicitHistory()));
    }

    private ChangeHistory explicitHistory() {
      return history.isEmpty() && !editedAt.equals(Debt.UNKNOWN)
          ? ChangeHistory.ofAnything(editedAt)
          : history;
    }
  }

  /** Records that have vanished in whole or in part, though no feed announced a delete. */
  public record Missing(long count, Instant first, Instant last) {}

  Marks(Db db, Links links) {
    this.links = links;
    table = new MarkTable(db);
    backlog =
        new Bundles<>(
            db, "backlog", new Bundles.Form<>(Mark::since, MarkCodec::write, MarkCodec::read));
  }

  private Map<Key, Mark> fresh(int lane) {
    return fresh.getOrDefault(lane, Map.of());
  }

  public void add(int lane, Mark mark) {
    fresh.computeIfAbsent(lane, unused -> new LinkedHashMap<>()).merge(mark.key(), mark, Mark::and);
    if (++added > MOST_FRESH) {
      save();
    }
  }

  /**
   * Marks the records that have a link, and says whether there were any. The mark's key is the
   * row's.
   */
  public boolean addLinked(int lane, Links.Link link, Mark mark) {
    return links.forEachRecord(lane, link, record -> add(lane, mark.withKey(record)));
  }

  void save() {
    fresh.forEach((lane, marks) -> save(lane, marks.values()));
    fresh.clear();
    worked.clear();
    added = 0;
    table.review();
  }

  /**
   * Only the table merges marks. It gets those of a trickle and of records that keep changing, so
   * that a backlog grows with its records and not with their changes. It gets deletes too, so that
   * any earlier mark of the record is taken with them.
   */
  private void save(int lane, Collection<Mark> marks) {
    Repeats sample = repeats.computeIfAbsent(lane, unused -> new Repeats());
    marks.forEach(mark -> sample.add(mark.key()));
    boolean bundles =
        !sample.areCommon() && (marks.size() >= WORTH_BUNDLING || worked.contains(lane));
    table.add(lane, marks.stream().filter(mark -> !bundles || mark.hasDeletes()).toList());
    backlog.add(
        lane,
        marks.stream().filter(mark -> bundles && !mark.hasDeletes()).sorted(OLDEST_FIRST).toList());
  }

  /** Removes and returns the oldest marks, so that a change during the read makes a new one. */
  public List<Mark> take(int lane, int limit) {
    if (oldest(lane).isEmpty()) {
      repeats.remove(lane);
      return List.of();
    }
    worked.add(lane);
    Map<Key, Mark> waiting = fresh.computeIfAbsent(lane, unused -> new LinkedHashMap<>());
    for (int unpacked = 0; unpacked < limit; ) {
      List<Mark> bundle = backlog.takeOldest(lane);
      bundle.forEach(mark -> waiting.merge(mark.key(), mark, Mark::and));
      unpacked += bundle.isEmpty() ? limit : bundle.size();
    }
    List<Mark> oldest = first(waiting.values(), limit);
    if (table.mayHave(lane)) {
      oldest = withStored(lane, oldest, limit);
    }
    return oldest.stream().map(mark -> withWaiting(mark, waiting.remove(mark.key()))).toList();
  }

  @SuppressWarnings("ReferenceEquality") // Most marks are the waiting mark itself.
  private static Mark withWaiting(Mark mark, @Nullable Mark waiting) {
    return waiting == null || waiting == mark ? mark : mark.and(waiting);
  }

  private List<Mark> withStored(int lane, List<Mark> others, int limit) {
    List<Mark> all = new ArrayList<>(others);
    all.addAll(
        table.oldest(
            lane, others.size() < limit ? Waits.NEVER : others.get(limit - 1).since(), limit));
    Map<Key, Mark> taken = new LinkedHashMap<>();
    first(all, limit).forEach(mark -> taken.merge(mark.key(), mark, Mark::and));
    // One that has been held for a week must not make the lag look that long.
    table
        .remove(lane, taken.keySet())
        .forEach(
            stored ->
                taken.computeIfPresent(
                    stored.key(), (key, mark) -> mark.and(stored.withSince(mark.since()))));
    return List.copyOf(taken.values());
  }

  private static List<Mark> first(Collection<Mark> marks, int limit) {
    List<Mark> sorted = new ArrayList<>(marks);
    sorted.sort(OLDEST_FIRST);
    return sorted.subList(0, Math.min(limit, sorted.size()));
  }

  private void index(int lane) {
    for (List<Mark> bundle = backlog.takeOldest(lane);
        !bundle.isEmpty();
        bundle = backlog.takeOldest(lane)) {
      table.add(lane, bundle);
    }
  }

  public Optional<Mark> peek(int lane, Key key) {
    index(lane);
    return Stream.concat(Stream.ofNullable(fresh(lane).get(key)), table.get(lane, key).stream())
        .reduce(Mark::and);
  }

  /**
   * Those of some records that are held, or have waited for their reads since before a moment, or
   * have just lost a row, whose key a new row may have.
   */
  public Set<Key> behind(int lane, List<Key> keys, Instant moment) {
    index(lane);
    Set<Key> behind = new HashSet<>(table.behind(lane, keys, moment));
    for (Key key : keys) {
      Mark mark = fresh(lane).get(key);
      if (mark != null && (mark.since().isBefore(moment) || mark.hasDeletes())) {
        behind.add(key);
      }
    }
    return behind;
  }

  /** Holds a mark until a feed explains the loss, or it is accepted. A newer mark goes before. */
  public void holdMissing(int lane, Mark mark) {
    table.hold(lane, mark, MarkTable.MISSING, null);
  }

  /** Parks a mark until the record changes again. */
  public void holdUnreadable(int lane, Mark mark, String reason) {
    table.hold(lane, mark, MarkTable.UNREADABLE, reason);
  }

  public Optional<Missing> missing(int lane) {
    if (!table.holds(lane, MarkTable.MISSING)) {
      return Optional.empty();
    }
    // A newer mark releases a held one.
    index(lane);
    table.add(lane, requireNonNullElse(fresh.remove(lane), Map.<Key, Mark>of()).values());
    return table.missing(lane);
  }

  public void acceptMissing(int lane) {
    table.acceptMissing(lane);
  }

  public void acceptMissing(int lane, Key key) {
    table.acceptMissing(lane, key);
  }

  public void retryMissing(int lane) {
    table.retryMissing(lane);
  }

  public void retryUnreadable(int lane, Instant now) {
    if (table.mayHave(lane)) {
      table.retryUnreadable(lane, now);
    }
  }

  public List<Held> unreadable(int lane) {
    return table.unreadable(lane);
  }

  public long countUnreadable(int lane) {
    return table.countUnreadable(lane);
  }

  /** A record that has changed all through a long backlog may count several times. */
  public long countReady(int lane) {
    return fresh(lane).size() + backlog.count(lane) + table.countReady(lane);
  }

  /** When the oldest mark that is ready to be read was made. */
  public Optional<Instant> oldest(int lane) {
    Optional<Instant> oldest = Waits.earlier(backlog.oldest(lane), table.oldest(lane));
    return fresh(lane).isEmpty()
        ? oldest
        : Waits.earlier(
            oldest, fresh(lane).values().stream().map(Mark::since).min(Comparator.naturalOrder()));
  }

  void forget(int lane) {
    fresh.remove(lane);
    backlog.forget(lane);
    table.forget(lane);
  }
}
