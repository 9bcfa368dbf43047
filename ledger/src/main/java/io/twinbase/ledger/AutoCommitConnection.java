package io.twinbase.ledger;

import io.twinbase.core.Problem;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The connection for single statements beside the ledger's own transaction. It is closed whenever
 * it has lain idle, so nobody has to close it.
 */
final class AutoCommitConnection {
  private static final Duration LONGEST_REPLY = Duration.ofSeconds(5);
  private static final Executor LATER =
      CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS, Runnable::run);

  private final Supplier<PostgresLedgerConnection> opener;
  private final ReentrantLock turn = new ReentrantLock();
  private @Nullable PostgresLedgerConnection db;
  private boolean used;

  AutoCommitConnection(Supplier<PostgresLedgerConnection> opener) {
    this.opener = opener;
  }

  <T> T withConnection(Function<LedgerConnection, T> work) {
    turn.lock();
    try {
      if (db == null) {
        PostgresLedgerConnection opened = opener.get();
        db = opened;
        opened.timeout(LONGEST_REPLY);
        LATER.execute(() -> closeIfIdle(opened));
      }
      used = true;
      return work.apply(db);
    } catch (Problem fault) {
      Optional.ofNullable(db).ifPresent(PostgresLedgerConnection::abort);
      db = null;
      throw fault;
    } finally {
      turn.unlock();
    }
  }

  int update(String sql, @Nullable Object... parameters) {
    return withConnection(open -> open.update(sql, parameters));
  }

  long count(String sql, @Nullable Object... parameters) {
    return withConnection(open -> open.count(sql, parameters));
  }

  /** It runs on a thread that the whole JVM shares, and so must not wait. */
  private void closeIfIdle(PostgresLedgerConnection opened) {
    if (turn.tryLock()) {
      try {
        if (!opened.equals(db)) {
          return;
        } else if (!used) {
          db = null;
          opened.close();
          return;
        }
        used = false;
      } finally {
        turn.unlock();
      }
    }
    LATER.execute(() -> closeIfIdle(opened));
  }
}
