package io.twinbase.spi;

import io.twinbase.core.schema.Dataset;
import java.util.List;
import java.util.Optional;

/**
 * A store that can keep one snapshot open across reads of several tables or collections. Its source
 * transactions can therefore be applied whole on the other side.
 */
public interface SnapshotCapableStore {
  /** One moment of a store. Closing it returns the store to reading its newest data. */
  interface HeldSnapshot extends AutoCloseable {
    @Override
    void close();
  }

  /**
   * Returns why this store's settings or its change feed rule snapshots out, in words that complete
   * "because". This method does not query the store.
   */
  @UsesNoConnection
  Optional<String> whyNoSnapshots();

  /**
   * Makes every read of these datasets' records see the same moment, until the result is closed.
   * That moment is no earlier than any change that the feed has reported, or than anything that
   * this store has read or written. Nothing may be written meanwhile, and after a refused read the
   * snapshot can only be closed.
   *
   * @throws StoreRefusedException if a table is locked
   */
  HeldSnapshot holdSnapshot(List<Dataset> datasets);
}
