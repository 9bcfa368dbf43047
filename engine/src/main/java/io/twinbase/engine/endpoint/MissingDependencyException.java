package io.twinbase.engine.endpoint;

import io.twinbase.core.value.Key;
import org.jspecify.annotations.Nullable;

/** A record that cannot be written until some other row is there. */
final class MissingDependencyException extends RuntimeException {
  final String reason;
  final @Nullable String table;

  /** The record of that table's mapping that it waits for, if known. */
  final @Nullable Key awaited;

  MissingDependencyException(String reason, @Nullable String table, @Nullable Key awaited) {
    super(reason, null, false, false);
    this.reason = reason;
    this.table = table;
    this.awaited = awaited;
  }
}
