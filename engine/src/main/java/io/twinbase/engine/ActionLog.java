package io.twinbase.engine;

import io.twinbase.engine.report.JsonObjectBuilder;
import io.twinbase.engine.request.Request;
import io.twinbase.spi.Json;
import java.time.Instant;

/** The log that says who asked for what, whichever process carried it out. */
final class ActionLog {
  private ActionLog() {}

  /** Who runs this process. */
  static String localUser() {
    return "user " + System.getProperty("user.name");
  }

  /** Comes before the action, so that none can go unrecorded. */
  static void add(LedgerWorkspace workspace, String actor, Request request) {
    if (!(request instanceof Request.Sync
        || request instanceof Request.CatchUp
        || request instanceof Request.Flush)) {
      add(workspace, actor, request.describe());
    }
  }

  static void add(LedgerWorkspace workspace, String actor, String action) {
    String line =
        Json.compact(
            JsonObjectBuilder.object()
                .with("time", Instant.now())
                .with("actor", actor)
                .with("action", action)
                .done());
    workspace.noteStore().logAction(line);
  }
}
