package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The rows and columns that a record's unread changes touched, each with the time of its last
 * touch. It holds no values. It is an immutable linked list, so that adding a change takes constant
 * time however many rows the record has; repeats are removed only when the list is read.
 */
public final class TouchedColumnTimes {
  /** The feed has said only that the record changed. */
  public static final TouchedColumnTimes NONE = new TouchedColumnTimes();

  /** The {@link Target#table} of the record's own row or document. */
  public static final String ROOT = "";

  private static final Target ANYTHING = new Target(Kind.ANYTHING, ROOT, Key.NONE, null);
  private static final int MAX_EDITS = 10_000;

  private final TimedChange last;
  private final @Nullable TouchedColumnTimes rest;
  private final int length;
  private final boolean hasDeletes;
  private final boolean hasOneTime;

  /** The order is part of the ledger's format. */
  public enum Kind {
    /** A change to any row of the record. */
    ANYTHING,
    /** An insert or update. */
    EDIT,
    DELETE,
    /** A delete whose transaction inserted the key again. */
    REINSERT;

    public boolean deletes() {
      return this == DELETE || this == REINSERT;
    }
  }

  /**
   * What a change touched.
   *
   * @param columns a row's columns or a document's dotted paths; null for all of them
   */
  public record Target(Kind kind, String table, Key row, @Nullable List<String> columns) {}

  /** One change. */
  public record TimedChange(Target target, Instant at) {}

  private TouchedColumnTimes() {
    last = new TimedChange(ANYTHING, Instant.EPOCH);
    rest = null;
    length = 0;
    hasDeletes = false;
    hasOneTime = true;
  }

  private TouchedColumnTimes(TimedChange last, TouchedColumnTimes rest) {
    this.last = last;
    this.rest = rest;
    length = rest.length + 1;
    hasDeletes = rest.hasDeletes || last.target().kind().deletes();
    hasOneTime = rest.isEmpty() || (rest.hasOneTime && rest.last.at().equals(last.at()));
  }

  /** A change of which only the time is known. */
  static TouchedColumnTimes ofAnything(Instant at) {
    return NONE.with(new TimedChange(ANYTHING, at));
  }

  static TouchedColumnTimes of(List<TimedChange> changes) {
    TouchedColumnTimes history = NONE;
    for (TimedChange change : changes) {
      history = history.with(change);
    }
    return history;
  }

  public TouchedColumnTimes with(TimedChange change) {
    return new TouchedColumnTimes(change, this);
  }

  TouchedColumnTimes and(TouchedColumnTimes other) {
    if (other.length > length) {
      return other.and(this);
    }
    TouchedColumnTimes both = this;
    for (TouchedColumnTimes link = other; link.rest != null; link = link.rest) {
      both = both.with(link.last);
    }
    return both;
  }

  /**
   * Returns the changes that a read at the given moment can have shown. An edit with a later time
   * may really be earlier, because times are coarse, so it counts as made at that moment.
   */
  TouchedColumnTimes until(Instant moment) {
    return of(
        changes().stream()
            .filter(change -> !change.target().kind().deletes() || !change.at().isAfter(moment))
            .map(
                change ->
                    change.at().isAfter(moment) ? new TimedChange(change.target(), moment) : change)
            .toList());
  }

  public boolean isEmpty() {
    return length == 0;
  }

  public boolean hasDeletes() {
    return hasDeletes;
  }

  public boolean hasOneTime() {
    return hasOneTime;
  }

  /** Returns the latest change to each target. */
  public List<TimedChange> changes() {
    if (length <= 1) {
      return isEmpty() ? List.of() : List.of(last);
    }
    Map<Target, TimedChange> latest = new LinkedHashMap<>();
    for (TouchedColumnTimes link = this; link.rest != null; link = link.rest) {
      latest.merge(link.last.target(), link.last, (a, b) -> a.at().isAfter(b.at()) ? a : b);
    }
    return bounded(new ArrayList<>(latest.values()));
  }

  /**
   * Limits the history by collapsing the oldest edits into one change to any row. Deletes are all
   * kept.
   */
  private static List<TimedChange> bounded(List<TimedChange> changes) {
    if (changes.size() <= MAX_EDITS) {
      return changes;
    }
    changes.stream()
        .filter(change -> change.target().kind() == Kind.EDIT)
        .map(TimedChange::at)
        .sorted(Comparator.reverseOrder())
        .skip(MAX_EDITS)
        .findFirst()
        .ifPresent(
            until -> {
              changes.removeIf(
                  change -> !change.target().kind().deletes() && !change.at().isAfter(until));
              changes.add(new TimedChange(ANYTHING, until));
            });
    return changes;
  }

  void write(LedgerEncoder out) {
    out.each(
        changes(),
        change -> {
          Target target = change.target();
          out.constant(target.kind());
          out.text(target.table());
          out.key(target.row());
          out.flag(target.columns() != null);
          if (target.columns() != null) {
            out.each(target.columns(), out::text);
          }
          out.instant(change.at());
        });
  }

  static TouchedColumnTimes read(LedgerDecoder in) {
    return of(
        in.each(
            () ->
                new TimedChange(
                    new Target(
                        in.constant(Kind.values()),
                        in.text(),
                        in.key(),
                        in.flag() ? in.each(in::text) : null),
                    in.instant())));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TouchedColumnTimes that
        && Set.copyOf(changes()).equals(Set.copyOf(that.changes()));
  }

  @Override
  public int hashCode() {
    return Set.copyOf(changes()).hashCode();
  }

  @Override
  public String toString() {
    return changes().toString();
  }
}
