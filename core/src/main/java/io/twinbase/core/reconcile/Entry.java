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
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * All that the ledger knows of one record.
 *
 * @param merged the agreed content, without derived fields and clashing rows
 * @param clashes the rows and columns in an open conflict, with the time of each side's version;
 *     nothing in them is passed on
 * @param unkeyed the keys of rows whose elements do not show them yet, by the paths that those have
 *     without
 * @param elementIds the {@code _id} of each row's element, by which an element is known after an
 *     application has stripped its key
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
    Map<RowPath, Value> elementIds,
    @Nullable Side evicted,
    boolean exempt,
    boolean salvages) {
  public static final Entry NONE =
      new Entry(
          Content.ABSENT,
          new Sides<>(View.NONE, View.NONE),
          Collections.emptySortedMap(),
          Map.of(),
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
        : new Entry(merged, views, clashes, unkeyed, elementIds, nowEvicted, nowExempt, salvages);
  }

  public Entry salvaging(boolean now) {
    return new Entry(merged, views, clashes, unkeyed, elementIds, evicted, exempt, now);
  }

  /** The entry with the ids that a read or a write has found in its document. */
  public Entry withElementIds(Map<RowPath, Value> found) {
    if (elementIds.entrySet().containsAll(found.entrySet())) {
      return this;
    }
    Map<RowPath, Value> ids = new TreeMap<>(elementIds);
    ids.values().removeAll(new HashSet<>(found.values()));
    ids.putAll(found);
    ids.keySet().removeIf(row -> !seen(FIRST).has(row) && !seen(SECOND).has(row));
    return new Entry(merged, views, clashes, unkeyed, ids, evicted, exempt, salvages);
  }

  /** The entry with its merged content and one side's last-read version in another form. */
  public Entry restated(Side side, UnaryOperator<Content> restate) {
    View view = view(side);
    return new Entry(
            restate.apply(merged), views, clashes, unkeyed, elementIds, evicted, exempt, salvages)
        .withView(
            side,
            new View(
                restate.apply(view.seen()),
                view.seenAt(),
                view.owed(),
                view.derivedOwed(),
                view.incarnation()));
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

  Entry withMerged(Content other) {
    return new Entry(other, views, clashes, unkeyed, elementIds, evicted, exempt, salvages);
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
        elementIds,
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
    Map<RowPath, Value> ids = new TreeMap<>();
    // A store may give a deleted row's key out again, so the rows with new keys go last.
    elementIds.keySet().stream()
        .sorted(Comparator.comparing(path -> !rekeying.apply(path).equals(path)))
        .forEach(path -> ids.put(rekeying.apply(path), elementIds.get(path)));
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
        ids,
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
