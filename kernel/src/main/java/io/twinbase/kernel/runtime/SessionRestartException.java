package io.twinbase.kernel.runtime;

/** Ends a session that no longer matches its stores. A new one can start at once. */
public final class SessionRestartException extends RuntimeException {
  public SessionRestartException(String why) {
    super(why, null, false, false);
  }

  public static SessionRestartException forSchema() {
    return new SessionRestartException(
        "A table has changed its structure; reading the mappings again");
  }
}
