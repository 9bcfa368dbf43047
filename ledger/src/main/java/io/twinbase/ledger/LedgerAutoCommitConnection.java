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
 * Runs single statements outside the ledger's own transaction. The connection closes itself when it
 * is idle, so callers do not have to close it.
 */
final class LedgerAutoCommitConnection {
  private static final Duration REPLY_TIMEOUT = Duration.ofSeconds(5);
  private static final Executor DELAYED_EXECUTOR =
      CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS, Runnable::run);

  private final Supplier<PostgresLedgerConnection> opener;
  private final ReentrantLock lock = new ReentrantLock();
  private @Nullable PostgresLedgerConnection db;
  private boolean used;

  LedgerAutoCommitConnection(Supplier<PostgresLedgerConnection> opener) {
    this.opener = opener;
  }

  <T> T withConnection(Function<LedgerConnection, T> work) {
    lock.lock();
    try {
      if (db == null) {
        PostgresLedgerConnection opened = opener.get();
        db = opened;
        opened.timeout(REPLY_TIMEOUT);
        DELAYED_EXECUTOR.execute(() -> closeIfIdle(opened));
      }
      used = true;
      return work.apply(db);
    } catch (Problem fault) {
      Optional.ofNullable(db).ifPresent(PostgresLedgerConnection::abort);
      db = null;
      throw fault;
    } finally {
      lock.unlock();
    }
  }

  int update(String sql, @Nullable Object... parameters) {
    return withConnection(open -> open.update(sql, parameters));
  }

  long count(String sql, @Nullable Object... parameters) {
    return withConnection(open -> open.count(sql, parameters));
  }

  /** Runs on a thread that the whole JVM shares, and so must not block. */
  private void closeIfIdle(PostgresLedgerConnection opened) {
    if (lock.tryLock()) {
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
        lock.unlock();
      }
    }
    DELAYED_EXECUTOR.execute(() -> closeIfIdle(opened));
  }
}
