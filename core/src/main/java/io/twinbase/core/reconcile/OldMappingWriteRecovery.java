package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Interprets the result of a write that was planned under an earlier mapping, which is no longer
 * known. That happens when the process dies during a batch, and the mapping is then changed.
 *
 * <p>A receipt lists only how the outcome differed from the plan, so finalizing a write means
 * computing its plan again. Most of a plan follows from the record state alone. The exception is
 * which read-only fields the write copied into the document. If the plan is wrong about such a
 * field, the next read mistakes Twinbase's own copy for an application's edit, and a sum counts it
 * again.
 */
public final class OldMappingWriteRecovery {
  private OldMappingWriteRecovery() {}

  /**
   * Returns the write result with a deviation added for each field that the current mapping would
   * plan differently.
   */
  public static WriteResult adjustResult(
      Mapping mapping, RecordState state, Side side, WriteResult result) {
    RecordWritePlan write = new RecordWritePlan(mapping, state, side);
    if (side == mapping.columnSide() || write.evicts()) {
      return result;
    }
    RecordContent written = result.keyChanges().apply(earlierPlan(mapping, state, side, write));
    Stream<WriteResult.Deviation> corrections =
        result.keyChanges().apply(write.applyTo(write.lastRead())).differences(written).stream()
            .filter(field -> mapping.ordered(field).isEmpty())
            .map(
                field ->
                    new WriteResult.Deviation(
                        field,
                        Conflict.Version.of(field, written, PendingChange.UNKNOWN_TIME).content(),
                        false));
    return result.withDeviations(Stream.concat(corrections, result.deviations().stream()).toList());
  }

  private static RecordContent earlierPlan(
      Mapping mapping, RecordState state, Side documents, RecordWritePlan write) {
    RecordContent.Editor plan = write.lastRead().edit();
    write.fields().forEach(field -> plan.take(field, state.merged()));
    if (plan.view().exists()
        && (state.sideState(documents).derivedStale()
            || write.fields().stream().anyMatch(FieldPath::isExistence))) {
      RecordContent tables = state.lastRead(documents.other());
      for (FieldPath field :
          tables.exists() ? tables.differences(plan.view()) : List.<FieldPath>of()) {
        if (wasReadOnly(mapping, state, documents, field)) {
          plan.take(field, tables);
        }
      }
    }
    return plan.done();
  }

  /**
   * Whether a field was read-only under the earlier mapping. The merged content has every editable
   * field that a document has, unless the field's removal is pending or the field is in an open
   * conflict. For a field that the document lacked, the record state does not tell, and the current
   * mapping is the best evidence.
   */
  private static boolean wasReadOnly(
      Mapping mapping, RecordState state, Side documents, FieldPath field) {
    Map<FieldPath, PendingChange> pending = state.sideState(documents.other()).pending();
    boolean isBeingRemoved =
        field
            .row()
            .topmost(
                row -> pending.containsKey(FieldPath.existenceOf(row)) && !state.merged().has(row))
            .isPresent();
    return !has(state.merged(), field)
        && (mapping.derives(field)
            || (has(state.lastRead(documents), field)
                && !isBeingRemoved
                && !state.isInConflict(mapping, field)));
  }

  private static boolean has(RecordContent content, FieldPath field) {
    return field.isExistence()
        ? content.has(field.row())
        : content.row(field.row()).has(field.column());
  }

  /**
   * The documents that the write removed and kept for the conflict log. This needs no record state.
   */
  public static List<Conflict> unmappedFieldConflicts(Mapping mapping, WriteResult result) {
    return UnmappedFieldBackup.of(result, Conflict.Kind.UNMAPPED, mapping.columnSide().other());
  }
}
