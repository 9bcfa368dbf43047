package io.twinbase.ledger;

import java.time.Instant;
import java.util.Optional;

/** Compares the times since which things have waited, where nothing may be waiting. */
public final class WaitTimes {
  /** Later than anything that is waited for. */
  public static final Instant NEVER = Instant.parse("9999-01-01T00:00:00Z");

  private WaitTimes() {}

  public static Optional<Instant> earlier(Optional<Instant> a, Optional<Instant> b) {
    return a.isEmpty() || (b.isPresent() && b.get().isBefore(a.get())) ? b : a;
  }
}
