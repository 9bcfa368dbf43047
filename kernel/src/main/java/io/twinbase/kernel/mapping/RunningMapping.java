package io.twinbase.kernel.mapping;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.spi.ReadSizeLimiter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A mapping that is replicating, with its two sides, its state in the ledger and its batch sizes.
 */
public final class RunningMapping {
  private static final Logger LOG = LoggerFactory.getLogger(RunningMapping.class);
  private static final int MAX_BATCH_SIZE = 2000;
  private static final int INITIAL_BATCH_SIZE = 16;
  private static final Duration TARGET_WRITE_DURATION = Duration.ofSeconds(1);
  private static final int MAX_LOGGED_FIELDS = 20;
  private static final Duration BACKOFF = Duration.ofSeconds(2);

  private final StoreBoundMapping plan;
  private final MappingStateTracker status;
  private final boolean held;
  private final PerSide<MappingSide> sides = PerSide.from(side -> new MappingSide(this, side));
  private final List<MappingSide> both = List.of(sides.first(), sides.second());
  private final Set<String> loggedFields = new HashSet<>();
  private final BackgroundPageSizer pageSizer = new BackgroundPageSizer();
  private List<ParentMapping> parents = List.of();
  private DuplicateEditPathDetector loopDetector = new DuplicateEditPathDetector(List.of());
  private int batchSize = INITIAL_BATCH_SIZE;
  private int sizeByDuration = MAX_BATCH_SIZE;
  private long bytesPerRecord;
  private Instant backoffUntil = Instant.EPOCH;
  private boolean setLoadingLedger;

  /**
   * A mapping is {@code held} if it does not fit its stores or a store is down. Its changes are
   * then marked dirty, but are not merged or applied.
   */
  public RunningMapping(StoreBoundMapping plan, MappingStateTracker status, boolean held) {
    this.plan = plan;
    this.status = status;
    this.held = held;
  }

  public Mapping mapping() {
    return plan.mapping();
  }

  public StoreBoundMapping plan() {
    return plan;
  }

  public MappingStateTracker status() {
    return status;
  }

  public MappingStateTable.State state() {
    return status.state();
  }

  public void update(MappingStateTable.State next) {
    status.update(next);
  }

  /** The names of its two stores, or of the one store that holds both sides. */
  public List<String> stores() {
    return both.stream().map(MappingSide::store).distinct().toList();
  }

  public int id() {
    return state().id();
  }

  public MappingSide side(Side side) {
    return sides.get(side);
  }

  /** Returns both sides of each wanted mapping, in the order of the mappings. */
  public static List<MappingSide> sidesOf(
      List<RunningMapping> mappings, Predicate<RunningMapping> wanted) {
    List<MappingSide> sides = new ArrayList<>(2 * mappings.size());
    for (RunningMapping running : mappings) {
      if (wanted.test(running)) {
        sides.addAll(running.sides());
      }
    }
    return sides;
  }

  public List<MappingSide> sides() {
    return both;
  }

  /** Returns the mappings whose records this mapping's records refer to. */
  public List<ParentMapping> parents() {
    return parents;
  }

  void setParents(List<ParentMapping> found) {
    parents = found;
  }

  /** Whether other mappings can bring one edit of a field to both sides of this one. */
  public boolean isInRing(FieldPath field) {
    return loopDetector.isInRing(mapping(), field);
  }

  void setLoopDetector(DuplicateEditPathDetector all) {
    loopDetector = all;
  }

  public boolean isHeld() {
    return held;
  }

  public boolean isActive() {
    return !held && state().pause() == null;
  }

  /**
   * Whether the mapping's tables are being read into the ledger, during which nothing is written.
   */
  public boolean isLoadingLedger() {
    return setLoadingLedger;
  }

  public void setLoadingLedger(boolean now) {
    setLoadingLedger = now;
  }

  void backOff(Instant now) {
    backoffUntil = now.plus(BACKOFF);
  }

  public boolean isBackingOff(Instant now) {
    return now.isBefore(backoffUntil);
  }

  public int batchSize() {
    return Math.min(batchSize, sizeByDuration);
  }

  /**
   * Returns how many records a scan or a fan-out may mark dirty at a time, so that live changes
   * wait little.
   */
  public int nextBackgroundPageSize() {
    return Math.min(batchSize(), pageSizer.nextPage());
  }

  /** Returns the average size of the last batch's records. */
  public long bytesPerRecord() {
    return bytesPerRecord;
  }

  /** Adjusts the background page size by the time that some records took to be read and merged. */
  public void adjustToReadDuration(int records, Duration reading) {
    pageSizer.afterRead(records, reading);
  }

  /**
   * Adjusts the batch size by the bytes of the last batch, so that memory is bounded in bytes and
   * not in records.
   */
  public void adjustToSize(int records, long bytes) {
    bytesPerRecord = bytes / Math.max(1, records);
    long fitting = (long) ReadSizeLimiter.BATCH_BYTES * records / Math.max(1, bytes);
    batchSize = (int) Math.max(1, Math.min(fitting, Math.min(4L * batchSize(), MAX_BATCH_SIZE)));
  }

  /**
   * Adjusts the batch size by the duration of the last write, so that on a slow store locks stay
   * short and no statement times out.
   */
  public void adjustToDuration(int records, Duration writing) {
    pageSizer.afterWrite(records, writing);
    boolean informative = writing.compareTo(TARGET_WRITE_DURATION) > 0 || records >= sizeByDuration;
    if (informative) {
      sizeByDuration =
          (int)
              Math.max(
                  INITIAL_BATCH_SIZE,
                  Math.min(
                      MAX_BATCH_SIZE,
                      records * TARGET_WRITE_DURATION.toNanos() / Math.max(1, writing.toNanos())));
    }
  }

  /** Logs once for each unmapped field that the field does not replicate. */
  public void logUnmapped(Set<String> fields) {
    for (String field : fields) {
      if (loggedFields.size() < MAX_LOGGED_FIELDS
          && loggedFields.add(field)
          && !mapping().hidden().hides(field)) {
        LOG.info(
            "Mapping {}: field {} has no column, so it stays in the documents and is not"
                + " replicated",
            status.name(),
            Values.brief(new Value.Text(field)));
      }
    }
  }
}
