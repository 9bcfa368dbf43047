package io.twinbase.spi;

import io.twinbase.core.schema.Dataset;
import java.util.List;

/**
 * A store that many syncs follow, each with a ledger of its own. Whatever it lacks is meant to be
 * gone, it has its collections already, and a ledger that its receipt has overtaken gives way to
 * it.
 */
public interface AuthoritativeStore {
  /**
   * Whether a dataset's keys are numbers that only the store may choose. Until it has one, a new
   * row has a negative key.
   */
  boolean generatesKeys(Dataset dataset);

  /** Keys that nobody else will be given. */
  List<Long> reserveKeys(Dataset dataset, int count);
}
