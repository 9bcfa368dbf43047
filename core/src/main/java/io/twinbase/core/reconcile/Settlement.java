package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.Rekeying;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.List;

/** Clears a side's debts after its write has landed, and takes up what the store answered. */
final class Settlement {
  private final Mapping mapping;
  private final Entry entry;
  private final Side side;
  private final Draft draft;
  private final boolean copies;

  Settlement(Mapping mapping, Entry entry, Side side, boolean copies) {
    this.copies = copies;
    this.mapping = mapping;
    this.entry = entry;
    this.side = side;
    draft = new Draft(mapping, entry);
  }

  Outcome settle(Content planned, Landing landing, Instant now) {
    Content.Editor held = planned.edit();
    landing.surprises().forEach(surprise -> held.take(surprise.field(), surprise.held()));
    Content seen = held.done();
    if (side == mapping.columnSide()) {
      Content document = entry.seen(side.other());
      draft.logOverwritten(
          seen,
          field ->
              draft.isRepointing(field)
                  && !mapping.alike(field, document.get(field), entry.seen(side).get(field)));
    }
    draft.see(side, seen, now);
    draft.of(side).incarnation = KeyReuse.incarnationAfterWrite(entry, side);
    draft.of(side).owed.clear();
    draft.of(side).derivedOwed = false;
    draft.exempt |=
        mapping.filter() != null && side == mapping.columnSide() && !entry.seen(side).exists();
    noteKeys(landing.rekeying());
    for (Landing.Surprise surprise : landing.surprises()) {
      Field field = surprise.field();
      if (surprise.answer() && !mapping.derives(field) && !draft.isClashing(field)) {
        answer(field, seen);
      }
    }
    Outcome outcome = draft.finish();
    return new Outcome(outcome.entry().withElementIds(landing.elementIds()), outcome.conflicts());
  }

  /** Every write to a document gives its elements the keys that their rows have. */
  private void noteKeys(Rekeying rekeying) {
    if (side != mapping.columnSide()) {
      draft.unkeyed.clear();
      return;
    } else if (rekeying.keys().isEmpty()) {
      return;
    }
    draft.unkeyed.putAll(rekeying.underNewParents());
    // The keys of tables that were made for these documents can wait, so that their copy changes
    // nothing.
    draft.of(side.other()).derivedOwed |=
        mapping.sends(side)
            && rekeying.keys().keySet().stream().anyMatch(row -> !copies || !hasMadeKey(row));
  }

  private boolean hasMadeKey(RowPath row) {
    return mapping
        .root()
        .find(row)
        .filter(node -> node.keyNames().equals(List.of(Node.MADE_KEY)))
        .isPresent();
  }

  private void answer(Field field, Content seen) {
    if (mapping.ordered(field).isPresent()) {
      if (mapping.sends(side) && !copies) {
        draft.accept(side, field, seen, Debt.ANSWER);
      }
    } else if (field.isExistence()) {
      // Always passed on: sides that differed in their rows could not merge edits to them.
      if (mapping.sends(side)) {
        if (!seen.has(field.row()) && !entry.seen(side).has(field.row())) {
          logOverridden(field, seen);
        }
        draft.accept(side, field, mapping.editable(seen.subtree(field.row())), Debt.FOUND);
      }
    } else if (entry.view(side).owed().values().stream().anyMatch(Debt::isEdit)
        && entry.merged().has(field.row())) {
      answerColumn(field, seen);
    }
  }

  private void answerColumn(Field field, Content seen) {
    if (mapping.sends(side) && !copies) {
      logIfOverridden(field, seen);
      draft.merged.take(field, seen);
      draft.of(side.other()).owed.putIfAbsent(field, Debt.ANSWER);
    } else if (entry.merged().row(field.row()).has(field.column())) {
      // Nothing may flow back to the source of a copy. One update puts the value back instead.
      draft.of(side).owed.put(field, Debt.ANSWER);
    }
  }

  private void logIfOverridden(Field field, Content seen) {
    Value written = entry.merged().get(field);
    boolean inserted = !entry.seen(side).has(field.row());
    // Two updated-at triggers override each other on every update, which is no news.
    boolean updated =
        entry.view(side).owed().containsKey(field) && !(written instanceof Value.Time);
    if (written != NULL
        && (inserted || updated)
        && !mapping.blurs(field, written, seen.get(field))) {
      logOverridden(field, seen);
    }
  }

  private void logOverridden(Field field, Content seen) {
    Conflict.Version kept = Conflict.Version.of(field, seen, Debt.UNKNOWN);
    Conflict.Version lost = Conflict.Version.of(field, entry.merged(), Debt.UNKNOWN);
    draft.log(Conflict.Kind.OVERRIDDEN, field, side, Sides.of(side, kept, lost));
  }
}
