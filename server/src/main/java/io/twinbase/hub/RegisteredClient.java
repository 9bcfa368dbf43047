package io.twinbase.hub;

import io.twinbase.core.value.Value;
import io.twinbase.engine.report.JsonObjectBuilder;
import java.util.Map;

/**
 * One device.
 *
 * @param writer names its receipt in the store, and outlasts its tokens
 * @param claims what the parameters of the filters stand for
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
