package io.twinbase.hub;

import io.twinbase.core.value.Value;
import io.twinbase.engine.report.JsonObjectBuilder;
import java.util.Map;

/**
 * A device that is registered as an offline client.
 *
 * @param writer the name of the client's receipt in the store, which stays the same when its token
 *     changes
 * @param claims the values of the filters' parameters
 */
public record RegisteredClient(
    String name, String writer, Map<String, Value> claims, boolean revoked) {
  public Value json() {
    return JsonObjectBuilder.object()
        .with("name", name)
        .with("claims", new Value.Struct(claims))
        .with("revoked", revoked)
        .done();
  }
}
