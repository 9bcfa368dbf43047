package io.twinbase.testkit.memory;

import java.time.Instant;
import java.util.concurrent.locks.LockSupport;

/** Decides what goes wrong in a {@link MemoryServer}. The defaults let nothing. */
public interface MemoryServerFaultInjector {
  MemoryServerFaultInjector NONE = new MemoryServerFaultInjector() {};

  /** What becomes of a commit. */
  enum CommitOutcome {
    LANDS,
    BUSY,
    /** It lands, and the connection breaks before the reply. */
    REPLY_LOST,
    /** The connection breaks, and the commit may arrive at any later time. */
    LATE
  }

  default Instant now() {
    return Instant.now();
  }

  /** Comes before each call to a store. Applications may write here, and it may throw. */
  default void beforeCall() {}

  /** Comes when a store reads records, which may take time. */
  default void reading() {}

  default CommitOutcome commitOutcome() {
    return CommitOutcome.LANDS;
  }

  /** How many of a batch's writes a store without transactions tries before it is cut off. */
  default int writesBeforeInterruption(int writes) {
    return writes;
  }

  /** A feed has nothing to pass on. */
  default void idle() {
    LockSupport.parkNanos(1_000_000);
  }
}
