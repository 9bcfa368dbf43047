package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.List;
import java.util.stream.Stream;

/**
 * Saves a document in the conflict log when a write removes its unmapped fields. The document is
 * carried in the {@link WriteResult} as a deviation on the whole record, which cannot be confused
 * with a real deviation because no store produces one.
 */
public final class UnmappedFieldBackup {
  private UnmappedFieldBackup() {}

  /** Adds the document, as it was before the write, to the write's result. */
  public static WriteResult with(WriteResult result, Value.Struct document) {
    WriteResult.Deviation kept =
        new WriteResult.Deviation(
            FieldPath.RECORD, RecordContent.of(RowPath.ROOT, new Row(document.fields())), false);
    return result.withDeviations(
        Stream.concat(result.deviations().stream(), Stream.of(kept)).toList());
  }

  static WriteResult without(WriteResult result) {
    return result.deviations().isEmpty()
        ? result
        : result.withDeviations(
            result.deviations().stream().filter(deviation -> !isKept(deviation)).toList());
  }

  static List<Conflict> of(WriteResult result, Conflict.Kind kind, Side documents) {
    Conflict.Version none = new Conflict.Version(RecordContent.ABSENT, PendingChange.UNKNOWN_TIME);
    return result.deviations().stream()
        .filter(UnmappedFieldBackup::isKept)
        .map(
            kept ->
                new Conflict(
                    kind,
                    FieldPath.RECORD,
                    documents.other(),
                    PerSide.of(
                        documents,
                        new Conflict.Version(kept.held(), PendingChange.UNKNOWN_TIME),
                        none)))
        .toList();
  }

  private static boolean isKept(WriteResult.Deviation deviation) {
    return deviation.field().equals(FieldPath.RECORD);
  }
}
