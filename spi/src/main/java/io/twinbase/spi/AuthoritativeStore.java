package io.twinbase.spi;

import io.twinbase.core.schema.Dataset;
import java.time.Duration;
import java.util.List;

/**
 * A store that many syncs follow, each with a ledger of its own. Whatever it lacks is meant to be
 * gone, it has its collections already, and a ledger that its receipt has overtaken gives way to
 * it.
 */
public interface AuthoritativeStore extends DocumentStore {
  /** Audits are rare, because each pass downloads all of a client's records. */
  @Override
  default StorePolicy policy() {
    return new StorePolicy(true, false, true, false, false, Duration.ofDays(1));
  }

  /**
   * Whether a dataset's keys are numbers that only the store may choose. Until it has one, a new
   * row has a negative key.
   */
  boolean generatesKeys(Dataset dataset);

  /** Keys that nobody else will be given. */
  List<Long> reserveKeys(Dataset dataset, int count);
}
