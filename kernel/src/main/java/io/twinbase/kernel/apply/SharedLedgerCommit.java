package io.twinbase.kernel.apply;

import static java.util.Objects.requireNonNull;

import io.twinbase.kernel.runtime.Scheduler;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/**
 * The commit of the ledger that has to precede a batch's commit in its store. While another thread
 * writes the batch, both threads ask for it: the engine's thread before it does anything else, and
 * the writing thread before the store commits. Whichever is first commits, and the other waits.
 */
final class SharedLedgerCommit {
  private final FutureTask<Boolean> commit;

  SharedLedgerCommit(Runnable commit) {
    this.commit = new FutureTask<>(commit, true);
  }

  /**
   * Returns once the ledger has committed. If the commit fails, every caller gets that failure. It
   * is not repeated, because it may have rolled back a part of what it was to save.
   */
  void await() {
    commit.run();
    try {
      commit.get();
    } catch (ExecutionException failure) {
      throw Scheduler.Task.unchecked(requireNonNull(failure.getCause()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("The wait for the ledger's commit was interrupted", e);
    }
  }
}
