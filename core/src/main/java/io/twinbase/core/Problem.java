package io.twinbase.core;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A fault that a person can mend, told as its cause and its fix. Neither may hold a secret. */
public final class Problem extends RuntimeException {
  /** Where the fault lies, which decides the exit status and whether waiting can help. */
  public enum Kind {
    /** A wrong command, configuration, server setting or privilege. */
    SETUP,
    /** A store cannot be reached, or failed while in use. */
    UNREACHABLE,
    /** Another process has taken over this one's work. */
    SUPERSEDED,
    /** The ledger is damaged, or its disk is full. */
    LEDGER
  }

  /** Marks a problem that some caller treats specially, so that none has to match its words. */
  public enum Code {
    /** A table's changes can be followed once its log entries carry the whole old row. */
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

  /** Says which store is at fault, unless that is known already. */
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

  /** The same problem with its cause in other words. */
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
