package io.twinbase.spi;

import io.twinbase.core.Problem;

/**
 * A batch of writes that commit together with their receipt. Closing a transaction without a commit
 * rolls it back.
 */
public interface Transaction extends AutoCloseable {
  /**
   * Commits, unless the receipt has changed since this writer last wrote it.
   *
   * @throws StoreRefusedException if nothing has committed
   * @throws Problem if the outcome is unknown
   */
  BatchReceipt commit(long batch, byte[] body);

  @Override
  void close();
}
