package io.twinbase.gateway.fault;

import java.util.concurrent.atomic.AtomicLong;

/**
 * One holder's part of the memory that all statements may fill with rows. The sync needs the rest
 * of the heap.
 */
public final class RowMemoryReservation implements AutoCloseable {
  private static final long MOST_BYTES = Runtime.getRuntime().maxMemory() / 4;
  private static final AtomicLong ALL = new AtomicLong();

  private long held;

  /** Throws a {@link SqlStatementException} if that is too much. */
  public void reserve(long bytes) {
    held += bytes;
    if (ALL.addAndGet(bytes) > MOST_BYTES && bytes > 0) {
      throw SqlStatementException.refusal(
          "to keep more than "
              + (MOST_BYTES >> 20)
              + " MB of rows, a quarter of its heap, for sorts, groups, joins and unread results",
          "Narrow the query, read a result before the next statement, or give Twinbase more with"
              + " JAVA_OPTS=-Xmx.");
    }
  }

  @Override
  public void close() {
    ALL.addAndGet(-held);
    held = 0;
  }
}
