package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.util.HashSet;
import java.util.Set;

/** Detects from a sample of a backlog's keys whether the same records keep changing. */
final class HotKeyDetector {
  private static final int SAMPLE_ONE_IN = 32;
  private static final int MAX_SAMPLES = 100_000;

  private final Set<Integer> sampled = new HashSet<>();
  private int repeats;

  void add(Key key) {
    // Neighbouring integers have neighbouring hashes.
    int hash = key.hashCode() * 0x9e3779b1;
    if (hash >= 0
        && hash < Integer.MAX_VALUE / SAMPLE_ONE_IN * 2
        && sampled.size() < MAX_SAMPLES
        && !sampled.add(hash)) {
      repeats++;
    }
  }

  /** Whether repeated keys are common. Once the sample is full, they are assumed to be. */
  boolean areCommon() {
    return 4 * repeats > sampled.size() || sampled.size() >= MAX_SAMPLES;
  }
}
