package io.twinbase.kernel.store;

import io.twinbase.spi.ChangeFeed;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Remembers the failures of a process's change feeds from one session to the next. */
public final class FeedFailureHistory {
  private static final int INITIAL_TIMEOUT_FACTOR = 3;

  private final Map<String, String> crashedAt = new ConcurrentHashMap<>();
  private final Map<String, Integer> reopenings = new ConcurrentHashMap<>();

  /** Notes a crash, and says whether the feed's last crash was at the same position. */
  public boolean crashedAgain(String store, String position) {
    boolean again = position.equals(crashedAt.put(store, position));
    if (again) {
      crashedAt.remove(store);
    }
    return again;
  }

  /** How long a feed may stay broken or silent before it is opened again. */
  public Duration reopenTimeout(String store, ChangeFeed feed) {
    return feed.stallsAfter()
        .multipliedBy((long) INITIAL_TIMEOUT_FACTOR << reopenings.getOrDefault(store, 0));
  }

  /**
   * Doubles the time that the feed is allowed. A server that needs minutes to decode one
   * transaction starts over on each connection, so a fixed limit would never let it finish.
   */
  public void reopened(String store) {
    reopenings.merge(store, 1, Integer::sum);
  }

  public void recovered(String store) {
    reopenings.remove(store);
  }
}
