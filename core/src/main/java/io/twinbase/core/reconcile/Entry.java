package io.twinbase.core.reconcile;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.Rekeying;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * All that the ledger knows of one record.
 *
 * @param merged the agreed content, without derived fields and clashing rows
 * @param clashes the rows and columns in an open conflict, with the time of each side's version;
 *     nothing in them is passed on
 * @param unkeyed the keys of rows whose elements do not show them yet, by the paths that those have
 *     without
 * @param evicted the side that is to lose its document by an {@link Eviction}; any other transition
 *     calls that off
 * @param exempt whether the document came first, and its row has never been seen inside the filter
 * @param salvages whether the next removal from the document is one that nobody meant for its
 *     unmapped fields, which then go to the conflict log
 */
public record Entry(
    Content merged,
    Sides<View> views,
    SortedMap<Field, Sides<Instant>> clashes,
    Map<RowPath, Key> unkeyed,
    @Nullable Side evicted,
    boolean exempt,
    boolean salvages) {
  public static final Entry NONE =
      new Entry(
          Content.ABSENT,
          new Sides<>(View.NONE, View.NONE),
          Collections.emptySortedMap(),
          Map.of(),
          null,
          false,
          false);

  /**
   * One side of a record.
   *
   * @param seen what the side held when it was last read or written
   * @param seenAt when {@code seen} last changed, by a read or by a write
   * @param owed the fields that the side has yet to be given
   * @param derivedOwed whether its copies of derived fields have to be renewed
   */
  public record View(
      Content seen,
      Instant seenAt,
      SortedMap<Field, Debt> owed,
      boolean derivedOwed,
      Incarnation incarnation) {
    static final View NONE =
        new View(Content.ABSENT, Debt.UNKNOWN, Collections.emptySortedMap(), false);

    /** A view that accounts for every delete before {@code seenAt}. */
    public View(Content seen, Instant seenAt, SortedMap<Field, Debt> owed, boolean derivedOwed) {
      this(seen, seenAt, owed, derivedOwed, Incarnation.since(seenAt));
    }
  }

  Entry withFilter(@Nullable Side nowEvicted, boolean nowExempt) {
    return nowEvicted == evicted && nowExempt == exempt
        ? this
        : new Entry(merged, views, clashes, unkeyed, nowEvicted, nowExempt, salvages);
  }

  public Entry salvaging(boolean now) {
    return new Entry(merged, views, clashes, unkeyed, evicted, exempt, now);
  }

  public View view(Side side) {
    return views.get(side);
  }

  public Content seen(Side side) {
    return view(side).seen();
  }

  public boolean owes(Side side) {
    return !view(side).owed().isEmpty() || view(side).derivedOwed() || evicted == side;
  }

  /** Whether the record is gone everywhere, so that the ledger can forget it. */
  public boolean isSpent() {
    return !seen(FIRST).exists() && !seen(SECOND).exists() && !owesAny();
  }

  public boolean owesAny() {
    return owes(FIRST) || owes(SECOND);
  }

  Entry withIncarnation(Side side, Incarnation incarnation) {
    View view = view(side);
    return withView(
        side, new View(view.seen(), view.seenAt(), view.owed(), view.derivedOwed(), incarnation));
  }

  Entry withOwed(Side side, SortedMap<Field, Debt> owed) {
    View view = view(side);
    return withView(
        side, new View(view.seen(), view.seenAt(), owed, view.derivedOwed(), view.incarnation()));
  }

  private Entry withView(Side side, View view) {
    return new Entry(
        merged,
        Sides.of(side, view, view(side.other())),
        clashes,
        unkeyed,
        evicted,
        exempt,
        salvages);
  }

  /** The open conflict of a clashing row or column. */
  public Conflict clash(Mapping mapping, Field field) {
    boolean inBoth = seen(FIRST).has(field.row()) && seen(SECOND).has(field.row());
    return new Conflict(
        !field.isExistence()
            ? Conflict.Kind.EDIT
            : inBoth ? Conflict.Kind.CLASH : Conflict.Kind.DELETE,
        field,
        null,
        Sides.from(
            side ->
                Conflict.Version.of(
                    mapping.together(field),
                    seen(side),
                    requireNonNull(clashes.get(field)).get(side))),
        Quantities.isOpenOnAmount(mapping, field, seen(FIRST), seen(SECOND)));
  }

  public boolean isClashing(Mapping mapping, Field field) {
    return clashOver(mapping, clashes, field).isPresent();
  }

  static Optional<Field> clashOver(
      Mapping mapping, Map<Field, Sides<Instant>> clashes, Field field) {
    return clashes.isEmpty()
        ? Optional.empty()
        : field
            .row()
            .topmost(row -> clashes.containsKey(Field.existenceOf(row)))
            .map(Field::existenceOf)
            .or(() -> mapping.together(field).stream().filter(clashes::containsKey).findFirst());
  }

  Entry rekeyed(Rekeying rekeying) {
    if (rekeying.keys().isEmpty()) {
      return this;
    }
    Map<RowPath, Key> given = new TreeMap<>();
    unkeyed.forEach(
        (path, key) ->
            given.put(
                rekeying.apply(path.parent()).child(path.last().embed(), path.last().key()), key));
    return new Entry(
        rekeying.apply(merged),
        Sides.from(
            side ->
                new View(
                    rekeying.apply(seen(side)),
                    view(side).seenAt(),
                    rekeyed(view(side).owed(), rekeying),
                    view(side).derivedOwed(),
                    view(side).incarnation())),
        rekeyed(clashes, rekeying),
        given,
        evicted,
        exempt,
        salvages);
  }

  private static <T> SortedMap<Field, T> rekeyed(SortedMap<Field, T> byField, Rekeying rekeying) {
    SortedMap<Field, T> changed = new TreeMap<>();
    byField.forEach((field, value) -> changed.put(rekeying.apply(field), value));
    return changed;
  }
}
