package io.twinbase.engine.report;

import io.twinbase.core.value.Value;

/**
 * A place where the sides differ.
 *
 * @param field the field or embedded row; empty for the whole record
 */
public record Difference(String mapping, Value key, String field, String detail) {}
