package io.twinbase.records;

import io.twinbase.core.value.Key;
import org.jspecify.annotations.Nullable;

/** A record that cannot be written until some other row is there. */
public final class MissingDependencyException extends RuntimeException {
  public final String reason;
  public final @Nullable String table;

  /** The record of that table's mapping that it waits for, if known. */
  public final @Nullable Key awaited;

  public MissingDependencyException(String reason, @Nullable String table, @Nullable Key awaited) {
    super(reason, null, false, false);
    this.reason = reason;
    this.table = table;
    this.awaited = awaited;
  }
}
