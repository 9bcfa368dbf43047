package io.twinbase.spi.nontransactional;

import static io.twinbase.spi.nontransactional.SingleRecordStore.RECORDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.Problem;
import io.twinbase.core.StoreOptions;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import io.twinbase.spi.nontransactional.SingleRecordStore.Intent;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class NonTransactionalWriterTest {
  private static final byte[] BODY = {0, -1, 7};
  private static final Runnable NO_HOOK = NonTransactionalWriterTest::doNothing;
  private static final int EDITED = 1;

  private static final class Crash extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  /** A hook that runs an action once, at the given call after it is armed. */
  private static final class AtStep implements Runnable {
    private final Runnable action;
    private int remaining = -1;
    boolean reached;

    AtStep(Runnable action) {
      this.action = action;
    }

    static AtStep crash() {
      return new AtStep(
          () -> {
            throw new Crash();
          });
    }

    void arm(int step) {
      remaining = step;
    }

    @Override
    public void run() {
      if (remaining-- == 0) {
        reached = true;
        action.run();
      }
    }
  }

  private static NonTransactionalWriter<Intent> writer(SingleRecordStore store, Runnable hook) {
    return new NonTransactionalWriter<>(settings(StoreOptions.DEFAULT), store.storage(hook));
  }

  private static StoreSettings settings(StoreOptions options) {
    return new StoreSettings(
        "docs", StoreUrl.parse("folder:docs").orElseThrow(), Path.of(""), "w", options);
  }

  /** A writer that has committed batch 1. Its next batch will miss one record. */
  private static NonTransactionalWriter<Intent> runningWriter(
      SingleRecordStore store, Runnable hook) {
    NonTransactionalWriter<Intent> writer = writer(store, hook);
    writer.fence();
    writer.commit(1, new byte[0], store.batch(List.of(), hook));
    store.editedSinceRead.add(EDITED);
    return writer;
  }

  private static void doNothing() {}

  private static void untilCrash(Runnable work) {
    try {
      work.run();
    } catch (Crash expected) {
      // The writer is dead, and the test goes on with a new one.
    }
  }

  /** The records that the engine would write again, given this receipt. */
  private static List<Integer> unwritten(BatchReceipt receipt) {
    return receipt.batch() == 2 ? receipt.missed().stream().sorted().toList() : RECORDS;
  }

  private static void assertExactlyOnce(
      SingleRecordStore store, BatchReceipt receipt, String scenario) {
    store.deliverLateWrites();
    NonTransactionalWriter<Intent> next = writer(store, NO_HOOK);
    assertThat(next.fence()).as(scenario).isEqualTo(receipt);
    assertThat(receipt.body().value())
        .as(scenario)
        .isEqualTo(receipt.batch() == 2 ? BODY : new byte[0]);
    store.editedSinceRead.clear();
    assertThat(next.commit(3, BODY, store.batch(unwritten(receipt), NO_HOOK)).missed())
        .as(scenario)
        .isEmpty();
    store.deliverLateWrites();
    assertThat(store.counts()).as(scenario).containsExactly(1, 1, 1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachWriteCountsOnceAfterACrashAtAnyStepOfACommitAndOfItsRecovery(boolean lastingProofs) {
    Set<List<Integer>> outcomes = new HashSet<>();
    boolean commitCrashed = true;
    for (int commitStep = 0; commitCrashed; commitStep++) {
      boolean fenceCrashed = true;
      for (int fenceStep = 0; fenceCrashed; fenceStep++) {
        SingleRecordStore store = new SingleRecordStore(lastingProofs);
        AtStep inCommit = AtStep.crash();
        NonTransactionalWriter<Intent> first = runningWriter(store, inCommit);
        inCommit.arm(commitStep);
        untilCrash(() -> first.commit(2, BODY, store.batch(RECORDS, inCommit)));
        AtStep inFence = AtStep.crash();
        inFence.arm(fenceStep);
        untilCrash(writer(store, inFence)::fence);

        BatchReceipt receipt = writer(store, NO_HOOK).fence();

        assertExactlyOnce(
            store, receipt, "commit step " + commitStep + ", fence step " + fenceStep);
        outcomes.add(unwritten(receipt));
        commitCrashed = inCommit.reached;
        fenceCrashed = inFence.reached;
      }
    }
    assertThat(outcomes).containsExactlyInAnyOrder(RECORDS, List.of(EDITED, 2), List.of(EDITED));
  }

  /**
   * The old writer sleeps at one step of its commit, and runs to its end at one step of the fence.
   */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachWriteCountsOnceWhenTheOldWriterWakesAtAnyStepOfAFence(boolean lastingProofs) {
    Set<Boolean> superseded = new HashSet<>();
    boolean slept = true;
    for (int commitStep = 0; slept; commitStep++) {
      boolean wokeInFence = true;
      for (int fenceStep = 0; wokeInFence; fenceStep++) {
        SingleRecordStore store = new SingleRecordStore(lastingProofs);
        CompletableFuture<Boolean> asleep = new CompletableFuture<>();
        CompletableFuture<Boolean> awake = new CompletableFuture<>();
        AtStep sleep =
            new AtStep(
                () -> {
                  asleep.complete(true);
                  awake.join();
                });
        NonTransactionalWriter<Intent> old = runningWriter(store, sleep);
        sleep.arm(commitStep);
        CompletableFuture<Optional<BatchReceipt>> commit =
            CompletableFuture.supplyAsync(
                () -> commitUnlessSuperseded(old, store.batch(RECORDS, sleep)),
                task -> new Thread(task).start());
        CompletableFuture.anyOf(asleep, commit).join();
        Runnable finishCommit =
            () -> {
              awake.complete(true);
              commit.join();
            };
        AtStep wake = new AtStep(finishCommit);
        wake.arm(fenceStep);

        BatchReceipt receipt = writer(store, wake).fence();
        finishCommit.run();

        String scenario = "commit step " + commitStep + ", fence step " + fenceStep;
        commit.join().ifPresent(reported -> assertThat(reported).as(scenario).isEqualTo(receipt));
        assertExactlyOnce(store, receipt, scenario);
        superseded.add(commit.join().isEmpty());
        slept = asleep.isDone();
        wokeInFence = wake.reached;
      }
    }
    assertThat(superseded).containsExactlyInAnyOrder(true, false);
  }

  private static Optional<BatchReceipt> commitUnlessSuperseded(
      NonTransactionalWriter<Intent> writer, ConditionalWriteBatch<Intent> batch) {
    try {
      return Optional.of(writer.commit(2, BODY, batch));
    } catch (Problem problem) {
      assertThat(problem.kind()).isEqualTo(Problem.Kind.SUPERSEDED);
      return Optional.empty();
    }
  }

  @Test
  void ofTwoOverlappingFencesOnlyOneWriterCanCommit() {
    boolean overlapped = true;
    for (int step = 0; overlapped; step++) {
      SingleRecordStore store = new SingleRecordStore(false);
      NonTransactionalWriter<Intent> rival = writer(store, NO_HOOK);
      AtStep overlap = new AtStep(rival::fence);
      overlap.arm(step);
      NonTransactionalWriter<Intent> writer = writer(store, overlap);
      try {
        writer.fence();
      } catch (Problem problem) {
        assertThat(problem.kind()).isEqualTo(Problem.Kind.SUPERSEDED);
      }
      overlapped = overlap.reached;
      overlap.arm(overlapped ? -1 : 0);

      assertThat(
              List.of(
                  commitUnlessSuperseded(writer, store.batch(RECORDS, NO_HOOK)).isPresent(),
                  commitUnlessSuperseded(rival, store.batch(RECORDS, NO_HOOK)).isPresent()))
          .containsExactlyInAnyOrder(true, false);
      assertThat(store.counts()).containsExactly(1, 1, 1);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReceiptThatWasRemovedOrRestoredStopsTheWriter(boolean removed) {
    SingleRecordStore store = new SingleRecordStore(false);
    NonTransactionalWriter<Intent> writer = runningWriter(store, NO_HOOK);
    StoredReceipt<Intent> backup = store.receipt;
    writer.commit(2, BODY, store.batch(List.of(), NO_HOOK));
    assertThat(writer.isCurrentAndResolved()).isTrue();
    store.receipt = removed ? StoredReceipt.absent() : backup;

    assertThat(writer.isCurrentAndResolved()).isFalse();
    assertThatThrownBy(() -> writer.commit(3, BODY, store.batch(RECORDS, NO_HOOK)))
        .hasMessageContaining("removed, or restored from a backup");
    assertThat(store.counts()).containsExactly(0, 0, 0);
  }

  @ParameterizedTest
  @CsvSource({"false, 2", "true, 1"})
  void lastingProofsSaveOneWriteOfTheReceipt(boolean lastingProofs, int writes) {
    SingleRecordStore store = new SingleRecordStore(lastingProofs);
    NonTransactionalWriter<Intent> writer = runningWriter(store, NO_HOOK);
    store.receiptWrites = 0;

    assertThat(writer.commit(2, BODY, store.batch(RECORDS, NO_HOOK)).missed())
        .containsExactly(EDITED);
    assertThat(store.receiptWrites).isEqualTo(writes);
  }

  @Test
  void aStoreWithoutReceiptsIsWrittenAndKeepsNone() {
    SingleRecordStore store = new SingleRecordStore(false);
    store.editedSinceRead.add(EDITED);
    NonTransactionalWriter<Intent> writer =
        new NonTransactionalWriter<>(
            settings(new StoreOptions(new StoreOptions.Capture.Log(), false, false, null, null)),
            store.storage(NO_HOOK));

    assertThat(writer.fence()).isEqualTo(BatchReceipt.NONE);
    assertThat(writer.commit(1, BODY, store.batch(RECORDS, NO_HOOK)).missed())
        .containsExactly(EDITED);
    assertThat(store.counts()).containsExactly(1, 0, 1);
    assertThat(store.receipt.exists()).isFalse();
  }
}
