package io.twinbase.kernel.apply;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

final class SharedLedgerCommitTest {
  private final AtomicInteger commits = new AtomicInteger();

  @Test
  void theLedgerCommitsOnceForBothThreads() {
    SharedLedgerCommit commit = new SharedLedgerCommit(commits::incrementAndGet);

    CompletableFuture<Void> writer = CompletableFuture.runAsync(commit::await);
    commit.await();
    writer.join();

    assertThat(commits).hasValue(1);
  }

  @Test
  void aWriterThatWaitsForACommitWhichFailsGetsThatFailure() {
    RuntimeException full = new IllegalStateException("the disk is full");
    CompletableFuture<Void> begun = new CompletableFuture<>();
    SharedLedgerCommit commit =
        new SharedLedgerCommit(
            () -> {
              commits.incrementAndGet();
              begun.complete(null);
              throw full;
            });
    CompletableFuture<Void> writer = begun.thenRunAsync(commit::await);

    assertThatThrownBy(commit::await).isSameAs(full);
    assertThatThrownBy(writer::join).cause().isSameAs(full);
    assertThat(commits).hasValue(1);
  }
}
