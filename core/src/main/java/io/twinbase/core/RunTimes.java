package io.twinbase.core;

import java.time.Instant;
import java.util.Optional;

/** The times at which something is to be done. */
public interface RunTimes {
  /** The next of them, if there is one. */
  Optional<Instant> after(Instant moment);
}
