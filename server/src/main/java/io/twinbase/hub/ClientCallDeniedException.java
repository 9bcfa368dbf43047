package io.twinbase.hub;

/** Rejects a call that a client may not make. The call has changed nothing. */
public final class ClientCallDeniedException extends RuntimeException {
  /** The reason for the rejection. */
  public enum Kind {
    FORBIDDEN,
    UNKNOWN,
    /** The client's session has ended, so the client must open another and read its receipt. */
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
