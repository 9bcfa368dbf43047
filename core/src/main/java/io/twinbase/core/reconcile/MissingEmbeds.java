package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Permissions;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.EmbedPath;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.record.Sequence;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Keeps the rows of an array or object that a document lacks altogether. An application that
 * replaces a document without knowing an embed has not asked to delete the embed's rows.
 *
 * <p>This step runs before {@link Absorption}. It takes the rows out of the document's last-read
 * version, so that the merge finds no delete, and leaves them in the merged content. Such a row is
 * <em>retained</em>. A two-way mapping writes retained rows back to the document. A one-way source
 * cannot be written, so its rows stay retained. Whenever the embed is in the document again, its
 * retained rows return to the last-read version, and the merge sees what was edited or removed.
 */
public final class MissingEmbeds {
  /** The time tells a retained row from any other repair. */
  private static final Debt WRITE_BACK = new Debt(Debt.Origin.ANSWER, Debt.UNKNOWN.plusMillis(2));

  private final Mapping mapping;
  private final Side tables;
  private final Side documents;
  private final Draft draft;
  private final Draft.SideDraft document;

  private MissingEmbeds(Mapping mapping, Entry entry) {
    this.mapping = mapping;
    tables = mapping.columnSide();
    documents = tables.other();
    draft = new Draft(mapping, entry);
    document = draft.of(documents);
  }

  /** The retained rows of a record, without the rows under them. */
  public static List<RowPath> retainedRows(Mapping mapping, Entry entry) {
    Entry.View view = entry.view(mapping.columnSide().other());
    if (mapping.root().embeds().isEmpty() || !view.seen().exists()) {
      return List.of();
    } else if (!mapping.oneWay()) {
      return view.owed().entrySet().stream()
          .filter(debt -> debt.getValue().equals(WRITE_BACK))
          .map(debt -> debt.getKey().row())
          .toList();
    }
    return mapping.receives(mapping.columnSide())
        ? entry.merged().rows().keySet().stream()
            .filter(row -> !view.seen().has(row) && view.seen().has(row.parent()))
            .toList()
        : List.of();
  }

  /** The retained rows whose embeds are no longer {@code missing}. */
  public static List<RowPath> returnedRows(Mapping mapping, Entry entry, Set<EmbedPath> missing) {
    List<RowPath> retained = retainedRows(mapping, entry);
    return retained.isEmpty()
        ? retained
        : retained.stream().filter(row -> !missing.contains(EmbedPath.of(row))).toList();
  }

  /** Puts {@linkplain #returnedRows returned rows} back into the document's last-read version. */
  public static Entry reinstate(Mapping mapping, Entry entry, List<RowPath> rows, Content now) {
    MissingEmbeds step = new MissingEmbeds(mapping, entry);
    Content.Editor seen = step.document.seen.edit();
    rows.forEach(row -> step.reinstate(row, now, seen));
    step.document.seen = seen.done();
    return step.draft.finish().entry();
  }

  private void reinstate(RowPath row, Content now, Content.Editor seen) {
    Content merged = draft.merged.view().subtree(row);
    // An edit from the table that the document never received must not look reverted.
    if (document.owedUnder(row).values().stream().anyMatch(Debt::isEdit)
        || !(now.has(row) || new Permissions(mapping).allow(Field.existenceOf(row), merged, now))) {
      return;
    }
    document.forgive(row);
    seen.take(Field.existenceOf(row), merged);
    // The document's copy of a value may be derived, or coarser than the column's value.
    for (Field field : merged.differences(now.subtree(row))) {
      if (mapping.derives(field)
          || (!field.isExistence() && mapping.alike(field, merged.get(field), now.get(field)))) {
        seen.take(field, now);
      }
    }
  }

  /** Retains the rows of the embeds that a document lacks, and logs each embed once. */
  public static Outcome retain(
      Mapping mapping, Entry entry, Set<EmbedPath> missing, Instant editedAt) {
    Content before = entry.seen(mapping.columnSide().other());
    List<EmbedPath> embeds =
        missing.stream().filter(embed -> !embed.rowsIn(before).isEmpty()).toList();
    if (embeds.isEmpty()) {
      return new Outcome(entry, List.of());
    }
    MissingEmbeds step = new MissingEmbeds(mapping, entry);
    Content.Editor seen = step.document.seen.edit();
    embeds.forEach(embed -> step.retain(embed, editedAt, seen));
    step.document.seen = seen.done();
    return step.draft.finish();
  }

  private void retain(EmbedPath embed, Instant editedAt, Content.Editor seen) {
    List<RowPath> lost = embed.rowsIn(seen.view());
    lost.forEach(seen::remove);
    Field order = Sequence.field(embed.parent(), embed.embed());
    if (mapping.ordered(order).isPresent()) {
      seen.set(order, new Sequence(List.of()).value());
    }
    // A delete or an open conflict of the parent decides about these rows too.
    if (document.isOwedWhole(embed.parent()) || !draft.merged.view().has(embed.parent())) {
      return;
    }
    endClashes(Set.copyOf(lost), embed.parent().depth() + 1);
    int kept = 0;
    for (RowPath row : lost) {
      if (!draft.merged.view().has(row)) {
        document.forgive(row);
        continue;
      }
      kept++;
      if (mapping.receives(documents)) {
        document.owed.putIfAbsent(Field.existenceOf(row), WRITE_BACK);
      }
    }
    if (kept > 0) {
      log(embed, kept, editedAt);
    }
  }

  /** The document's version of an open conflict is gone, and stays in the conflict log. */
  private void endClashes(Set<RowPath> lost, int depth) {
    for (Field field : List.copyOf(draft.clashes.keySet())) {
      if (field.row().depth() >= depth && lost.contains(field.row().ancestor(depth))) {
        draft.endClash(field, tables);
      }
    }
  }

  private void log(EmbedPath embed, int rows, Instant editedAt) {
    Field field = new Field(embed.parent(), embed.embed());
    Value kept = new Value.Text(rows + (rows == 1 ? " row" : " rows"));
    draft.log(
        Conflict.Kind.MISSING,
        field,
        tables,
        Sides.of(tables, version(field, kept, Debt.UNKNOWN), version(field, NULL, editedAt)));
  }

  private static Conflict.Version version(Field field, Value value, Instant at) {
    return new Conflict.Version(
        Content.of(field.row(), new Row(Map.of(field.column(), value))), at);
  }
}
