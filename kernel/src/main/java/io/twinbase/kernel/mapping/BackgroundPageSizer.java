package io.twinbase.kernel.mapping;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * Estimates how many records of background work can be read, or written, without holding up live
 * changes. A live change waits for the page that is being written, and is then written with the
 * next one, so a page should take a small part of a second.
 *
 * <p>On a distant store even one record takes that long, and tiny pages would only make a copy
 * crawl. So a page may always take twice as long as the quickest batch did.
 */
final class BackgroundPageSizer {
  private static final Duration TARGET_DURATION = Duration.ofMillis(200);
  private static final int ROUND_TRIP_FACTOR = 2;
  private static final int MIN_RECORDS = 16;
  private static final int PAGES_PER_PROBE = 8;
  private static final int UNKNOWN = Integer.MAX_VALUE;

  private final Limit reads = new Limit();
  private final Limit writes = new Limit();
  private long writtenSinceRead;
  private long pages;

  /**
   * The size of the next page. The quickest batch so far may have been slow by chance, as at a cold
   * start, and large pages would never show that. So now and then a tiny page measures again.
   */
  int nextPage() {
    boolean stretched = reads.isStretched() || writes.isStretched();
    return stretched && ++pages % PAGES_PER_PROBE == 0 ? MIN_RECORDS : records();
  }

  int records() {
    return Math.min(reads.records, writes.records);
  }

  void afterRead(int records, Duration took) {
    reads.adjust(records, took);
    if (records >= writes.records) {
      // A scan that finds little to write need not keep to the pace of the target.
      if (2 * writtenSinceRead < writes.records) {
        writes.resize(2L * writes.records);
      }
      writtenSinceRead = 0;
    }
  }

  void afterWrite(int records, Duration took) {
    writes.adjust(records, took);
    writtenSinceRead += records;
  }

  /** How many records one kind of call can handle in the allowed time. */
  private static final class Limit {
    private int records = UNKNOWN;
    private Duration quickest = Duration.ofDays(1);

    void adjust(int batch, Duration took) {
      if (batch == 0 || took.isNegative()) {
        return;
      }
      quickest = Collections.min(List.of(quickest, took));
      Duration allowed =
          Collections.max(List.of(TARGET_DURATION, quickest.multipliedBy(ROUND_TRIP_FACTOR)));
      long fitting = batch * allowed.toNanos() / Math.max(1, took.toNanos());
      // The time of a small batch is mostly round trips, so a quick one never lowers the limit.
      if (batch >= MIN_RECORDS && (records == UNKNOWN || fitting < batch || fitting > records)) {
        resize(fitting);
      }
    }

    boolean isStretched() {
      return records != UNKNOWN
          && quickest.multipliedBy(ROUND_TRIP_FACTOR).compareTo(TARGET_DURATION) > 0;
    }

    void resize(long wanted) {
      records = (int) Math.max(MIN_RECORDS, Math.min(UNKNOWN, wanted));
    }
  }
}
