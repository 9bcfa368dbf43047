package io.twinbase.engine.request;

import io.twinbase.core.Problem;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a person asks of the engine. Where a mapping's name may be null, that stands for all that it
 * applies to.
 */
public sealed interface Request {
  /** When a running sync takes a request up, and when it answers. */
  enum Pace {
    /** Both at once, in the middle of any other. */
    URGENT,
    /** At once, and when the changes so far have crossed. It does not wait for a copy. */
    BRIEF,
    /** At once, and when the sides are in step. */
    PROMPT,
    /** After all work that is under way, and when the sides are in step. */
    PATIENT,
    /** At once, by the gateway on a thread of its own, and when that is through. */
    ASIDE
  }

  Pace pace();

  default boolean isUrgent() {
    return pace() == Pace.URGENT;
  }

  /** Completes "asked to ...". It is logged, so it holds nothing of a record. */
  String describe();

  private static String scope(@Nullable String mapping) {
    return mapping == null ? "all mappings" : "mapping " + mapping;
  }

  /**
   * Has one store's records win the open conflicts, up to the one numbered {@code through}. For
   * {@link #ALL}, it first brings the sides into step.
   */
  record Prefer(@Nullable String mapping, String store, long through) implements Request {
    public static final long ALL = Long.MAX_VALUE;

    @Override
    public Pace pace() {
      return through == ALL ? Pace.PATIENT : Pace.BRIEF;
    }

    @Override
    public String describe() {
      return "settle the open conflicts of " + scope(mapping) + " for " + store;
    }
  }

  /** Tries one parked record again, or all. */
  record Retry(@Nullable String parked) implements Request {
    @Override
    public Pace pace() {
      return Pace.BRIEF;
    }

    @Override
    public String describe() {
      return parked == null ? "retry all parked records" : "retry parked record " + parked;
    }
  }

  /** Gives up the change for which a record is parked. */
  record Discard(String parked) implements Request {
    @Override
    public Pace pace() {
      return Pace.BRIEF;
    }

    @Override
    public String describe() {
      return "discard parked record " + parked;
    }
  }

  /** Restores some items of the trash, or none of them. */
  record Restore(List<Long> items) implements Request {
    @Override
    public Pace pace() {
      return Pace.BRIEF;
    }

    @Override
    public String describe() {
      return "restore the items " + items + " of the trash";
    }
  }

  /** Restores all that Twinbase has deleted of a mapping at or after a time, as far as it can. */
  record RestoreSince(String mapping, Instant since) implements Request {
    @Override
    public Pace pace() {
      return Pace.BRIEF;
    }

    @Override
    public String describe() {
      return "restore what " + scope(mapping) + " has lost since " + since;
    }
  }

  /**
   * Erases deleted records for good: all, those of a mapping, or one by its id or its row's key.
   */
  record Purge(@Nullable String mapping, @Nullable String key) implements Request {
    @Override
    public Pace pace() {
      return Pace.BRIEF;
    }

    @Override
    public String describe() {
      return "purge "
          + (key == null ? "the deleted records" : "a deleted record")
          + " of "
          + scope(mapping);
    }
  }

  /** Brings the sides into step. */
  record Sync() implements Request {
    @Override
    public Pace pace() {
      return Pace.PATIENT;
    }

    @Override
    public String describe() {
      return "sync";
    }
  }

  /** Only waits until all that has been committed has crossed. */
  record CatchUp() implements Request {
    @Override
    public Pace pace() {
      return Pace.PATIENT;
    }

    @Override
    public String describe() {
      return "catch up";
    }
  }

  /** Like {@link CatchUp}, but a running sync does not wait for a copy or a rescan. */
  record Flush() implements Request {
    @Override
    public Pace pace() {
      return Pace.BRIEF;
    }

    @Override
    public String describe() {
      return "replicate the pending changes";
    }
  }

  /** Puts one store's version of a conflict in place. */
  record Resolve(long conflict, String store) implements Request {
    @Override
    public Pace pace() {
      return Pace.BRIEF;
    }

    @Override
    public String describe() {
      return "resolve conflict " + conflict + " for " + store;
    }
  }

  /**
   * Puts a value in place of both versions of a conflict. It is JSON, as a document would have it.
   */
  record ResolveWith(long conflict, String value) implements Request {
    @Override
    public Pace pace() {
      return Pace.BRIEF;
    }

    @Override
    public String describe() {
      return "resolve conflict " + conflict + " with a given value";
    }
  }

  /** Ends a conflict between two records under one key by giving the SQL row a new key. */
  record KeepBoth(long conflict) implements Request {
    @Override
    public Pace pace() {
      return Pace.BRIEF;
    }

    @Override
    public String describe() {
      return "resolve conflict " + conflict + " by keeping both records";
    }
  }

  /**
   * Makes a choice only if its conflict is still at a revision, so that it overrules no edit which
   * its maker has not seen.
   */
  record Provided(long conflict, long revision, Request choice) implements Request {
    @Override
    public Pace pace() {
      return Pace.BRIEF;
    }

    @Override
    public String describe() {
      return choice.describe();
    }
  }

  record Pause(@Nullable String mapping) implements Request {
    @Override
    public Pace pace() {
      return Pace.URGENT;
    }

    @Override
    public String describe() {
      return "pause " + scope(mapping);
    }
  }

  record Resume(@Nullable String mapping, Choice choice) implements Request {
    @Override
    public Pace pace() {
      return Pace.PROMPT;
    }

    @Override
    public String describe() {
      return "resume "
          + scope(mapping)
          + switch (choice) {
            case NONE -> "";
            case ACCEPT_DELETES -> ", and pass the deletes on";
            case RESTORE -> ", and restore what is missing";
          };
    }
  }

  /** What becomes of the records that a paused mapping has lost. */
  enum Choice {
    NONE,
    ACCEPT_DELETES,
    RESTORE
  }

  /** Starts a mapping afresh, and lets one store win where records differ. */
  record Restart(@Nullable String mapping, String prefer) implements Request {
    @Override
    public Pace pace() {
      return Pace.PROMPT;
    }

    @Override
    public String describe() {
      return "start " + scope(mapping) + " afresh, preferring " + prefer;
    }
  }

  /**
   * Reads both sides of some mappings again, and passes on or puts back whatever no feed has
   * announced.
   */
  record Repair(List<String> mappings) implements Request {
    @Override
    public Pace pace() {
      return Pace.PROMPT;
    }

    @Override
    public String describe() {
      return "repair " + String.join(", ", mappings);
    }
  }

  /** Copies a mapping that has been waiting for this. */
  record Migrate(String mapping, Mode mode) implements Request {
    @Override
    public Pace pace() {
      return Pace.ASIDE;
    }

    @Override
    public String describe() {
      return "migrate " + mapping + " in mode " + mode;
    }
  }

  /** For how much of a table's copy its writes wait. */
  enum Mode {
    DIRECT,
    BLOCKING_DUMP,
    BLOCKING_TRANSFORMATION;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  /** Has the gateway serve some mappings' tables from their documents, or from SQL again. */
  record Switch(List<String> mappings, boolean back) implements Request {
    @Override
    public Pace pace() {
      return Pace.ASIDE;
    }

    @Override
    public String describe() {
      return "switch " + String.join(", ", mappings) + (back ? " back" : "");
    }
  }

  /** Ends the process that is running the sync. */
  record Stop() implements Request {
    @Override
    public Pace pace() {
      return Pace.URGENT;
    }

    @Override
    public String describe() {
      return "stop, and uninstall";
    }
  }

  /**
   * The request makes no sense, or cannot be met now. Nothing has been changed, and the session can
   * go on.
   */
  final class Declined extends RuntimeException {
    private final Problem problem;

    public Declined(String reason, String fix) {
      this(Problem.setup(reason, fix));
    }

    public Declined(Problem problem) {
      super(problem.reason(), null, false, false);
      this.problem = problem;
    }

    public Problem problem() {
      return problem;
    }
  }
}
