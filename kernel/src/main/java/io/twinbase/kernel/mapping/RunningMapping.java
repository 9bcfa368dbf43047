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
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A mapping at work: its two ends, its state in the ledger, and its pace. */
public final class RunningMapping {
  private static final Logger LOG = LoggerFactory.getLogger(RunningMapping.class);
  private static final int MOST_RECORDS = 2000;
  private static final int FIRST_BATCH = 16;
  private static final Duration LONGEST_WRITE = Duration.ofSeconds(1);
  private static final int MOST_MENTIONS = 20;
  private static final Duration REST = Duration.ofSeconds(2);

  private final MappingPlan plan;
  private final MappingStatus status;
  private final boolean held;
  private final PerSide<MappingSide> sides = PerSide.from(side -> new MappingSide(this, side));
  private final List<MappingSide> both = List.of(sides.first(), sides.second());
  private final Set<String> mentioned = new HashSet<>();
  private final BackgroundPageSizer pageSizer = new BackgroundPageSizer();
  private List<ParentMapping> parents = List.of();
  private ReplicationLoopDetector rings = new ReplicationLoopDetector(List.of());
  private int batchSize = FIRST_BATCH;
  private int timelySize = MOST_RECORDS;
  private Instant restsUntil = Instant.EPOCH;
  private boolean dumping;

  /**
   * One that is {@code held}, as it does not fit or a store is down, only has its changes marked.
   */
  public RunningMapping(MappingPlan plan, MappingStatus status, boolean held) {
    this.plan = plan;
    this.status = status;
    this.held = held;
  }

  public Mapping mapping() {
    return plan.mapping();
  }

  public MappingPlan plan() {
    return plan;
  }

  public MappingStatus status() {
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

  public List<MappingSide> sides() {
    return both;
  }

  /** The mappings whose records this one's refer to. */
  public List<ParentMapping> parents() {
    return parents;
  }

  void referTo(List<ParentMapping> found) {
    parents = found;
  }

  /** Whether other mappings can bring one edit of a field to both sides of this one. */
  public boolean isInRing(FieldPath field) {
    return rings.isInRing(mapping(), field);
  }

  void shareRings(ReplicationLoopDetector all) {
    rings = all;
  }

  public boolean isHeld() {
    return held;
  }

  public boolean isActive() {
    return !held && state().pause() == null;
  }

  /** While it is, its tables are read into the ledger, and nothing is written. */
  public boolean isDumping() {
    return dumping;
  }

  public void dumping(boolean now) {
    dumping = now;
  }

  void backOff(Instant now) {
    restsUntil = now.plus(REST);
  }

  public boolean isBackingOff(Instant now) {
    return now.isBefore(restsUntil);
  }

  public int batchSize() {
    return Math.min(batchSize, timelySize);
  }

  /** How many records a scan or a fan-out may mark at a time, so that live changes wait little. */
  public int backgroundPageSize() {
    return Math.min(batchSize(), pageSizer.records());
  }

  /** Takes the time that some records took to be read and merged. */
  public void adjustToReadDuration(int records, Duration reading) {
    pageSizer.afterRead(records, reading);
  }

  /**
   * Sizes batches by what the last one weighed, so that memory is bounded by bytes and not by
   * records.
   */
  public void adjustToSize(int records, long bytes) {
    long fitting = (long) ReadSizeLimiter.BATCH_BYTES * records / Math.max(1, bytes);
    batchSize = (int) Math.max(1, Math.min(fitting, Math.min(4L * batchSize(), MOST_RECORDS)));
  }

  /**
   * And by how long it took, so that on a slow store locks stay short and no statement runs into
   * its time-out.
   */
  public void adjustToDuration(int records, Duration writing) {
    pageSizer.afterWrite(records, writing);
    boolean tells = writing.compareTo(LONGEST_WRITE) > 0 || records >= timelySize;
    if (tells) {
      timelySize =
          (int)
              Math.max(
                  FIRST_BATCH,
                  Math.min(
                      MOST_RECORDS,
                      records * LONGEST_WRITE.toNanos() / Math.max(1, writing.toNanos())));
    }
  }

  /** Says once of each field that it does not cross. */
  public void logUnmapped(Set<String> fields) {
    for (String field : fields) {
      if (mentioned.size() < MOST_MENTIONS
          && mentioned.add(field)
          && !mapping().hidden().hides(field)) {
        LOG.info(
            "Mapping {}: field {} has no column, so it stays in its documents",
            status.name(),
            Values.brief(new Value.Text(field)));
      }
    }
  }
}
