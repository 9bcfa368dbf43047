package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What the audit knows of one side of a mapping.
 *
 * @param pass the pass that is under way, if there is one
 * @param beganAt when the latest pass began, whether or not it has ended
 * @param lastPassAt when the last complete pass ended
 * @param missedChanges how many changed records a change feed has failed to report
 * @param repair null unless changes that the feed missed have yet to reach the other side
 * @param targetEdits how many records of a one-way target the last complete pass found edited
 */
public record AuditState(
    @Nullable Pass pass,
    @Nullable Instant beganAt,
    @Nullable Instant lastPassAt,
    long missedChanges,
    @Nullable Repair repair,
    long targetEdits) {
  /** The state of a side that has never been audited. */
  public static final AuditState NONE = new AuditState(null, null, null, 0, null, 0);

  /**
   * The progress of an audit pass, which goes through the ledger's keys and then through the
   * store's.
   *
   * @param last the key after which the pass resumes
   * @param visited how many keys the pass has gone through
   * @param targetEdits how many edited records of a one-way target the pass has found so far
   */
  public record Pass(boolean inStore, @Nullable Key last, long visited, long targetEdits) {
    public static final Pass START = new Pass(false, null, 0, 0);
  }

  /**
   * A repair in progress. {@code countedAhead} is the number of missed changes that triggered the
   * repair, which its reconciliation scan will find again.
   */
  public record Repair(long countedAhead) {}

  public AuditState beginning(Instant now) {
    return new AuditState(Pass.START, now, lastPassAt, missedChanges, repair, targetEdits);
  }

  public AuditState at(@Nullable Pass reached) {
    return new AuditState(reached, beganAt, lastPassAt, missedChanges, repair, targetEdits);
  }

  public AuditState completing(Pass whole, Instant now) {
    return new AuditState(null, beganAt, now, missedChanges, repair, whole.targetEdits());
  }

  public boolean isRepairing() {
    return repair != null;
  }

  /** Begins a repair, unless one is under way, and counts the missed changes that are known. */
  public AuditState repairing(long known) {
    Repair next = new Repair(known + (repair == null ? 0 : repair.countedAhead()));
    return new AuditState(pass, beganAt, lastPassAt, missedChanges + known, next, targetEdits);
  }

  /** Counts missed changes that the repair's scan has found, unless they are counted already. */
  public AuditState counting(long found) {
    long again = repair == null ? 0 : Math.min(found, repair.countedAhead());
    Repair next = repair == null ? null : new Repair(repair.countedAhead() - again);
    return new AuditState(
        pass, beganAt, lastPassAt, missedChanges + found - again, next, targetEdits);
  }

  /**
   * Ends a repair. Its reconciliation scan has compared every record, so it counts as a whole pass.
   */
  public AuditState repaired(Instant now) {
    return new AuditState(null, now, now, missedChanges, null, targetEdits);
  }

  /** The state once a repair has reverted the edits to a one-way target. */
  public AuditState withoutTargetEdits() {
    return new AuditState(null, beganAt, lastPassAt, missedChanges, repair, 0);
  }
}
