package io.twinbase.engine.report;

import static io.twinbase.core.value.Value.Null.NULL;
import static io.twinbase.engine.report.JsonObjectBuilder.array;
import static io.twinbase.engine.report.JsonObjectBuilder.object;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.value.Value;
import io.twinbase.kernel.store.StoreMeasurement;
import io.twinbase.ledger.FeedFault;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Converts reports to the JSON that the commands and the HTTP API return. Programs rely on these
 * field names.
 */
public final class JsonReportFormatter {
  private JsonReportFormatter() {}

  public static Value of(Problem problem) {
    return object().with("cause", problem.reason()).with("fix", problem.fix()).done();
  }

  public static Value of(Status status) {
    return fieldsOf(status).done();
  }

  public static JsonObjectBuilder fieldsOf(Status status) {
    Problem fault = status.fault();
    return object()
        .with("name", status.name())
        .with("running", status.running())
        .with("fault", fault == null ? NULL : of(fault))
        .with(
            "down",
            array(
                status.down().entrySet(),
                store ->
                    object()
                        .with("name", store.getKey())
                        .with("problem", of(store.getValue()))
                        .done()))
        .with("feed_faults", array(status.feedFaults(), JsonReportFormatter::of))
        .with("mappings", array(status.mappings(), JsonReportFormatter::of))
        .with("number_conflicts", array(status.numberConflicts(), JsonReportFormatter::of))
        .with("stores", array(status.stores(), JsonReportFormatter::of));
  }

  private static Value of(NumberConflicts conflicts) {
    return object()
        .with("mapping", conflicts.mapping())
        .with("field", conflicts.field())
        .with("count", conflicts.count())
        .with("equal", conflicts.equal())
        .with("last_at", conflicts.lastAt())
        .with("advice", conflicts.advice())
        .done();
  }

  private static Value of(FeedFault fault) {
    return object()
        .with("store", fault.store())
        .with("kind", fault.kind())
        .with("since", fault.since())
        .with("problem", of(fault.problem()))
        .done();
  }

  private static Value of(Status.Audit audit) {
    BigDecimal progress = BigDecimal.valueOf(audit.progress()).setScale(3, RoundingMode.DOWN);
    return object()
        .with("enabled", audit.enabled())
        .with("last_pass_at", audit.lastPassAt())
        .with("progress", new Value.Decimal(progress.stripTrailingZeros()))
        .with("missed_changes", audit.missedChanges())
        .with("repairing", audit.repairing())
        .with("target_edits", audit.targetEdits())
        .done();
  }

  private static Value of(StoreMeasurement store) {
    return object()
        .with("name", store.store())
        .with("clock_ahead_ms", store.clockAhead().toMillis())
        .with(
            "retained_bytes",
            store.retainedBytes().isPresent()
                ? new Value.Int(store.retainedBytes().getAsLong())
                : NULL)
        .done();
  }

  public static Value of(Status.MappingStatus mapping) {
    Status.Copy copy = mapping.copy();
    return object()
        .with("name", mapping.name())
        .with("state", mapping.state())
        .with("paused", mapping.paused())
        .with("pause_cause", mapping.cause())
        .with("next_run", mapping.nextRun())
        .with("switched_at", mapping.switchedAt())
        .with("records", mapping.records())
        .with(
            "flows",
            array(
                mapping.flows(),
                flow ->
                    object()
                        .with("from", flow.from().toString())
                        .with("to", flow.to().toString())
                        .with("from_store", flow.from().store())
                        .with("to_store", flow.to().store())
                        .with("lag_ms", flow.lag().toMillis())
                        .with("waiting", flow.waiting())
                        .with("held_back", flow.heldBack())
                        .with("consistent", flow.consistent())
                        .with("inconsistent_because", flow.whyInconsistent())
                        .done()))
        .with(
            "copy",
            copy == null
                ? NULL
                : object().with("done", copy.done()).with("total", copy.total()).done())
        .with("open_conflicts", mapping.openConflicts())
        .with("parked", mapping.parked())
        .with("invalid", mapping.invalid())
        .with("audit", of(mapping.audit()))
        .with(
            "journals",
            array(
                mapping.journals(),
                journal ->
                    object()
                        .with("table", journal.table().toString())
                        .with("seq", journal.seq())
                        .with("lag_ms", journal.lag().toMillis())
                        .with("waiting", journal.waiting())
                        .with("copying", journal.copying())
                        .done()))
        .done();
  }

  public static Value of(ConflictReport conflict) {
    return object()
        .with("id", conflict.id())
        .with("mapping", conflict.mapping())
        .with("key", conflict.key())
        .with("field", conflict.field())
        .with("kind", conflict.kind())
        .with("open", conflict.open())
        .with("winner", conflict.winner())
        .with("found_at", conflict.foundAt())
        .with("advice", conflict.advice())
        .with("can_keep_both", conflict.canKeepBoth())
        .with(
            "versions",
            array(
                conflict.versions(),
                version ->
                    object()
                        .with("store", version.store())
                        .with("deleted", version.value() == null)
                        .with("value", version.value())
                        .with("at", version.at())
                        .with("takeable", version.takeable())
                        .done()))
        .done();
  }

  public static Value of(ParkedReport parked) {
    return object()
        .with("id", parked.id())
        .with("mapping", parked.mapping())
        .with("key", parked.key())
        .with("store", parked.store())
        .with("reason", parked.reason())
        .with("since", parked.since())
        .with("refused", parked.refused())
        .with("record", parked.record())
        .with("transaction", of(parked.transaction()))
        .done();
  }

  private static Value of(ParkedReport.@Nullable Transaction transaction) {
    return transaction == null
        ? NULL
        : object()
            .with("held_back", transaction.heldBack())
            .with("other_records", transaction.otherRecords())
            .with(
                "records",
                array(
                    transaction.records(),
                    other ->
                        object().with("mapping", other.mapping()).with("key", other.key()).done()))
            .done();
  }

  public static Value of(InvalidValueReport invalid) {
    return object()
        .with("mapping", invalid.mapping())
        .with("key", invalid.key())
        .with("store", invalid.store())
        .with("source", invalid.source())
        .with("column", invalid.column())
        .with("raw", invalid.raw())
        .with("reason", invalid.reason())
        .with("blanked", invalid.blanked())
        .with("since", invalid.since())
        .done();
  }

  public static Value of(VerificationResult verification, Page.Range differences) {
    return object()
        .with("records", verification.records())
        .with("difference_count", verification.found())
        .with("listed_count", verification.listed().size())
        .with("recorded_count", verification.recorded())
        .with("mended_count", verification.repaired())
        .with("differences", array(differences.of(verification.listed()), JsonReportFormatter::of))
        .done();
  }

  private static Value of(RecordDifference difference) {
    return object()
        .with("mapping", difference.mapping())
        .with("key", difference.key())
        .with("field", difference.field())
        .with("detail", difference.detail())
        .done();
  }

  public static Value of(SideBySideRecordComparison lookup) {
    return object()
        .with("mapping", lookup.mapping())
        .with("key", lookup.key())
        .with(
            "sides",
            both(
                lookup.sides(),
                side ->
                    object()
                        .with("place", side.place().toString())
                        .with("found", side.found())
                        .with("remark", side.remark())
                        .done()))
        .with(
            "fields",
            array(
                lookup.fields(),
                fieldComparison ->
                    object()
                        .with("field", fieldComparison.field())
                        .with("differs", fieldComparison.differs())
                        .with(
                            "versions",
                            both(
                                fieldComparison.values(),
                                value ->
                                    object()
                                        .with("present", value.isPresent())
                                        .with("value", value.orElse(NULL))
                                        .done()))
                        .done()))
        .with("field_count", lookup.fieldCount())
        .with("differences", array(lookup.differences(), JsonReportFormatter::of))
        .done();
  }

  private static <T> Value both(PerSide<T> sides, Function<T, Value> each) {
    return array(List.of(sides.first(), sides.second()), each);
  }

  public static Value of(MappedTableJoinOutline outline) {
    return object()
        .with("table", outline.table())
        .with("field", outline.field())
        .with("style", outline.style())
        .with("writable", outline.writable())
        .with(
            "join",
            array(
                outline.join().entrySet(),
                pair ->
                    object()
                        .with("column", pair.getKey())
                        .with("parent_column", pair.getValue())
                        .done()))
        .with(
            "columns",
            array(
                outline.columns(),
                item ->
                    object()
                        .with("column", item.column())
                        .with("type", item.type())
                        .with("field", item.field())
                        .with("key", item.key())
                        .with("writable", item.writable())
                        .with("rule", item.rule())
                        .done()))
        .with("embeds", array(outline.embeds(), JsonReportFormatter::of))
        .done();
  }
}
