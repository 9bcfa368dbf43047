package io.twinbase.spi;

import io.twinbase.core.schema.Dataset;
import java.time.Duration;
import java.util.List;

/**
 * A central store that many syncs replicate from, each with its own ledger. A record that this
 * store lacks is meant to be deleted, and its collections already exist. If its receipt is newer
 * than a ledger, the store's data wins.
 */
public interface CentralSyncServerStore extends DocumentStore {
  /** Audits are rare, because each pass downloads all of a client's records. */
  @Override
  @UsesNoConnection
  default StoreCapabilities policy() {
    return new StoreCapabilities(true, false, true, false, false, Duration.ofDays(1));
  }

  /**
   * Whether a dataset's keys are numbers that only the store may choose. A new row has a negative
   * key until the store assigns one.
   */
  boolean generatesKeys(Dataset dataset);

  /** Reserves keys that no other client will be given. */
  List<Long> reserveKeys(Dataset dataset, int count);
}
