package io.twinbase.core.value;

/**
 * Thrown for a value or document that a side cannot hold unchanged. The record is parked with this
 * message.
 */
public final class ValueMismatchException extends RuntimeException {
  private final String reason;

  public ValueMismatchException(String reason) {
    super(reason, null, false, false);
    this.reason = reason;
  }

  public String reason() {
    return reason;
  }

  /** Returns a copy of this exception whose message names the field that holds the value. */
  public ValueMismatchException in(String field) {
    return new ValueMismatchException(field + ": " + reason);
  }
}
