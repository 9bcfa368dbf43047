package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Selection;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Decides whether a row whose key was deleted and used again is a new row. It is, unless the
 * application has only written the same row again, which shows in one of three ways:
 *
 * <ul>
 *   <li>All mapped values are as before, those of the rows under it too.
 *   <li>The values of another unique index are as before.
 *   <li>One transaction deleted the row and inserted it with at least half of its values. An
 *       embedded row also needs a generated key for this, because a save hands out line numbers
 *       afresh.
 * </ul>
 *
 * <p>For a whole record, {@link Sighting#identity} overrules these.
 *
 * <p>A feed can report a delete after a read has shown its outcome. So a pending change is not
 * written to a row that has changed in other columns until the feed has caught up, and a delete
 * that arrives after its outcome was merged as an edit still makes a new row.
 */
public final class KeyReuse {
  private final Mapping mapping;
  private final Entry entry;
  private final Sighting sighting;
  private final Entry.View view;
  private final List<ChangeTimes.Delete> deletes;

  public KeyReuse(Mapping mapping, Entry entry, Sighting sighting) {
    this.mapping = mapping;
    this.entry = entry;
    this.sighting = sighting;
    view = entry.view(sighting.side());
    deletes = view.seen().exists() ? unknownDeletes() : List.of();
  }

  private List<ChangeTimes.Delete> unknownDeletes() {
    Instant known = view.incarnation().deletesKnownUntil();
    List<ChangeTimes.Delete> reported = sighting.times().deletes();
    if (reported.isEmpty() && !sighting.deletedAt().isAfter(known)) {
      return List.of();
    }
    List<ChangeTimes.Delete> unknown = new ArrayList<>(reported);
    unknown.add(new ChangeTimes.Delete(RowPath.ROOT, sighting.deletedAt(), false));
    unknown.removeIf(delete -> !delete.at().isAfter(known));
    return unknown;
  }

  /** The rows that the side holds under the same keys as before, and that are new all the same. */
  public List<RowPath> replacedRows() {
    if (deletes.isEmpty()) {
      return List.of();
    }
    Map<RowPath, List<ChangeTimes.Delete>> byRow = new TreeMap<>();
    deletes.stream()
        .filter(delete -> view.seen().has(delete.row()) && sighting.content().has(delete.row()))
        .filter(delete -> delete.row().isRoot() || mergesElements())
        .forEach(
            delete -> byRow.computeIfAbsent(delete.row(), row -> new ArrayList<>()).add(delete));
    List<RowPath> replaced = new ArrayList<>();
    byRow.forEach(
        (row, its) -> {
          boolean isCovered =
              !replaced.isEmpty() && replaced.get(replaced.size() - 1).contains(row);
          boolean reinserted = its.stream().allMatch(ChangeTimes.Delete::reinserted);
          if (!isCovered
              && (its.stream().anyMatch(this::wasTakenForAnEdit)
                  || !isWrittenAgain(row, view.seen(), reinserted))) {
            replaced.add(row);
          }
        });
    return replaced;
  }

  /** Whether the feed has reported a delete that the entry does not account for. */
  public boolean hasNewDeletes() {
    return !deletes.isEmpty();
  }

  /** Otherwise no edit can meet the delete of an element, and an update has the same outcome. */
  private boolean mergesElements() {
    return !mapping.oneWay();
  }

  /**
   * Whether the record's key has passed to a new record. That includes an insert after a delete
   * that was merged and has yet to be applied to the other side.
   */
  public boolean isNewRecord() {
    if (view.seen().exists() || !sighting.content().exists()) {
      return replacedRows().contains(RowPath.ROOT);
    }
    Content counterpart = entry.seen(sighting.side().other());
    if (!counterpart.exists()) {
      return sighting.deletedAt().isAfter(Debt.UNKNOWN);
    }
    // A flagged row that comes back, or a row that is being restored, was not inserted anew.
    return !view.incarnation().editsSeenAt().equals(Debt.UNKNOWN)
        && !isBeingCopiedBack()
        && mapping.root().selection().equals(Selection.ALL)
        && !isWrittenAgain(RowPath.ROOT, counterpart, false);
  }

  /** Whether the other side still holds a record that was deleted here, and is not this one. */
  boolean supersedesCounterpart() {
    Entry.View other = entry.view(sighting.side().other());
    if (!other.owed().containsKey(Field.RECORD)) {
      return replacedRows().contains(RowPath.ROOT);
    }
    boolean wasDeleted =
        view.seen().exists() ? replacedRows().contains(RowPath.ROOT) : !entry.merged().exists();
    return wasDeleted && !isWrittenAgain(RowPath.ROOT, other.seen(), false);
  }

  private boolean isBeingCopiedBack() {
    Debt debt = view.owed().get(Field.RECORD);
    return debt != null && debt.origin() == Debt.Origin.COPY;
  }

  /** This side's values from before the delete are gone by now, so they cannot be compared. */
  private boolean wasTakenForAnEdit(ChangeTimes.Delete delete) {
    Incarnation incarnation = view.incarnation();
    if (delete.reinserted()) {
      return false;
    } else if (delete.row().isRoot()) {
      return sighting.identity() != Sighting.Identity.SAME
          && sighting.deletedAt().isAfter(incarnation.deletesKnownUntil())
          && !sighting.deletedAt().isAfter(incarnation.unrecognisedAt());
    }
    // That read may have shown edits to other rows only. The doubt matters to a pending edit, and
    // the other side still has the old values for as long as it awaits the new ones.
    Entry.View other = entry.view(sighting.side().other());
    return !delete.at().isAfter(incarnation.editsSeenAt())
        && (awaitsEdits(view, delete.row())
            || (awaitsEdits(other, delete.row())
                && other.seen().has(delete.row())
                && !isWrittenAgain(delete.row(), other.seen(), false)));
  }

  private static boolean awaitsEdits(Entry.View view, RowPath row) {
    return view.owed().tailMap(Field.existenceOf(row)).entrySet().stream()
        .takeWhile(owed -> row.contains(owed.getKey().row()))
        .anyMatch(owed -> !owed.getKey().isExistence() && owed.getValue().isEdit());
  }

  private boolean isWrittenAgain(RowPath path, Content former, boolean reinserted) {
    if (path.isRoot() && sighting.identity() != Sighting.Identity.BY_VALUES) {
      return sighting.identity() == Sighting.Identity.SAME;
    }
    Node node = mapping.node(path);
    Row before = former.row(path);
    Row now = sighting.content().row(path);
    return mapping
            .unlike(
                mapping.editable(former.subtree(path)),
                mapping.editable(sighting.content().subtree(path)))
            .isEmpty()
        || keepsAUniqueIndex(node, before, now)
        || (reinserted && hasLastingKey(node) && keepsHalfOfItsValues(node, before, now));
  }

  private boolean keepsAUniqueIndex(Node node, Row before, Row now) {
    return node.table().unique().stream()
        .anyMatch(index -> index.stream().allMatch(column -> keeps(node, column, before, now)));
  }

  /** A column that is not mapped is never kept. An index names it by its present name. */
  private boolean keeps(Node node, String column, Row before, Row now) {
    return node.fields().stream()
        .filter(binding -> binding.isFirstOfColumn() && binding.column().name().equals(column))
        .filter(binding -> !isBlurred(binding))
        .map(Binding::name)
        .anyMatch(
            name -> before.get(name) != Value.Null.NULL && before.get(name).equals(now.get(name)));
  }

  /**
   * Whether different values may read the same. The column side is read without conversions, apart
   * from masks.
   */
  private boolean isBlurred(Binding binding) {
    return isRedacted(binding)
        || (sighting.side() != mapping.columnSide() && binding.conversion().isLossy());
  }

  private static boolean isRedacted(Binding binding) {
    return binding.mask().isPresent() && binding.conversion().isLossy();
  }

  private static boolean hasLastingKey(Node node) {
    return node.kind() == Node.Kind.ROOT
        || node.key().stream().allMatch(binding -> binding.column().automatic());
  }

  /** Flags and redacted values do not count, because most rows of a table have the same. */
  private static boolean keepsHalfOfItsValues(Node node, Row before, Row now) {
    List<String> telling =
        node.fields().stream()
            .filter(binding -> binding.role() != Binding.Role.ROW_KEY && !isRedacted(binding))
            .map(Binding::name)
            .filter(name -> before.get(name) != Value.Null.NULL && !isFlag(before.get(name)))
            .toList();
    long kept = telling.stream().filter(name -> before.get(name).equals(now.get(name))).count();
    return before.differences(now).isEmpty() || (kept > 0 && 2 * kept >= telling.size());
  }

  private static boolean isFlag(Value value) {
    return value instanceof Value.Bool
        || (value instanceof Value.Int number && (number.value() == 0 || number.value() == 1));
  }

  /** The side's incarnation once the sighting has been merged. */
  Incarnation incarnationAfter(List<RowPath> replaced) {
    if (!view.seen().exists() || replaced.contains(RowPath.ROOT)) {
      return Incarnation.since(sighting.readAt());
    }
    boolean isRecognised =
        keepsAUniqueIndex(
            mapping.root(), view.seen().row(RowPath.ROOT), sighting.content().row(RowPath.ROOT));
    return new Incarnation(
        deletesKnownUntil(),
        sighting.readAt(),
        isRecognised ? view.incarnation().unrecognisedAt() : sighting.readAt(),
        !view.owed().isEmpty() && (view.incarnation().rechecked() || endangersPendingChanges()));
  }

  /**
   * A side's incarnation once a write has landed there. A record that the write made is no older
   * than the read which asked for it. The time of settling would be too late after a crash.
   */
  static Incarnation incarnationAfterWrite(Entry entry, Side side) {
    return entry.seen(side).exists()
        ? entry.view(side).incarnation().withRechecked(false)
        : Incarnation.since(
            Collections.max(
                List.of(
                    entry.view(side).seenAt(),
                    entry.view(side.other()).incarnation().editsSeenAt())));
  }

  private Instant deletesKnownUntil() {
    Instant until = view.incarnation().deletesKnownUntil();
    for (ChangeTimes.Delete delete : deletes) {
      until = delete.at().isAfter(until) ? delete.at() : until;
    }
    return until;
  }

  /**
   * Notes the deletes in an entry whose content they have not changed. A feed repeats events after
   * a crash, and by then the rewritten row may have been edited.
   */
  public Entry acknowledge(Entry unchanged) {
    return deletes.isEmpty()
        ? unchanged
        : unchanged.withIncarnation(
            sighting.side(), view.incarnation().knowingDeletesUntil(deletesKnownUntil()));
  }

  /** Whether a row that awaits the other side's edit has changed, and so may be another row. */
  public boolean endangersPendingChanges() {
    return mayMissTheirRows(mapping, view, sighting.content());
  }

  /** Whether any of the root row's values has changed in a way that a new row would explain. */
  public boolean changesRoot() {
    return differs(mapping, view.seen(), sighting.content(), RowPath.ROOT);
  }

  /**
   * Whether a write may go ahead although the side's record is no longer as it was seen. A write is
   * turned back only once, so a record that keeps changing cannot starve.
   */
  static boolean admits(Mapping mapping, Entry entry, Side side, Content current) {
    Entry.View view = entry.view(side);
    return !mapping.sends(side)
        || view.incarnation().rechecked()
        || !mayMissTheirRows(mapping, view, current);
  }

  private static boolean mayMissTheirRows(Mapping mapping, Entry.View view, Content current) {
    for (Map.Entry<Field, Debt> pending : view.owed().entrySet()) {
      if (pending.getValue().isEdit()
          && pending
              .getKey()
              .row()
              .topmost(row -> differs(mapping, view.seen(), current, row))
              .isPresent()) {
        return true;
      }
    }
    return false;
  }

  /** A sum is left out, since both sides are meant to change it at the same time. */
  private static boolean differs(Mapping mapping, Content seen, Content current, RowPath row) {
    if (seen.has(row) && current.has(row)) {
      for (String column : seen.row(row).differences(current.row(row))) {
        Field field = new Field(row, column);
        if (mapping.binding(field).isPresent() && !mapping.derives(field) && !mapping.sums(field)) {
          return true;
        }
      }
    }
    return false;
  }
}
