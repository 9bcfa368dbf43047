package io.twinbase.kernel.transaction;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.ReadSizeLimiter;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The mappings that replicate from one store to another, and whose source transactions can be
 * applied whole.
 *
 * <p>Twinbase replicates state, so it cannot replay a transaction. Instead it merges all of a
 * flow's dirty records from one snapshot of the source. The pending changes then lead from the
 * target's state to that snapshot's state, and one transaction in the target applies them all. That
 * is safe only while the flow {@linkplain #isAtSnapshot is at a snapshot}. A new session never
 * starts at a snapshot, so a crash at any moment leaves nothing to repair.
 */
public final class TransactionFlow {
  /** The most records that one transaction in the target holds. */
  public static final int MAX_RECORDS = 10_000;

  /** The most bytes of record states that one transaction in the target holds. */
  public static final int MAX_BYTES = 4 * ReadSizeLimiter.BATCH_BYTES;

  private final List<MappingSide> sides;
  private final OpenTransactions transactions = new OpenTransactions();
  private List<MappingSide> covered = List.of();
  private List<MappingSide> backingOff = List.of();
  private boolean atSnapshot;

  private @Nullable PartialApplyReason fallback;
  private @Nullable PartialApplyReason partialApplyReason;

  /** The {@code sides} are those in the source, with parent mappings first. */
  TransactionFlow(List<MappingSide> sides) {
    this.sides = sides;
  }

  public List<MappingSide> sides() {
    return sides;
  }

  public String source() {
    return sides.get(0).store();
  }

  public String target() {
    return sides.get(0).opposite().store();
  }

  public OpenTransactions transactions() {
    return transactions;
  }

  /** Notes that a transaction in the source has changed a record. */
  public void link(MappingSide source, Key record, @Nullable String transaction) {
    if (transaction != null
        && fallback == null
        && !transactions.add(transaction, source.opposite().target(record))) {
      fallBack(PartialApplyReason.BACKLOG);
    }
  }

  /** Notes which transactions have changed the embedded rows among some changes to a side. */
  public void linkEmbeddedRows(MappingSide source, List<FeedEvent.Change> changes) {
    for (FeedEvent.Change change : changes) {
      String transaction = change.transaction();
      if (transaction != null
          && fallback == null
          && isToEmbeddedRow(source, change)
          && !transactions.add(
              transaction, new OpenTransactions.EmbeddedRow(change.dataset(), change.key()))) {
        fallBack(PartialApplyReason.BACKLOG);
      }
    }
  }

  /** Whether a change may be to a row that is not its record's own. */
  public static boolean isToEmbeddedRow(MappingSide source, FeedEvent.Change change) {
    return source.endpoint().usesBackReferences()
        && !change.dataset().equals(source.endpoint().dataset().name());
  }

  /**
   * Returns the sides that take part in snapshots. The others are not being replicated, or are
   * being scanned.
   */
  public List<MappingSide> covered() {
    return covered;
  }

  /** Returns the sides that are not covered only because a table of their mapping is locked. */
  public List<MappingSide> backingOff() {
    return backingOff;
  }

  public void cover(List<MappingSide> some, List<MappingSide> backingOff) {
    this.backingOff = backingOff;
    atSnapshot &= covered.equals(some);
    covered = some;
  }

  /** Whether a side's changes are being merged from snapshots, and applied in one transaction. */
  public boolean keepsWhole(MappingSide source) {
    return fallback == null && (covered.contains(source) || backingOff.contains(source));
  }

  /** Whether the merged records show one committed state of the source. */
  public boolean isAtSnapshot() {
    return atSnapshot;
  }

  /** Notes that every dirty record has been merged from one snapshot. */
  public void reachSnapshot() {
    atSnapshot = true;
    transactions.markMerged();
  }

  /** Notes that a record was merged from some other read, or could not be merged. */
  public void leaveSnapshot() {
    atSnapshot = false;
  }

  /** Whether the flow's changes are merged and applied a batch at a time, as in any other flow. */
  public boolean hasFallenBack() {
    return fallback != null;
  }

  public void fallBack(PartialApplyReason reason) {
    fallback = reason;
    partialApplyReason = reason;
    atSnapshot = false;
    transactions.clear();
  }

  public void endFallback() {
    fallback = null;
  }

  /** Notes that some changes are applied in parts, although the flow has not fallen back. */
  public void markInconsistent(PartialApplyReason reason) {
    partialApplyReason = requireNonNullElse(fallback, reason);
  }

  /** Notes that the target has all that the last snapshot showed, except for parked records. */
  public void markConsistent() {
    partialApplyReason = null;
  }

  /** Returns why the target may show a part of a source transaction, if it may. */
  public Optional<PartialApplyReason> partialApplyReason() {
    return Optional.ofNullable(partialApplyReason);
  }
}
