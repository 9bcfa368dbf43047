package io.twinbase.engine.report;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Collects the differences that a full comparison of both sides finds. Another thread may watch
 * {@link #records} grow.
 */
public final class VerificationResult {
  public static final int MOST_LISTED = 10_000;

  private final List<RecordDifference> listed = new ArrayList<>();
  private final Map<String, Long> byMapping = new LinkedHashMap<>();
  private final AtomicLong records = new AtomicLong();
  private int mappings;
  private long found;
  private long recorded;
  private long beforeRepair;

  public void add(RecordDifference difference) {
    if (difference.recorded()) {
      recorded++;
      return;
    }
    byMapping.merge(difference.mapping(), 1L, Long::sum);
    if (++found <= MOST_LISTED) {
      listed.add(difference);
    }
  }

  void beginMapping() {
    mappings++;
  }

  void compared() {
    records.incrementAndGet();
  }

  /** Resets the counts for a second comparison after a repair. */
  public void startOver() {
    beforeRepair = found;
    listed.clear();
    byMapping.clear();
    records.set(0);
    mappings = 0;
    found = 0;
    recorded = 0;
  }

  /** Returns the first differences that were found, up to {@link #MOST_LISTED}. */
  public List<RecordDifference> listed() {
    return List.copyOf(listed);
  }

  /** Returns the names of the mappings that have differences. */
  public List<String> differing() {
    return List.copyOf(byMapping.keySet());
  }

  public Map<String, Long> foundByMapping() {
    return Map.copyOf(byMapping);
  }

  public long records() {
    return records.get();
  }

  public int mappings() {
    return mappings;
  }

  public long found() {
    return found;
  }

  /** Returns the number of intended differences, which {@link #found} does not count. */
  public long recorded() {
    return recorded;
  }

  public long repaired() {
    return Math.max(0, beforeRepair - found);
  }
}
