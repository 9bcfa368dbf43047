package io.twinbase.engine.report;

import io.twinbase.core.Problem;
import java.util.Map;

/**
 * What keeps parts of a sync from working.
 *
 * @param stores those that are down
 * @param mappings those that no longer fit their tables
 */
public record SyncBlockers(Map<String, Problem> stores, Map<String, Problem> mappings) {
  public static final SyncBlockers NONE = new SyncBlockers(Map.of(), Map.of());
}
