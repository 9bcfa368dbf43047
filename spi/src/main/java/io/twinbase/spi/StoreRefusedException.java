package io.twinbase.spi;

import io.twinbase.core.value.ValueMismatchException;

/** A store would not take a transaction, and none of it has landed. */
public final class StoreRefusedException extends RuntimeException {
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
  private final boolean withheld;

  public StoreRefusedException(Kind kind, String reason) {
    this(kind, reason, false);
  }

  /** {@code withheld} is whether the reason has only a code in place of the server's message. */
  public StoreRefusedException(Kind kind, String reason, boolean withheld) {
    super(reason, null, false, false);
    this.withheld = withheld;
    this.kind = kind;
    this.reason = reason;
  }

  public StoreRefusedException(ValueMismatchException misfit) {
    this(Kind.MISFIT, misfit.reason());
  }

  public Kind kind() {
    return kind;
  }

  public boolean isWithheld() {
    return withheld;
  }

  public String reason() {
    return reason;
  }
}
