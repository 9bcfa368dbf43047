package io.twinbase.engine.report;

import io.twinbase.core.value.Value;
import java.time.Instant;

/**
 * A value that does not convert to its column's type.
 *
 * @param source where the value is, in its store's own terms
 * @param blanked whether the value replicates as NULL; if not, its record is parked
 */
public record InvalidValueReport(
    String mapping,
    Value key,
    String store,
    String source,
    String column,
    String raw,
    String reason,
    boolean blanked,
    Instant since) {}
