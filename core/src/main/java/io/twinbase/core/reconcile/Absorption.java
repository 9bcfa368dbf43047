package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Permissions;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Value;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;

/**
 * Folds a sighting into a record's entry. What differs from the side's last seen content is that
 * side's edit: it goes into the merged content and is owed to the other side, even where the values
 * happen to be equal. An edit to something still owed to this side is a conflict, and only then do
 * clocks matter.
 */
public final class Absorption {
  private final Change change;
  private final Mapping mapping;
  private final Draft draft;
  private final Side side;
  private final Draft.SideDraft here;
  private final RowMerge rows;
  private final FieldMerge fields;

  private Absorption(Draft draft, Sighting sighting, Content content) {
    this.draft = draft;
    mapping = draft.mapping;
    side = sighting.side();
    here = draft.of(side);
    boolean copying = sighting.mode() == Sighting.Mode.COPYING && !here.seen.exists();
    change =
        new Change(
            draft,
            side,
            sighting.mode(),
            mapping.editable(here.seen),
            here.seenAt,
            mapping.editable(content),
            new Debt(copying ? Debt.Origin.COPY : Debt.Origin.EDIT, sighting.editedAt()),
            sighting.times());
    rows = new RowMerge(change);
    fields = new FieldMerge(change);
  }

  public static Outcome absorb(Mapping mapping, Entry entry, Sighting sighting) {
    Entry.View view = entry.view(sighting.side());
    KeyReuse reuse = new KeyReuse(mapping, entry, sighting);
    List<RowPath> replaced = reuse.replacedRows();
    if (replaced.isEmpty() && view.seen().sameAs(sighting.content())) {
      return new Outcome(reuse.acknowledge(entry), List.of());
    }
    Draft draft = new Draft(mapping, entry);
    // A new row under an old key is a delete and then an insert, not an edit of the old row.
    if (!replaced.isEmpty()) {
      Content.Editor without = view.seen().edit();
      replaced.forEach(without::remove);
      fold(draft, sighting, without.done());
    }
    fold(draft, sighting, sighting.content());
    draft.of(sighting.side()).incarnation = reuse.incarnationAfter(replaced);
    OrderMerge.spread(draft);
    return draft.finish();
  }

  private static void fold(Draft draft, Sighting sighting, Content content) {
    Absorption absorption = new Absorption(draft, sighting, content);
    absorption.guardDerived(content);
    draft.see(sighting.side(), content, sighting.readAt());
    absorption.rows.endOneSidedClashes();
    absorption.dropMisdirected();
    absorption.foldDifferences();
    absorption.rows.endAgreedClashes();
  }

  private void foldDifferences() {
    RowPath decided = null;
    for (Field field : change.before().differences(change.now())) {
      if (decided != null && decided.contains(field.row())) {
        continue;
      }
      if (isRivalOfDiscarded(field)) {
        here.owed.put(field, new Debt(Debt.Origin.COPY, Debt.UNKNOWN));
      }
      Optional<RowPath> contested =
          field.row().topmost(row -> here.owed.containsKey(Field.existenceOf(row)));
      Optional<Node> ordered = mapping.ordered(field);
      if (draft.isClashing(field)) {
        draft.redateClash(field, side, change.debt(field).at());
      } else if (contested.isPresent()) {
        decided = contested.get();
        rows.contest(decided);
      } else if (ordered.isPresent()) {
        OrderMerge.edit(change, field, ordered.get());
      } else if (!isPermitted(field)) {
        change.putBack(field);
      } else if (!field.isExistence()) {
        fields.edit(field);
      } else if (change.now().has(field.row())) {
        change.accept(field);
      } else {
        rows.delete(field.row());
      }
    }
  }

  /**
   * Whether this side has made a row that the other holds, and that was never to reach it. Neither
   * may overwrite the other.
   */
  private boolean isRivalOfDiscarded(Field field) {
    RowPath row = field.row();
    return field.isExistence()
        && change.merged().has(row)
        && change.there().seen.has(row)
        && !change.before().has(row)
        && !here.owed.containsKey(field)
        && !mapping.oneWay()
        && !draft.isClashing(field);
  }

  private boolean isPermitted(Field field) {
    if (!mapping.sends(side) || (side == mapping.columnSide() && !mapping.oneWay())) {
      return mapping.sends(side);
    }
    Debt rival = here.owed.get(field);
    // A new document is parked instead, as putting it back would delete it.
    return (field.isExistence() && !change.before().exists())
        || (rival != null && rival.rewrites())
        || (new Permissions(mapping).allow(field, change.before(), change.now())
            && (field.isExistence() || !isRepointed(field.row())));
  }

  /**
   * Whether a row that is pointed at is giving way to another, so that an edit to it could reach
   * the wrong one.
   */
  private boolean isRepointed(RowPath row) {
    return !row.isRoot()
        && mapping.pointers(row).stream()
            .anyMatch(
                pointer ->
                    change.changed(pointer)
                        || here.owed.containsKey(pointer)
                        || change.there().owed.containsKey(pointer))
        && !new Permissions(mapping).isBlank(change.before().subtree(row));
  }

  /** Edits that are on their way to a row that is no longer the one pointed at go to the log. */
  private void dropMisdirected() {
    if (side != mapping.columnSide() || here.owed.isEmpty()) {
      return;
    }
    new LinkedHashMap<>(here.owed)
        .forEach(
            (field, debt) -> {
              if (!field.isExistence()
                  && change.now().has(field.row())
                  && mapping.pointers(field.row()).stream().anyMatch(change::changed)) {
                change.log(Conflict.Kind.EDIT, field, true, debt);
                change.accept(field);
              }
            });
  }

  private boolean isRowKey(Field field) {
    return mapping
        .binding(field)
        .filter(binding -> binding.role() == Binding.Role.ROW_KEY)
        .isPresent();
  }

  /** The copy of a row that is newly pointed at is compared once the table points there too. */
  private boolean isComparable(Field derived) {
    return !here.seen.get(derived).equals(Reshaping.UNREAD)
        && !draft.isRepointing(derived)
        && derived
            .row()
            .topmost(
                row ->
                    !row.isRoot()
                        && change.before().has(row.parent())
                        && mapping.pointers(row).stream().anyMatch(change::changed))
            .isEmpty();
  }

  /** Has a document's copies of derived fields renewed if they were edited, or are new. */
  private void guardDerived(Content content) {
    if (side == mapping.columnSide()) {
      return;
    }
    Content source = change.there().seen;
    for (Field field : mapping.derivedDifferences(source, content)) {
      Value held = content.get(field);
      boolean wasSeen =
          field.isExistence()
              ? here.seen.has(field.row().parent())
              : here.seen.has(field.row())
                  && (!here.derivedOwed
                      || here.seen.row(field.row()).has(field.column())
                      || isRowKey(field));
      boolean edited =
          !held.equals(here.seen.get(field)) && !mapping.alike(field, held, source.get(field));
      here.derivedOwed |= mapping.receives(side) && (edited || !wasSeen);
      boolean brought =
          content.holds(field)
              && mapping.receives(side)
              && !change.there().isOwedWhole(field.row());
      if (edited && (wasSeen || brought) && isComparable(field)) {
        draft.log(Conflict.readOnly(field, side.other(), source, content, change.committed().at()));
      }
    }
  }
}
