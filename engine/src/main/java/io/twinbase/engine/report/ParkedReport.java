package io.twinbase.engine.report;

import io.twinbase.core.value.Value;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A record that cannot be written to a side, or cannot be read there.
 *
 * @param refused true if the write was rejected, and false if the record is unreadable
 * @param record the content that is waiting to be written; null for a delete, and for an unreadable
 *     record
 */
public record ParkedReport(
    String id,
    String mapping,
    Value key,
    String store,
    String reason,
    Instant since,
    boolean refused,
    @Nullable Value record) {}
