package io.twinbase.core.mapping;

import org.jspecify.annotations.Nullable;

/**
 * Which root rows have a document.
 *
 * @param condition in the store's own SQL
 * @param keeps whether a row that leaves it keeps its document, and stays in step with that
 * @param initialCondition picks further rows for the initial copy
 */
public record RootRowFilter(String condition, boolean keeps, @Nullable String initialCondition) {}
