package io.twinbase.journal;

import io.twinbase.kernel.transaction.TransactionFlow;
import io.twinbase.ledger.JournalSpool;
import io.twinbase.spi.ReadSizeLimiter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Chooses how much of some journals' spools one write takes. The journals have the same source, and
 * the write ends between two of its transactions, unless it would then be too large.
 */
final class JournalBatchCutter {
  /** A write takes no further transactions once it has this much. */
  private static final Size ENOUGH = new Size(2000, ReadSizeLimiter.BATCH_BYTES / 2);

  /** One drain of a feed can seal a transaction of the largest size, and as much again after it. */
  private static final Size MOST =
      new Size(2 * TransactionFlow.MAX_RECORDS, 2 * ReadSizeLimiter.BATCH_BYTES);

  /** More bundles than a write can take, even if most of them hold a single item. */
  static final int BUNDLES_TO_CONSIDER = 2200;

  private record Size(long items, long bytes) {
    Size plus(JournalSpool.Bundle bundle) {
      return new Size(items + bundle.items(), bytes + bundle.bytes());
    }

    boolean exceeds(Size limit) {
      return items > limit.items || bytes > limit.bytes;
    }
  }

  private record Sealed<J>(J journal, JournalSpool.Bundle bundle) {}

  private JournalBatchCutter() {}

  /** Returns, for each journal that is to be written, the id of the last bundle to take. */
  static <J> Map<J, Long> cut(Map<J, List<JournalSpool.Bundle>> spools) {
    NavigableMap<Instant, List<Sealed<J>>> byTime = new TreeMap<>();
    spools.forEach(
        (journal, bundles) -> {
          // A spool is written in order, even if the clock went back between two sessions.
          Instant time = Instant.MIN;
          for (JournalSpool.Bundle bundle : bundles) {
            time = bundle.sealedAt().isAfter(time) ? bundle.sealedAt() : time;
            byTime
                .computeIfAbsent(time, unused -> new ArrayList<>())
                .add(new Sealed<>(journal, bundle));
          }
        });
    Map<J, Long> through = new LinkedHashMap<>();
    Size size = new Size(0, 0);
    for (List<Sealed<J>> together : byTime.values()) {
      Size withAll = size;
      for (Sealed<J> each : together) {
        withAll = withAll.plus(each.bundle());
      }
      boolean fits = !withAll.exceeds(MOST);
      if (size.exceeds(ENOUGH) || (!fits && !through.isEmpty())) {
        break;
      }
      for (Sealed<J> each : together) {
        if (fits || !size.exceeds(ENOUGH)) {
          through.put(each.journal(), each.bundle().id());
          size = size.plus(each.bundle());
        }
      }
    }
    return through;
  }
}
