package io.twinbase.core.value;

/** A value or document that a side cannot hold as it is. Its record is parked with this message. */
public final class ValueMismatchException extends RuntimeException {
  private final String reason;

  public ValueMismatchException(String reason) {
    super(reason, null, false, false);
    this.reason = reason;
  }

  public String reason() {
    return reason;
  }

  /** The same misfit, naming the field that holds the value. */
  public ValueMismatchException in(String field) {
    return new ValueMismatchException(field + ": " + reason);
  }
}
