package io.twinbase.core.reconcile;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Permissions;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** An entry that is being changed, with the moves that every transition is made of. */
final class Draft {
  final Mapping mapping;
  final Content.Editor merged;
  final SortedMap<Field, Sides<Instant>> clashes;
  final SortedMap<RowPath, Key> unkeyed;
  private final Map<RowPath, Value> elementIds;
  boolean exempt;
  boolean salvages;
  private final Sides<SideDraft> sides;
  private final List<Conflict> conflicts = new ArrayList<>();

  /** The changeable form of {@link Entry.View}. */
  static final class SideDraft {
    Content seen;
    Instant seenAt;
    final NavigableMap<Field, Debt> owed;
    boolean derivedOwed;
    Incarnation incarnation;

    SideDraft(Entry.View view) {
      seen = view.seen();
      seenAt = view.seenAt();
      owed = copyOf(view.owed());
      derivedOwed = view.derivedOwed();
      incarnation = view.incarnation();
    }

    /** The debts of a row and of all under it. */
    Map<Field, Debt> owedUnder(RowPath top) {
      Map<Field, Debt> debts = new LinkedHashMap<>();
      for (Map.Entry<Field, Debt> debt : owed.tailMap(Field.existenceOf(top)).entrySet()) {
        if (!top.contains(debt.getKey().row())) {
          break;
        }
        debts.put(debt.getKey(), debt.getValue());
      }
      return debts;
    }

    /** Whether the side is owed the making or removal of a row, or of one above it. */
    boolean isOwedWhole(RowPath row) {
      return row.topmost(each -> owed.containsKey(Field.existenceOf(each))).isPresent();
    }

    void forgive(RowPath top) {
      if (!owed.isEmpty()) {
        owedUnder(top).keySet().forEach(owed::remove);
      }
    }
  }

  Draft(Mapping mapping, Entry entry) {
    this.mapping = mapping;
    exempt = entry.exempt();
    salvages = entry.salvages();
    merged = entry.merged().edit();
    clashes = copyOf(entry.clashes());
    unkeyed = copyOf(entry.unkeyed());
    elementIds = entry.elementIds();
    sides = Sides.from(side -> new SideDraft(entry.view(side)));
  }

  // Nearly all of these maps are empty, and a batch holds thousands of entries.
  private static <K, V> NavigableMap<K, V> copyOf(Map<K, V> map) {
    NavigableMap<K, V> copy = new TreeMap<>();
    if (!map.isEmpty()) {
      copy.putAll(map);
    }
    return copy;
  }

  private static <K, V> SortedMap<K, V> compact(SortedMap<K, V> map) {
    return map.isEmpty() ? Collections.emptySortedMap() : map;
  }

  SideDraft of(Side side) {
    return sides.get(side);
  }

  /**
   * Records what a side holds now. Where the table's derived fields changed, their copies are owed.
   */
  void see(Side side, Content content, Instant now) {
    SideDraft draft = of(side);
    if (side == mapping.columnSide() && mapping.root().derivesAny()) {
      SideDraft copy = of(side.other());
      logOverwritten(content, field -> draft.isOwedWhole(field.row()));
      copy.derivedOwed |=
          mapping.receives(side.other())
              && mapping.derivedDifferences(content, copy.seen).stream()
                  .anyMatch(
                      field ->
                          !mapping.alike(field, content.get(field), copy.seen.get(field))
                              || !content.get(field).equals(draft.seen.get(field)));
    }
    draft.seen = content;
    draft.seenAt = now;
  }

  /** Whether the document has pointed at another row than the one that a field is in. */
  boolean isRepointing(Field field) {
    return field
        .row()
        .topmost(
            row ->
                !row.isRoot()
                    && mapping.pointers(row).stream()
                        .anyMatch(of(mapping.columnSide()).owed::containsKey))
        .isPresent();
  }

  /**
   * Logs the derived fields that the document has {@code brought} itself, where the tables show
   * otherwise.
   */
  void logOverwritten(Content stored, Predicate<Field> brought) {
    Side tables = mapping.columnSide();
    Content held = of(tables.other()).seen;
    for (Field field :
        mapping.receives(tables.other())
            ? mapping.derivedDifferences(stored, held)
            : List.<Field>of()) {
      if (held.holds(field)
          && !mapping.alike(field, stored.get(field), held.get(field))
          && brought.test(field)) {
        log(Conflict.readOnly(field, tables, stored, held, Debt.UNKNOWN));
      }
    }
  }

  /** Makes a side's version of a field the agreed one, and owes it to the other side. */
  void accept(Side side, Field field, Content source, Debt debt) {
    merged.take(field, source);
    if (field.isExistence()) {
      forget(field.row());
    }
    of(side).owed.remove(field);
    // What the other side holds in a form that is to be rewritten must not pass for a rival edit.
    of(side.other())
        .owed
        .merge(field, debt, (earlier, later) -> earlier.rewrites() ? earlier : later);
  }

  /**
   * Makes a version of a row the agreed one, as far as its tables may be written, and owes each
   * side what it lacks of it.
   */
  void choose(RowPath top, Content version, Debt debt) {
    forget(top);
    merged.take(Field.existenceOf(top), version);
    Content stored = mapping.editable(of(mapping.columnSide()).seen.subtree(top));
    for (Field field : stored.differences(merged.view().subtree(top))) {
      boolean isNew = field.isExistence() && field.row().isRoot() && !stored.exists();
      if (!isNew
          && !mapping.oneWay()
          && !new Permissions(mapping).allow(field, stored, merged.view())) {
        merged.take(field, stored);
      }
    }
    Content document = mapping.editable(of(mapping.columnSide().other()).seen.subtree(top));
    salvages |= !document.rows().keySet().stream().allMatch(merged.view()::has);
    for (Side side : Side.values()) {
      if (mapping.receives(side)) {
        mapping
            .editable(of(side).seen.subtree(top))
            .differences(merged.view().subtree(top))
            .forEach(field -> of(side).owed.put(field, debt));
      }
    }
  }

  void clash(Field field, Sides<Instant> times) {
    if (field.isExistence()) {
      merged.remove(field.row());
      forget(field.row());
    }
    sides.first().owed.keySet().removeAll(mapping.together(field));
    sides.second().owed.keySet().removeAll(mapping.together(field));
    clashes.put(field, times);
  }

  /** A side has edited its version in an open conflict again. */
  void redateClash(Field field, Side side, Instant at) {
    clashes.computeIfPresent(
        Entry.clashOver(mapping, clashes, field).orElseThrow(),
        (clash, times) -> Sides.of(side, at, times.get(side.other())));
  }

  /** Ends an open conflict in which only one side still has a version. */
  void endClash(Field field, Side remaining) {
    Content version = mapping.editable(of(remaining).seen);
    clashes.remove(field);
    mapping.together(field).forEach(each -> merged.take(each, version));
  }

  boolean isClashing(Field field) {
    return Entry.clashOver(mapping, clashes, field).isPresent();
  }

  /** Drops the debts and clashes under a row whose fate has just been decided. */
  void forget(RowPath top) {
    of(FIRST).forgive(top);
    of(SECOND).forgive(top);
    clashes.keySet().removeIf(field -> top.contains(field.row()));
  }

  void log(
      Conflict.Kind kind, Field field, @Nullable Side winner, Sides<Conflict.Version> versions) {
    log(new Conflict(kind, field, winner, versions));
  }

  void log(Conflict conflict) {
    conflicts.add(conflict);
    Side tables = mapping.columnSide();
    RowPath row = conflict.field().row();
    boolean removes =
        conflict.kind() == Conflict.Kind.DELETE
            || (conflict.kind() == Conflict.Kind.READ_ONLY && !row.isRoot());
    salvages |=
        removes
            && conflict.winner() == tables
            && conflict.versions().get(tables.other()).content().has(row);
  }

  Outcome finish() {
    Sides<Entry.View> views =
        Sides.from(
            side ->
                new Entry.View(
                    of(side).seen,
                    of(side).seenAt,
                    compact(of(side).owed),
                    of(side).derivedOwed,
                    of(side).incarnation));
    Content document = views.get(mapping.columnSide().other()).seen();
    unkeyed.entrySet().removeIf(given -> !document.has(given.getKey().withKey(given.getValue())));
    Content agreed = merged.done();
    Map<RowPath, Value> ids = elementIds;
    if (!ids.isEmpty()) {
      // An element that is to be written back gets its id again.
      ids = new TreeMap<>(ids);
      ids.keySet().removeIf(row -> !document.has(row) && !agreed.has(row));
    }
    return new Outcome(
        new Entry(agreed, views, compact(clashes), compact(unkeyed), ids, null, exempt, salvages),
        conflicts);
  }
}
