package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.DocumentReader;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A person's choice in a conflict, open or settled. */
public final class Resolution {
  private Resolution() {}

  /**
   * Makes one side's version the agreed one, as an edit made now.
   *
   * @throws Misfit if the version has no place in the record any more
   */
  public static Outcome take(
      Mapping mapping, Entry entry, Conflict conflict, Side side, Instant now) {
    requireField(mapping, conflict);
    if (!conflict.canTake(side) || !mapping.sends(side)) {
      throw new Misfit("the field is read-only in " + mapping.store(side));
    }
    return mapping.derives(conflict.field())
        ? new Outcome(entry, List.of())
        : put(mapping, entry, conflict, side, conflict.versions().get(side).content(), now);
  }

  /**
   * Like {@link #take}, with a value as a document would hold it: an object for a row or a group of
   * fields, and null for no row.
   *
   * @throws Misfit also if the value does not fit
   */
  public static Outcome give(
      Mapping mapping,
      Entry entry,
      Conflict conflict,
      DocumentReader reader,
      Value value,
      Instant now) {
    requireField(mapping, conflict);
    Field field = conflict.field();
    if (mapping.oneWay() || conflict.kind() == Conflict.Kind.READ_ONLY || mapping.derives(field)) {
      throw new Misfit("the field is read-only on one side");
    } else if (mapping.ordered(field).isPresent()) {
      throw new Misfit("an order can only be taken from a store");
    }
    Content version = read(mapping, field, reader, value);
    version
        .rows()
        .forEach(
            (path, row) ->
                mapping.node(path).fields().stream()
                    .filter(binding -> binding.references() == null)
                    .forEach(binding -> binding.fit(row.get(binding.name()))));
    return put(mapping, entry, conflict, mapping.columnSide().other(), version, now);
  }

  /**
   * Gives up all that a side is owed. It changes neither side, so they differ until the next edit
   * there.
   */
  public static Outcome discard(Mapping mapping, Entry entry, Side side) {
    Draft draft = new Draft(mapping, entry);
    giveUp(draft, entry, side);
    if (Restoration.awaitsTables(mapping, entry, side.other())) {
      cancelRestore(draft, entry, side.other());
    }
    return draft.finish();
  }

  /** A restore that the tables have refused must not go on to the other side alone. */
  private static void cancelRestore(Draft draft, Entry entry, Side waiting) {
    Content held = draft.mapping.editable(entry.seen(waiting));
    entry
        .view(waiting)
        .owed()
        .forEach(
            (field, debt) -> {
              if (debt.origin() == Debt.Origin.RESTORE) {
                draft.of(waiting).owed.remove(field);
                draft.merged.take(field, held);
              }
            });
  }

  /** Like {@link #discard}, and puts that side's version back on the other. */
  public static Outcome undo(Mapping mapping, Entry entry, Side side) {
    Draft draft = new Draft(mapping, entry);
    giveUp(draft, entry, side);
    draft.choose(RowPath.ROOT, mapping.editable(entry.seen(side)), Debt.ANSWER);
    return draft.finish();
  }

  private static void giveUp(Draft draft, Entry entry, Side side) {
    Mapping mapping = draft.mapping;
    List<Field> owed = new Write(mapping, entry, side).fields();
    Content wanted = owed.isEmpty() ? entry.seen(side.other()) : entry.merged();
    for (Field field : owed.isEmpty() ? List.of(Field.RECORD) : owed) {
      Instant editedAt =
          Optional.ofNullable(entry.view(side).owed().get(field))
              .map(Debt::at)
              .orElse(Debt.UNKNOWN);
      draft.log(
          Conflict.Kind.DISCARDED,
          field,
          null,
          Sides.of(
              side,
              Conflict.Version.of(field, entry.seen(side), Debt.UNKNOWN),
              Conflict.Version.of(field, wanted, editedAt)));
      // A row that has escaped its delete goes back with its next edit.
      if (field.isExistence() && !entry.merged().has(field.row())) {
        draft.merged.take(field, mapping.editable(entry.seen(side)));
      }
    }
    draft.of(side).owed.clear();
    draft.of(side).derivedOwed = false;
  }

  private static Content read(Mapping mapping, Field field, DocumentReader reader, Value value) {
    List<Field> group = mapping.together(field);
    if (!field.isExistence() && group.size() == 1) {
      return Content.of(
          field.row(),
          Row.EMPTY.with(field.column(), reader.read(mapping.binding(field).orElseThrow(), value)));
    } else if (field.isExistence() && value == NULL) {
      return Content.ABSENT;
    }
    if (!(value instanceof Value.Struct object)) {
      throw new Misfit(
          "it is about "
              + (field.isExistence() ? "a whole record or element" : mapping.groupLabel(field))
              + ", so the value must be an object");
    }
    Content given = reader.read(mapping.node(field.row()), field.row(), object);
    if (!field.isExistence()
        && !group.stream().map(Field::column).allMatch(given.row(field.row())::has)) {
      throw new Misfit("the value must have each of " + mapping.groupLabel(field));
    }
    return given;
  }

  private static void requireField(Mapping mapping, Conflict conflict) {
    if (conflict.kind().onlyKeeps()) {
      throw new Misfit("it only keeps a document as it was, so there is no choice");
    } else if (conflict.kind() == Conflict.Kind.KEPT_BOTH) {
      throw new Misfit("both records were kept, so there is no choice");
    } else if (!Reshaping.isMapped(mapping, conflict.field())) {
      throw new Misfit("the mapping no longer has that field");
    }
  }

  private static Outcome put(
      Mapping mapping, Entry entry, Conflict conflict, Side side, Content version, Instant now) {
    Field field = conflict.field();
    RowPath row = field.row();
    if (!(field.isExistence()
        ? row.isRoot() || entry.merged().has(row.parent())
        : entry.merged().has(row))) {
      throw new Misfit("the row that held it has since been deleted, or is in an open conflict");
    }
    Draft draft = new Draft(mapping, entry);
    logDisplaced(draft, entry, conflict, side, new Conflict.Version(version, now));
    Debt debt = new Debt(Debt.Origin.EDIT, now);
    if (field.isExistence()) {
      draft.choose(row, mapping.editable(Reshaping.mapped(mapping, version)), debt);
      return draft.finish();
    }
    for (Field each : mapping.together(field)) {
      draft.clashes.remove(each);
      if (version.row(row).has(each.column())) {
        draft.merged.take(each, version);
      }
      Stream.of(Side.values())
          .filter(mapping::receives)
          .forEach(to -> draft.of(to).owed.put(each, debt));
    }
    OrderMerge.spread(draft);
    return draft.finish();
  }

  /**
   * What has been written since the conflict is in no log yet, and must not vanish with the choice.
   */
  private static void logDisplaced(
      Draft draft, Entry entry, Conflict conflict, Side side, Conflict.Version taken) {
    Conflict.Version present =
        Conflict.Version.of(draft.mapping.together(conflict.field()), entry.merged(), Debt.UNKNOWN);
    if (present.content().exists()
        && !entry.clashes().containsKey(conflict.field())
        && Stream.of(Side.values())
            .noneMatch(each -> conflict.versions().get(each).content().sameAs(present.content()))) {
      draft.log(Conflict.Kind.EDIT, conflict.field(), side, Sides.of(side, taken, present));
    }
  }
}
