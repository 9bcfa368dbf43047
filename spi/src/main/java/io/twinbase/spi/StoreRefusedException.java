package io.twinbase.spi;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.ValueMismatchException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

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
  private final transient @Nullable Culprit culprit;

  /** The row or document for which a store has refused a whole transaction. */
  public record Culprit(String dataset, Key key) {}

  public StoreRefusedException(Kind kind, String reason) {
    this(kind, reason, false);
  }

  /**
   * Creates the exception. {@code withheld} says that the reason has only an error code in place of
   * the server's message.
   */
  public StoreRefusedException(Kind kind, String reason, boolean withheld) {
    this(kind, reason, withheld, null);
  }

  private StoreRefusedException(
      Kind kind, String reason, boolean withheld, @Nullable Culprit culprit) {
    super(reason, null, false, false);
    this.culprit = culprit;
    this.withheld = withheld;
    this.kind = kind;
    this.reason = reason;
  }

  public StoreRefusedException(ValueMismatchException mismatch) {
    this(Kind.MISFIT, mismatch.reason());
  }

  public StoreRefusedException causedBy(Culprit found) {
    return new StoreRefusedException(kind, reason, withheld, found);
  }

  /** Empty if the store has not said which write it refused. */
  public Optional<Culprit> culprit() {
    return Optional.ofNullable(culprit);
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
