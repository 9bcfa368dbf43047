package io.twinbase.spi;

import io.twinbase.core.value.ValueMismatchException;

/** Thrown when a store rejects an operation. Nothing of the transaction has committed. */
public final class StoreRefusedException extends RuntimeException {
  /** What must change for the same write to succeed. */
  public enum Kind {
    /** The value must change, because the store cannot hold it. */
    MISFIT,
    /** Other records must change, because a foreign key or unique index blocks the write. */
    BLOCKED,
    /** Only a retry is needed, because an application is writing the same record. */
    BUSY
  }

  private final Kind kind;
  private final String reason;
  private final boolean withheld;

  public StoreRefusedException(Kind kind, String reason) {
    this(kind, reason, false);
  }

  /**
   * Creates the exception. {@code withheld} says that the reason has only an error code in place of
   * the server's message.
   */
  public StoreRefusedException(Kind kind, String reason, boolean withheld) {
    super(reason, null, false, false);
    this.withheld = withheld;
    this.kind = kind;
    this.reason = reason;
  }

  public StoreRefusedException(ValueMismatchException mismatch) {
    this(Kind.MISFIT, mismatch.reason());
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
