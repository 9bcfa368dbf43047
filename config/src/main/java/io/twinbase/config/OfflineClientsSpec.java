package io.twinbase.config;

import java.time.Duration;
import java.util.List;

/**
 * What offline clients may sync.
 *
 * @param retention how long a client may stay offline and still be told which records were removed
 */
public record OfflineClientsSpec(String store, Duration retention, List<OfferedTable> tables) {
  /**
   * One table or collection.
   *
   * @param where which rows a client sees
   * @param write which of those rows it may insert, update and delete
   * @param counters the columns that any client that sees a row may add to
   */
  public record OfferedTable(
      LocatedConfigText name,
      LocatedConfigText where,
      LocatedConfigText write,
      List<LocatedConfigText> counters,
      List<LocatedConfigText> exclude) {}
}
