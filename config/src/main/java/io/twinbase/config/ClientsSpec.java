package io.twinbase.config;

import java.time.Duration;
import java.util.List;

/**
 * What offline clients may sync.
 *
 * @param retention how long a client may stay away, and still be told what has gone
 */
public record ClientsSpec(String store, Duration retention, List<Offered> tables) {
  /**
   * One table or collection.
   *
   * @param where which rows a client sees
   * @param write which of those it may make, change and delete
   * @param counters the columns to which whoever sees a row may add
   */
  public record Offered(
      ConfigToken name,
      ConfigToken where,
      ConfigToken write,
      List<ConfigToken> counters,
      List<ConfigToken> exclude) {}
}
