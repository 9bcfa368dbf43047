package io.twinbase.spi;

import io.twinbase.core.value.Misfit;

/** A store would not take a transaction, and none of it has landed. */
public final class Refusal extends RuntimeException {
  /** What it would take for the same write to land. */
  public enum Kind {
    /** Another value. */
    MISFIT,
    /** A change to other records: a foreign key or unique index is in the way. */
    BLOCKED,
    /** A moment's patience: an application is writing the same record. */
    BUSY
  }

  private final Kind kind;
  private final String reason;

  public Refusal(Kind kind, String reason) {
    super(reason, null, false, false);
    this.kind = kind;
    this.reason = reason;
  }

  public Refusal(Misfit misfit) {
    this(Kind.MISFIT, misfit.reason());
  }

  public Kind kind() {
    return kind;
  }

  public String reason() {
    return reason;
  }
}
