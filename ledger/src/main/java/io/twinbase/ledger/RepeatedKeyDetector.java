package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.util.HashSet;
import java.util.Set;

/** Tells from a sample of a backlog's keys whether the same records keep coming. */
final class RepeatedKeyDetector {
  private static final int ONE_IN = 32;
  private static final int MOST_SAMPLES = 100_000;

  private final Set<Integer> sampled = new HashSet<>();
  private int repeats;

  void add(Key key) {
    // Neighbouring integers have neighbouring hashes.
    int hash = key.hashCode() * 0x9e3779b1;
    if (hash >= 0
        && hash < Integer.MAX_VALUE / ONE_IN * 2
        && sampled.size() < MOST_SAMPLES
        && !sampled.add(hash)) {
      repeats++;
    }
  }

  /** Past what the sample can tell, they may be. */
  boolean areCommon() {
    return 4 * repeats > sampled.size() || sampled.size() >= MOST_SAMPLES;
  }
}
