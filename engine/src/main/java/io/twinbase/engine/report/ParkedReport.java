package io.twinbase.engine.report;

import io.twinbase.core.value.Value;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A record that a side cannot take, or that cannot be read there.
 *
 * @param record what the side is owed; null if it is the side's own that cannot be read
 */
public record ParkedReport(
    String id,
    String mapping,
    Value key,
    String store,
    String reason,
    Instant since,
    @Nullable Value record) {}
