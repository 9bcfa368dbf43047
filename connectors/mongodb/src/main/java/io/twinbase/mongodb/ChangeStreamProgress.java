package io.twinbase.mongodb;

import java.util.function.BooleanSupplier;

/**
 * Tracks the cluster time up to which a change stream has reported every event.
 *
 * <p>A new stream's first resume token is one tick after the server's last write, and the next
 * write can get exactly that time. So that time counts as passed only after the stream has made a
 * whole request since the write became known.
 */
final class ChangeStreamProgress {
  private long passed;
  private long batches;
  private long headAtOpen;
  private boolean isFirstBatch;

  /** The time of the first token if no write had that time yet, or else zero. */
  private long startTime;

  private long batchesToConfirmStart;

  /** Notes that a stream is about to be opened, after the server's last write at this time. */
  synchronized void noteOpening(long head) {
    headAtOpen = head;
    isFirstBatch = true;
  }

  /**
   * Notes the time of the resume token after a batch. A transaction's events share one time, so
   * that time counts as passed only once the server has run out of events.
   */
  synchronized void noteBatch(long time, boolean isAtEnd) {
    if (isFirstBatch) {
      isFirstBatch = false;
      startTime = Long.compareUnsigned(time, headAtOpen) > 0 ? time : 0;
      batchesToConfirmStart = Long.MAX_VALUE;
    }
    passed = isAtEnd ? time : time - 1;
    batches++;
  }

  /** Returns a condition that holds once every event up to a write's time has been reported. */
  BooleanSupplier barrierAt(long time) {
    return () -> hasPassed(time);
  }

  private synchronized boolean hasPassed(long time) {
    if (time == passed && time == startTime) {
      // The request that is under way may have ended before the write.
      batchesToConfirmStart = Math.min(batchesToConfirmStart, batches + 2);
      return batches >= batchesToConfirmStart;
    }
    return Long.compareUnsigned(passed, time) >= 0;
  }
}
