package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Interprets the landing of a write that was planned under an earlier mapping, which is no longer
 * known. That happens when the process dies during a batch, and the mapping is then changed.
 *
 * <p>A receipt lists only how the outcome differed from the plan, so finalizing a write means
 * making its plan again. Most of a plan follows from the entry alone. The exception is which
 * read-only fields the write copied into the document. If the plan is wrong about one, the next
 * read takes Twinbase's own copy for an application's edit, and a sum counts it again.
 */
public final class EarlierLanding {
  private EarlierLanding() {}

  /** The landing, with a surprise for each field that the present mapping would plan otherwise. */
  public static Landing restate(Mapping mapping, Entry entry, Side side, Landing landing) {
    Write write = new Write(mapping, entry, side);
    if (side == mapping.columnSide() || write.evicts()) {
      return landing;
    }
    Content written = landing.rekeying().apply(earlierPlan(mapping, entry, side, write));
    Stream<Landing.Surprise> corrections =
        landing.rekeying().apply(write.applyTo(write.seen())).differences(written).stream()
            .filter(field -> mapping.ordered(field).isEmpty())
            .map(
                field ->
                    new Landing.Surprise(
                        field, Conflict.Version.of(field, written, Debt.UNKNOWN).content(), false));
    return landing.withSurprises(Stream.concat(corrections, landing.surprises().stream()).toList());
  }

  private static Content earlierPlan(Mapping mapping, Entry entry, Side documents, Write write) {
    Content.Editor plan = write.seen().edit();
    write.fields().forEach(field -> plan.take(field, entry.merged()));
    if (plan.view().exists()
        && (entry.view(documents).derivedOwed()
            || write.fields().stream().anyMatch(Field::isExistence))) {
      Content tables = entry.seen(documents.other());
      for (Field field : tables.exists() ? tables.differences(plan.view()) : List.<Field>of()) {
        if (wasReadOnly(mapping, entry, documents, field)) {
          plan.take(field, tables);
        }
      }
    }
    return plan.done();
  }

  /**
   * The merged content has every editable field that a document has, unless its removal is pending
   * or it is in an open conflict. For a field that the document lacked, the entry does not tell,
   * and the present mapping is the best evidence.
   */
  private static boolean wasReadOnly(Mapping mapping, Entry entry, Side documents, Field field) {
    Map<Field, Debt> pending = entry.view(documents.other()).owed();
    boolean isBeingRemoved =
        field
            .row()
            .topmost(row -> pending.containsKey(Field.existenceOf(row)) && !entry.merged().has(row))
            .isPresent();
    return !has(entry.merged(), field)
        && (mapping.derives(field)
            || (has(entry.seen(documents), field)
                && !isBeingRemoved
                && !entry.isClashing(mapping, field)));
  }

  private static boolean has(Content content, Field field) {
    return field.isExistence()
        ? content.has(field.row())
        : content.row(field.row()).has(field.column());
  }

  /** The documents that the write removed and kept for the conflict log. This needs no entry. */
  public static List<Conflict> salvaged(Mapping mapping, Landing landing) {
    return Salvage.of(landing, Conflict.Kind.UNMAPPED, mapping.columnSide().other());
  }
}
