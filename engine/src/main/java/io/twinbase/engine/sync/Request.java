package io.twinbase.engine.sync;

import io.twinbase.core.Problem;
import org.jspecify.annotations.Nullable;

/** What a person asks of the engine. Each ends with the sides brought into step. */
public sealed interface Request {
  /** Brings the sides into step. With a store, its records win every open conflict. */
  record Sync(@Nullable String prefer) implements Request {}

  /** Puts one store's version of a conflict in place. */
  record Resolve(long conflict, String store) implements Request {}

  /** Resumes a paused mapping, and passes on its lost records as deletes or copies them back. */
  record Resume(String mapping, boolean restore) implements Request {}

  /** Starts a mapping afresh, and lets one store win where records differ. */
  record Restart(String mapping, String prefer) implements Request {}

  /** The request makes no sense. Nothing has been changed, and the session can go on. */
  final class Declined extends RuntimeException {
    private final Problem problem;

    Declined(String reason, String fix) {
      super(reason, null, false, false);
      problem = Problem.setup(reason, fix);
    }

    public Problem problem() {
      return problem;
    }
  }
}
