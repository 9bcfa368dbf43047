package io.twinbase.core;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An error that the user can fix, with its cause and the fix. Neither text may contain a secret.
 */
public final class Problem extends RuntimeException {
  /** Where the fault lies, which decides the exit status and whether waiting can help. */
  public enum Kind {
    /** A wrong command, configuration, server setting or privilege. */
    SETUP,
    /** A store cannot be reached, or failed while in use. */
    UNREACHABLE,
    /** Another process has taken over the work of this process. */
    SUPERSEDED,
    /** The ledger is damaged, or its disk is full. */
    LEDGER
  }

  /**
   * Identifies a problem that a caller handles specially, so that the caller need not match the
   * message.
   */
  public enum Code {
    /** A table's changes cannot be captured until its WAL records include the whole old row. */
    NO_REPLICA_IDENTITY
  }

  private final Kind kind;
  private final String reason;
  private final String fix;
  private @Nullable String store;
  private @Nullable Code code;

  private Problem(Kind kind, String reason, String fix, @Nullable Throwable source) {
    super(source);
    this.kind = kind;
    this.reason = reason;
    this.fix = fix;
  }

  public static Problem setup(String reason, String fix) {
    return new Problem(Kind.SETUP, reason, fix, null);
  }

  public static Problem setup(String reason, String fix, Throwable source) {
    return new Problem(Kind.SETUP, reason, fix, source);
  }

  public static Problem unreachable(String reason, String fix, @Nullable Throwable source) {
    return new Problem(Kind.UNREACHABLE, reason, fix, source);
  }

  public static Problem superseded(String reason, String fix) {
    return new Problem(Kind.SUPERSEDED, reason, fix, null);
  }

  public static Problem ledger(String reason, String fix, @Nullable Throwable source) {
    return new Problem(Kind.LEDGER, reason, fix, source);
  }

  /** Records which store is at fault, unless a store has been recorded already. */
  public Problem in(String name) {
    store = store == null ? name : store;
    return this;
  }

  public Problem coded(Code known) {
    code = known;
    return this;
  }

  public boolean is(Code known) {
    return code == known;
  }

  /** Returns a copy of this problem with a reworded cause. */
  public Problem withReason(String other) {
    Problem reworded = new Problem(kind, other, fix, getCause());
    reworded.store = store;
    reworded.code = code;
    return reworded;
  }

  public Optional<String> store() {
    return Optional.ofNullable(store);
  }

  @Override
  public String getMessage() {
    return reason + " " + fix;
  }

  public Kind kind() {
    return kind;
  }

  public String reason() {
    return reason;
  }

  public String fix() {
    return fix;
  }
}
