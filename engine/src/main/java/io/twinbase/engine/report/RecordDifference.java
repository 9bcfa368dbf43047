package io.twinbase.engine.report;

import io.twinbase.core.value.Value;

/**
 * A difference between the two sides of a record.
 *
 * @param field the field or embedded row; empty for the whole record
 * @param recorded whether it is a store-generated change that is deliberately not replicated
 */
public record RecordDifference(
    String mapping, Value key, String field, String detail, boolean recorded) {}
