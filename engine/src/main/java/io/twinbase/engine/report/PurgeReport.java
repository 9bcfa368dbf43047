package io.twinbase.engine.report;

import io.twinbase.core.value.Value;

/**
 * The outcome of a purge.
 *
 * @param erased the number of items that the purge removed from the trash
 * @param left the number of items that the trash still has, of all mappings
 */
public record PurgeReport(long erased, long left) {
  public Value toJson() {
    return JsonObjectBuilder.object().with("erased", erased).with("left", left).done();
  }
}
