package io.twinbase.core.mapping;

import org.jspecify.annotations.Nullable;

/**
 * A mapping's filter, which selects the root rows that have a document.
 *
 * @param condition the filter, in the store's own SQL
 * @param keeps whether a row that leaves the filter keeps its document, and stays in sync with it
 * @param initialCondition selects further rows for the initial copy
 */
public record RootRowFilter(String condition, boolean keeps, @Nullable String initialCondition) {}
