package io.twinbase.hub;

/** A call that a client should not have made. Nothing has been changed. */
public final class ClientCallDeniedException extends RuntimeException {
  /** Why. */
  public enum Kind {
    FORBIDDEN,
    UNKNOWN,
    /** Its session has ended, so it must open another and read its receipt. */
    SUPERSEDED
  }

  public final Kind kind;
  public final String reason;
  public final String fix;

  ClientCallDeniedException(Kind kind, String reason, String fix) {
    super(reason, null, false, false);
    this.kind = kind;
    this.reason = reason;
    this.fix = fix;
  }
}
