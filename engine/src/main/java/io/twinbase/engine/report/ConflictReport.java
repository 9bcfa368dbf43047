package io.twinbase.engine.report;

import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A conflict, open or settled.
 *
 * @param key the record's id, as its document has it
 * @param field the field or embedded row; empty for the whole record
 * @param revision changes whenever the conflict does
 * @param winner the store whose version was kept, or null if none was chosen
 * @param advice what to know before choosing, and how to avoid such conflicts; null if nothing
 * @param canKeepBoth whether it is open, and between two records under one key of a two-way mapping
 */
public record ConflictReport(
    long id,
    String mapping,
    Value key,
    String field,
    Conflict.Kind kind,
    boolean open,
    @Nullable String winner,
    Instant foundAt,
    List<Version> versions,
    long revision,
    @Nullable String advice,
    boolean canKeepBoth) {
  /**
   * The version that one store held.
   *
   * @param value null if the store had deleted the row
   * @param at when the version was edited, if known
   * @param takeable whether you can choose this version to resolve the conflict
   */
  public record Version(
      String store, @Nullable Value value, @Nullable Instant at, boolean takeable) {}
}
