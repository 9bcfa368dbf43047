package io.twinbase.kernel.audit;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * How many keys the audit reads at a time. Live changes wait meanwhile, so a page should be brief.
 * But every page costs round trips, and on a distant store tiny pages would spend the audit's whole
 * budget on those. So a page may always take a few times as long as the quickest one did.
 */
final class AuditPageSize {
  private static final int SMALLEST = 50;
  private static final int LARGEST = 2000;
  private static final int ROUND_TRIP_FACTOR = 4;

  private int keys = SMALLEST;
  private Duration quickest = Duration.ofDays(1);

  int keys() {
    return keys;
  }

  /** Takes the time of a page that had {@code visited} keys. Only a full page tells anything. */
  void adjust(int visited, Duration took, Duration aim) {
    if (visited < keys) {
      return;
    }
    quickest = Collections.min(List.of(quickest, took));
    Duration allowed = Collections.max(List.of(aim, quickest.multipliedBy(ROUND_TRIP_FACTOR)));
    if (took.multipliedBy(2).compareTo(allowed) <= 0) {
      keys = Math.min(LARGEST, 2 * keys);
    } else if (took.compareTo(allowed) > 0) {
      keys = Math.max(SMALLEST, keys / 2);
    }
  }
}
