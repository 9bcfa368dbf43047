package io.twinbase.records;

import io.twinbase.core.value.Key;
import org.jspecify.annotations.Nullable;

/** Signals that a record cannot be written until some other row exists. */
public final class MissingDependencyException extends RuntimeException {
  public final String reason;
  public final @Nullable String table;

  /** The awaited record in that table's mapping, if it is known. */
  public final @Nullable Key awaited;

  public MissingDependencyException(String reason, @Nullable String table, @Nullable Key awaited) {
    super(reason, null, false, false);
    this.reason = reason;
    this.table = table;
    this.awaited = awaited;
  }
}
