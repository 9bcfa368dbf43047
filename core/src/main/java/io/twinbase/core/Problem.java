package io.twinbase.core;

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
    SUPERSEDED
  }

  private final Kind kind;
  private final String reason;
  private final String fix;

  private Problem(Kind kind, String reason, String fix, @Nullable Throwable source) {
    super(reason + " " + fix, source);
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
