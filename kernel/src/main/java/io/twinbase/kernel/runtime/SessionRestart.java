package io.twinbase.kernel.runtime;

/** Ends a session that no longer matches its stores. A new one can start at once. */
public final class SessionRestart extends RuntimeException {
  public SessionRestart(String why) {
    super(why, null, false, false);
  }

  public static SessionRestart forSchema() {
    return new SessionRestart("A table has changed its structure; reading the mappings again");
  }
}
