package io.twinbase.kernel.audit;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * Chooses how many keys the audit reads at a time. Live changes wait during the read, so a page
 * should be quick. But every page costs round trips, and on a distant store tiny pages would spend
 * the audit's whole budget on those. So a page may always take a few times as long as the quickest
 * page did.
 */
final class AuditPageSizer {
  private static final int MIN_KEYS = 50;
  private static final int MAX_KEYS = 2000;
  private static final int ROUND_TRIP_FACTOR = 4;

  private int keys = MIN_KEYS;
  private Duration quickest = Duration.ofDays(1);

  int keys() {
    return keys;
  }

  /**
   * Adjusts the size by the time that a page of {@code visited} keys took. Only a full page counts.
   */
  void adjust(int visited, Duration took, Duration target) {
    if (visited < keys) {
      return;
    }
    quickest = Collections.min(List.of(quickest, took));
    Duration allowed = Collections.max(List.of(target, quickest.multipliedBy(ROUND_TRIP_FACTOR)));
    if (took.multipliedBy(2).compareTo(allowed) <= 0) {
      keys = Math.min(MAX_KEYS, 2 * keys);
    } else if (took.compareTo(allowed) > 0) {
      keys = Math.max(MIN_KEYS, keys / 2);
    }
  }
}
