package io.twinbase.server;

import static io.twinbase.core.value.Value.Null.NULL;

import io.javalin.http.HttpStatus;
import org.jspecify.annotations.Nullable;

/**
 * The HTTP routes for the gateway's protocol and its status report. A read-only token may send
 * statements, but the gateway accepts only those that read.
 */
record GatewayProtocolRoutes(@Nullable Gateway gateway) {
  void addTo(AuthorizedRouter router) {
    router.get("/api/gateway", call -> call.reply(gateway == null ? NULL : gateway.report()));
    router
        .javalin()
        .post(
            "/sql",
            http -> {
              AccessControl.Caller caller = router.accessControl().authenticate(http);
              if (gateway == null) {
                throw ApiResourceResolver.missing(
                    "gateway here",
                    "Add 'gateway' to the configuration, and start Twinbase again.");
              }
              byte[] request = http.bodyInputStream().readNBytes(Gateway.MOST_BYTES + 1);
              if (request.length > Gateway.MOST_BYTES) {
                throw new HttpErrorException(
                    HttpStatus.CONTENT_TOO_LARGE,
                    "The request has more than " + Gateway.MOST_BYTES + " bytes.",
                    "Send smaller values or batches.");
              }
              http.contentType("application/x-google-protobuf")
                  .result(gateway.handle(request, caller.name(), caller.readOnly()));
            });
  }
}
