package io.twinbase.engine.sync;

/**
 * Ends a session because a watched table has changed its structure. A new one can start at once.
 */
public final class SchemaChanged extends RuntimeException {
  SchemaChanged() {
    super(null, null, false, false);
  }
}
