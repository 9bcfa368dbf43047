package io.twinbase.engine;

import io.twinbase.engine.report.JsonObject;
import io.twinbase.engine.sync.Request;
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
  static void add(Workspace workspace, String actor, Request request) {
    if (!(request instanceof Request.Sync
        || request instanceof Request.CatchUp
        || request instanceof Request.Flush)) {
      add(workspace, actor, request.describe());
    }
  }

  static void add(Workspace workspace, String actor, String action) {
    String line =
        Json.compact(
            JsonObject.object()
                .with("time", Instant.now())
                .with("actor", actor)
                .with("action", action)
                .done());
    workspace.shelf().logAction(line);
  }
}
