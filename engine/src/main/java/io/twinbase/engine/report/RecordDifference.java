package io.twinbase.engine.report;

import io.twinbase.core.value.Value;

/**
 * A place where the sides differ.
 *
 * @param field the field or embedded row; empty for the whole record
 * @param recorded whether it is a store's answer that is on purpose not passed on
 */
public record RecordDifference(
    String mapping, Value key, String field, String detail, boolean recorded) {}
