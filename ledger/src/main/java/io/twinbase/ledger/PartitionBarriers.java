package io.twinbase.ledger;

import java.util.Set;

/**
 * Where the parts of a split ledger see how far the others are. A partition draws a
 * <em>barrier</em>, which is a number. The relay answers in every partition's letters, behind all
 * that the stores had committed by then.
 */
public final class PartitionBarriers {
  private final PostgresLedgerServer server;
  private final AutoCommitConnection autoCommit;

  PartitionBarriers(PostgresLedgerServer server, AutoCommitConnection autoCommit) {
    this.server = server;
    this.autoCommit = autoCommit;
  }

  public long createBarrier() {
    return autoCommit.count("SELECT nextval('barriers')");
  }

  /** 0 before the first. */
  public long lastBarrier() {
    return autoCommit.count("SELECT last_value FROM barriers WHERE is_called");
  }

  /**
   * Says that a partition has read, and tried to write, all that came before a barrier, but for
   * that of some mappings.
   */
  public void markCompleted(int partition, long barrier, Set<Integer> heldUp) {
    autoCommit.update(
        "UPDATE leases SET through = greatest(through, ?), held_up = ? WHERE part = ?",
        barrier,
        heldUp.stream().mapToInt(id -> id).toArray(),
        partition);
  }

  public boolean isBlockedElsewhere(int partition, int mapping) {
    return autoCommit.count(
            "SELECT count(*) FROM leases WHERE part <> ? AND ? = ANY (held_up)", partition, mapping)
        > 0;
  }

  public boolean haveOthersCompleted(int partition, long barrier) {
    return autoCommit.count(
            "SELECT count(*) FROM leases WHERE part NOT IN (?, ?) AND through < ?",
            PostgresLedgerServer.MAIN,
            partition,
            barrier)
        == 0;
  }

  /** All partitions as one ledger, for the caller to close. */
  public Ledger view() {
    return server.view();
  }
}
