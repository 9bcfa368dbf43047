package io.twinbase.ledger;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.Problem;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The right to work on one part of a ledger in PostgreSQL. It is renewed every second, and another
 * process may take it once it has not been for five, by the server's clock. That only decides who
 * works. What keeps an earlier holder from writing is that the next ends its connection, and then
 * fences it in the stores.
 */
public final class LedgerLease implements AutoCloseable {
  static final String IS_HELD =
      "holder IS NOT NULL AND renewed > clock_timestamp() - interval '5 seconds'";

  private static final String MINE = " WHERE part = ? AND holder = ?";
  private static final Duration RENEW_EVERY = Duration.ofSeconds(1);

  final int part;

  private final AutoCommitConnection autoCommit;
  private final String holder;
  private volatile long renewedAt = System.nanoTime();
  private volatile @Nullable Problem lossReason;
  private volatile @Nullable PostgresLedgerConnection writer;

  private LedgerLease(AutoCommitConnection autoCommit, int part, String holder) {
    this.autoCommit = autoCommit;
    this.part = part;
    this.holder = holder;
  }

  /** With {@code force}, also from a holder that is alive. */
  static Optional<LedgerLease> take(AutoCommitConnection autoCommit, int part, boolean force) {
    String holder = UUID.randomUUID().toString();
    if (autoCommit.update(
            "UPDATE leases SET holder = ?, renewed = clock_timestamp() WHERE part = ? AND (? OR NOT"
                + " ("
                + IS_HELD
                + "))",
            holder,
            part,
            force)
        == 0) {
      return Optional.empty();
    }
    LedgerLease lease = new LedgerLease(autoCommit, part, holder);
    Thread renewer = new Thread(lease::keep, "twinbase-lease");
    renewer.setDaemon(true);
    renewer.start();
    return Optional.of(lease);
  }

  private void keep() {
    while (lossReason == null) {
      LockSupport.parkNanos(RENEW_EVERY.toNanos());
      renew();
    }
  }

  private void renew() {
    long began = System.nanoTime();
    try {
      if (lossReason == null
          && autoCommit.update("UPDATE leases SET renewed = clock_timestamp()" + MINE, part, holder)
              == 0) {
        lose(superseded());
      }
      renewedAt = began;
    } catch (Problem fault) {
      lose(fault);
    }
  }

  private static Problem superseded() {
    return Problem.superseded(
        "Another process has taken over the ledger.", "It carries on where this one stopped.");
  }

  private void lose(Problem why) {
    lossReason = requireNonNullElse(lossReason, why);
    Optional.ofNullable(writer).ifPresent(PostgresLedgerConnection::abort);
  }

  /** Why it is no longer held. A process that has slept asks the server. */
  public Optional<Problem> lossReason() {
    if (System.nanoTime() - renewedAt > 2 * RENEW_EVERY.toNanos()) {
      renew();
    }
    return Optional.ofNullable(lossReason);
  }

  /** Makes a connection the only one that writes to this part. */
  void bindWriter(PostgresLedgerConnection db) {
    String table = "'leases'::regclass::oid";
    writer = db;
    // One statement, so that a holder that has slept through its turn cannot end its successor.
    db.count(
        "SELECT count(pg_terminate_backend(pid)) FROM pg_locks WHERE locktype = 'advisory' AND"
            + " granted AND classid = "
            + table
            + " AND objid::bigint = ? AND objsubid = 2 AND database = (SELECT oid FROM pg_database"
            + " WHERE datname = current_database()) AND EXISTS (SELECT FROM leases"
            + MINE
            + ")",
        part + 1,
        part,
        holder);
    db.query(
        "SELECT pg_advisory_lock(" + table + "::integer, ?) FROM leases" + MINE,
        row -> true,
        part + 1,
        part,
        holder);
    if (db.count("SELECT count(*) FROM leases" + MINE, part, holder) == 0) {
      lose(superseded());
      throw superseded();
    }
  }

  /** From now on, the loss of this lease does not end the connection that it was entrusted to. */
  void unbindWriter() {
    writer = null;
  }

  @Override
  public void close() {
    lose(superseded());
    try {
      autoCommit.update("UPDATE leases SET holder = NULL" + MINE, part, holder);
    } catch (Problem unreachable) {
      // It runs out by itself.
    }
  }
}
