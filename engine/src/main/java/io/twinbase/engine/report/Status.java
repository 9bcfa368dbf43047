package io.twinbase.engine.report;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Place;
import io.twinbase.kernel.store.StoreMeasurement;
import io.twinbase.ledger.FeedFault;
import io.twinbase.ledger.MappingStateTable;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The state of a sync, as its ledger records it.
 *
 * @param fault what keeps a store or its change feed from being used
 * @param down the problem of each store that cannot be used
 * @param feedFaults the change feeds that have failed their self-test
 * @param numberConflicts the recent conflicts on numbers, which may be lost increments
 * @param stores the measurements of the stores that were queried
 */
public record Status(
    String name,
    boolean running,
    @Nullable Problem fault,
    Map<String, Problem> down,
    List<FeedFault> feedFaults,
    List<MappingStatus> mappings,
    List<NumberConflicts> numberConflicts,
    List<StoreMeasurement> stores) {
  /** Whether something is paused, parked or in an open conflict. */
  public boolean needsPerson() {
    return mappings.stream()
        .anyMatch(
            mapping ->
                mapping.state() == State.PAUSED
                    || mapping.openConflicts() > 0
                    || mapping.parked() > 0);
  }

  /**
   * Whether nothing is known to keep the sides apart: no fault, nothing that {@link #needsPerson},
   * and no missed change that has yet to be repaired.
   */
  public boolean isInStep() {
    return fault == null
        && !needsPerson()
        && mappings.stream().noneMatch(mapping -> mapping.audit().repairing());
  }

  /** What a mapping is doing. */
  public enum State {
    /** The mapping has never been synced. */
    NEW,
    /** The mapping's initial copy waits for the {@code migrate} command. */
    UNMIGRATED,
    COPYING,
    RUNNING,
    /**
     * No process is running the mapping, so its stores may hold changes that the ledger does not
     * know about.
     */
    STOPPED,
    /** One of its stores is down. */
    WAITING,
    PAUSED
  }

  /**
   * The status of one mapping.
   *
   * @param paused why the mapping is paused and what to do; null if it is not paused
   * @param cause the cause of the pause; also null if the mapping is paused because it does not fit
   *     its tables
   * @param nextRun null unless the mapping runs on a schedule
   * @param copy null unless the mapping is copying
   * @param parkedIn the number of parked records, by store
   * @param invalid the number of values that do not convert
   * @param switchedAt since when the gateway has served the mapping's table from its documents, or
   *     null if it does not
   */
  public record MappingStatus(
      String name,
      State state,
      @Nullable String paused,
      MappingStateTable.@Nullable Cause cause,
      @Nullable Instant nextRun,
      long records,
      List<Flow> flows,
      @Nullable Copy copy,
      long openConflicts,
      Map<String, Long> parkedIn,
      long invalid,
      List<Journal> journals,
      @Nullable Instant switchedAt,
      Audit audit) {
    public long parked() {
      return parkedIn.values().stream().mapToLong(Long::longValue).sum();
    }
  }

  /**
   * One direction of a mapping. {@code waiting} counts the records that have yet to replicate, and
   * {@code lag} is how long the oldest of them has waited.
   *
   * @param heldBack the records that wait for a parked record, under {@code transactions: strict}
   * @param whyInconsistent why source transactions are being applied in parts, in words that
   *     complete "because"; null if they are applied whole
   */
  public record Flow(
      Place from,
      Place to,
      Duration lag,
      long waiting,
      long heldBack,
      @Nullable String whyInconsistent) {
    /** Whether source transactions are being applied whole. */
    public boolean consistent() {
      return whyInconsistent == null;
    }
  }

  /**
   * One journal of a mapping.
   *
   * @param seq the number of the last row that it has written
   * @param copying whether it is reading its source in full
   */
  public record Journal(Place table, long seq, Duration lag, long waiting, boolean copying) {}

  /**
   * What the comparison of a mapping's stores with the ledger has found.
   *
   * @param enabled false under {@code audit: off}
   * @param lastPassAt when both sides had last been compared whole; null if one never has
   * @param progress how far the pass under way has come, from 0 to 1; it is 1 between passes
   * @param missedChanges how many changed records a change feed has failed to report
   * @param repairing whether some of those changes have yet to reach the other side
   * @param targetEdits how many records of a one-way target were found edited
   */
  public record Audit(
      boolean enabled,
      @Nullable Instant lastPassAt,
      double progress,
      long missedChanges,
      boolean repairing,
      long targetEdits) {
    /** Returns the audit status of a mapping that has yet to start. */
    public static Audit none(boolean enabled) {
      return new Audit(enabled, null, 0, 0, false, 0);
    }
  }

  /** The number of records that an initial copy has processed, and an estimate of the total. */
  public record Copy(long done, long total) {}
}
