package io.twinbase.server;

import static io.twinbase.core.value.Value.Null.NULL;

import io.javalin.http.HttpStatus;
import org.jspecify.annotations.Nullable;

/**
 * The gateway's protocol, and its report. A read-only token may send statements, and the gateway
 * takes only those that read.
 */
record GatewayCalls(@Nullable Gateway gateway) {
  void addTo(Routes routes) {
    routes.get("/api/gateway", call -> call.reply(gateway == null ? NULL : gateway.report()));
    routes
        .javalin()
        .post(
            "/sql",
            http -> {
              Guard.Caller caller = routes.guard().authenticate(http);
              if (gateway == null) {
                throw Subjects.missing(
                    "gateway here",
                    "Add 'gateway' to the configuration, and start Twinbase again.");
              }
              byte[] request = http.bodyInputStream().readNBytes(Gateway.MOST_BYTES + 1);
              if (request.length > Gateway.MOST_BYTES) {
                throw new Rejection(
                    HttpStatus.CONTENT_TOO_LARGE,
                    "The request has more than " + Gateway.MOST_BYTES + " bytes.",
                    "Send smaller values or batches.");
              }
              http.contentType("application/x-google-protobuf")
                  .result(gateway.answer(request, caller.name(), caller.readOnly()));
            });
  }
}
