package io.twinbase.server;

import static java.util.Objects.requireNonNull;

import io.javalin.config.JavalinConfig;
import io.javalin.http.ContentType;
import java.util.Map;

/** Serves the control room's static files, which need no token. */
final class StaticFileRoutes {
  // The versions in these paths must match those in the POM.
  private static final String PREACT = "/META-INF/resources/webjars/preact/10.28.0";
  private static final Map<String, String> LIBRARIES =
      Map.of(
          "preact",
          PREACT + "/dist/preact.umd.js",
          "hooks",
          PREACT + "/hooks/dist/hooks.umd.js",
          "htm",
          "/META-INF/resources/_static/htm/3.1.1/dist/htm.module.js");

  private StaticFileRoutes() {}

  static void addTo(JavalinConfig config) {
    config.staticFiles.add(
        files -> {
          files.directory = "/io/twinbase/server/public";
          files.headers = Map.of();
        });
    LIBRARIES.forEach(
        (name, file) ->
            config.routes.get(
                "/lib/" + name + ".js",
                http ->
                    http.contentType(ContentType.TEXT_JS)
                        .result(requireNonNull(StaticFileRoutes.class.getResourceAsStream(file)))));
  }
}
