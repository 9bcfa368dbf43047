package io.twinbase.core;

import java.time.Instant;
import java.util.Optional;

/** A schedule: the times at which a task is to run. */
public interface RunSchedule {
  /** Returns the first scheduled time after the given moment, if there is one. */
  Optional<Instant> after(Instant moment);
}
