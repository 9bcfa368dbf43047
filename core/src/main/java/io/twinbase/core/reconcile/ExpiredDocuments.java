package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Casts;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Keeps the rows of a document that has expired, as {@code expired: keep} asks.
 *
 * <p>This step runs before {@link Absorption}, and takes the document out of its side's last-read
 * version with no pending change for either side. So the merge finds no delete, and nothing writes
 * the document again until its row is edited.
 */
public final class ExpiredDocuments {
  private ExpiredDocuments() {}

  /** The entry once its document has expired. */
  public static Entry keepRows(Mapping mapping, Entry entry) {
    Draft draft = new Draft(mapping, entry);
    Draft.SideDraft document = draft.of(mapping.columnSide().other());
    document.seen = Content.ABSENT;
    document.derivedOwed = false;
    if (document.owed.values().stream().noneMatch(Debt::isEdit)) {
      document.owed.clear();
    }
    // The document's version of an open conflict is gone, and stays in the conflict log.
    List.copyOf(draft.clashes.keySet())
        .forEach(field -> draft.endClash(field, mapping.columnSide()));
    return draft.finish().entry();
  }

  /** The entry once the fields that its document lacks {@code now} have expired. */
  public static Entry keepColumns(Mapping mapping, Entry entry, Content now) {
    Side documents = mapping.columnSide().other();
    Content before = entry.seen(documents);
    Content left =
        before.only(
            field ->
                field.isExistence()
                    || !now.has(field.row())
                    || now.row(field.row()).has(field.column()));
    if (left.sameAs(before)) {
      return entry;
    }
    Draft draft = new Draft(mapping, entry);
    draft.of(documents).seen = left;
    return draft.finish().entry();
  }

  /**
   * Whether a record is a row whose document has expired, so that its sides are meant to differ.
   */
  public static boolean isKept(Mapping mapping, Entry entry) {
    return mapping.deletes().expired() != null
        && entry.merged().exists()
        && !entry.seen(mapping.columnSide().other()).exists()
        && !entry.owesAny();
  }

  /** Whether the ledger knows the documents' values of a field, given with dots where it nests. */
  public static boolean isMapped(Mapping mapping, String field) {
    return binding(mapping, field).isPresent();
  }

  /**
   * Whether a document's field may have held a date no later than a moment. That is so unless the
   * last read showed a later date, or no value.
   */
  public static boolean mayBeDated(Mapping mapping, Entry entry, String field, Instant moment) {
    Binding binding = binding(mapping, field).orElse(null);
    if (binding == null) {
      return true;
    }
    Value held =
        entry.seen(mapping.columnSide().other()).get(new Field(RowPath.ROOT, binding.name()));
    try {
      Value shown = held instanceof Value.Verbatim verbatim ? verbatim.held() : binding.show(held);
      return shown != NULL && Casts.moment(shown).filter(moment::isBefore).isEmpty();
    } catch (Misfit unknownForm) {
      return true;
    }
  }

  private static Optional<Binding> binding(Mapping mapping, String field) {
    return mapping.root().fields().stream()
        .filter(binding -> String.join(".", binding.path()).equals(field))
        .findFirst();
  }
}
