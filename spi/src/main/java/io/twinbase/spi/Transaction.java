package io.twinbase.spi;

import io.twinbase.core.Problem;

/** Writes that land together with their receipt. Closing it without a commit rolls it back. */
public interface Transaction extends AutoCloseable {
  /**
   * Commits, unless the receipt is no longer as this writer left it.
   *
   * @throws StoreRefusedException if nothing has landed
   * @throws Problem if the outcome is unknown
   */
  BatchReceipt commit(long batch, byte[] body);

  @Override
  void close();
}
