package io.twinbase.postgres;

import io.twinbase.core.Problem;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyDual;
import org.postgresql.replication.LogSequenceNumber;

/**
 * Implements the streaming replication protocol. The driver's own stream hides the server's
 * keep-alives, which are the only sign that an idle connection is alive.
 */
final class WalStream implements AutoCloseable {
  private static final int DATA_HEADER = 25;
  private static final int STATUS_SIZE = 34;
  // The SQLSTATE classes for data exceptions and exceeded limits.
  private static final Pattern UNDECODABLE = Pattern.compile("(22|54)...");
  private static final String INTERNAL_ERRORS = "XX";
  // The feed must send a status update every eighth of its timeout. The shortest timeout is one
  // second, so a wait must stay under 125 ms.
  private static final Duration LONGEST_WAIT = Duration.ofMillis(100);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(2);

  private final String store;
  private final PostgresConnectionFactory connectionFactory;
  private final Connection connection;
  private final CopyDual copy;
  private volatile @Nullable AwaitableSocket socket;
  private long receivedAt = System.nanoTime();
  private long reportedAt = receivedAt;
  private long confirmed;
  private boolean failed;
  private boolean hasEnded;

  /** What the server sends. */
  sealed interface Message {}

  /** A pgoutput message. For a change, {@code lsn} is its position in the WAL. */
  record Data(long lsn, ByteBuffer pgoutput) implements Message {}

  /** All that was committed before this position has been sent. */
  record KeepAlive(long lsn) implements Message {}

  /** The server has ended the stream at a change that it can never send. */
  record Undecodable(String sqlState) implements Message {}

  WalStream(
      String store,
      PostgresConnectionFactory connectionFactory,
      ReplicationSlot slot,
      PostgresPublication publication,
      OwnTransactionWalMarker origin,
      long lsn) {
    this.store = store;
    this.connectionFactory = connectionFactory;
    confirmed = lsn;
    connection = connectionFactory.connectForChanges(created -> socket = created);
    try {
      copy =
          connection
              .unwrap(PGConnection.class)
              .getCopyAPI()
              .copyDual(
                  "START_REPLICATION SLOT "
                      + slot.name()
                      + " LOGICAL "
                      + LogSequenceNumber.valueOf(lsn).asString()
                      + " (proto_version '1', publication_names '"
                      + PostgresTableName.quote(publication.name())
                      + "'"
                      + origin.streamOption()
                      + ")");
    } catch (SQLException e) {
      close();
      throw connectionFactory.dialect().problem(e);
    }
  }

  /** The next message, if one begins to arrive within a millisecond. */
  synchronized Optional<Message> poll() {
    byte[] bytes;
    try {
      bytes = copy.readFromCopy(false);
    } catch (SQLException e) {
      String state = String.valueOf(e.getSQLState());
      if (UNDECODABLE.matcher(state).matches()) {
        failed = true;
        return Optional.of(new Undecodable(state));
      } else if (state.startsWith(INTERNAL_ERRORS)) {
        // The cause may be a value over 1 GB, or may be temporary. The engine skips the change only
        // if the feed crashes here again. The server's message is left out, because it may quote a
        // row.
        failed = true;
        throw new IllegalStateException(
            "PostgreSQL failed to decode its WAL, with SQLSTATE " + state);
      }
      throw connectionFactory.dialect().problem(e);
    }
    if (bytes == null) {
      if (hasEnded) {
        throw Problem.unreachable(
            "Store " + store + " cannot be reached: its replication connection has ended.",
            "Check that the server is running, and that the network to it works.",
            null);
      } else if (!copy.isActive()
          || System.nanoTime() - receivedAt > connectionFactory.silenceTimeout().toNanos()) {
        throw Problem.unreachable(
            "The replication connection to store " + store + " has closed or stopped responding.",
            "Check that the server is running, and that the network to it works.",
            null);
      }
      return Optional.empty();
    }
    receivedAt = System.nanoTime();
    ByteBuffer message = ByteBuffer.wrap(bytes);
    return Optional.of(
        message.get() == 'k'
            ? new KeepAlive(message.getLong())
            : new Data(message.getLong(), message.position(DATA_HEADER)));
  }

  /**
   * Waits a short while for the server to send more, after {@link #poll} has found nothing. A
   * socket from the user's own factory cannot be awaited.
   */
  void awaitInput() {
    AwaitableSocket awaitable = socket;
    if (awaitable == null) {
      LockSupport.parkNanos(POLL_INTERVAL.toNanos());
    } else {
      hasEnded = !awaitable.awaitInput(LONGEST_WAIT);
    }
  }

  /** Lets the server discard the WAL before a position. */
  synchronized void confirm(long lsn) {
    confirmed = Math.max(confirmed, lsn);
    report();
  }

  /**
   * Sends a status update if one is due, because each end drops a connection that stays silent for
   * too long.
   */
  synchronized void reportIfDue() {
    if (System.nanoTime() - reportedAt > connectionFactory.silenceTimeout().toNanos() / 8) {
      report();
    }
  }

  /**
   * Sends a status update with the received, flushed and applied position, and asks for a
   * keep-alive in reply.
   */
  synchronized void report() {
    if (failed) {
      return;
    }
    byte[] status =
        ByteBuffer.allocate(STATUS_SIZE)
            .put((byte) 'r')
            .putLong(confirmed)
            .putLong(confirmed)
            .putLong(confirmed)
            .putLong(ChronoUnit.MICROS.between(PgOutputDecoder.EPOCH, Instant.now()))
            .put((byte) 1)
            .array();
    try {
      copy.writeToCopy(status, 0, status.length);
      copy.flushCopy();
    } catch (SQLException e) {
      throw connectionFactory.dialect().problem(e);
    }
    reportedAt = System.nanoTime();
  }

  @Override
  public void close() {
    try {
      connection.close();
    } catch (SQLException alreadyBroken) {
      // Nothing is left to release.
    }
  }
}
