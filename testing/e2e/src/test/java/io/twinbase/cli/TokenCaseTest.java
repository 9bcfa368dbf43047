package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpClient;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A token is compared exactly, whatever was sent earlier on the same connection. */
class TokenCaseTest extends OfflineBlogScenario {
  @Test
  void aTokenInCapitalsIsAnotherToken() {
    serve();
    String clientToken = token("phone", 1);

    assertCaseSensitive("POST", "/sync/v1/changes", clientToken, 200);
    assertCaseSensitive("GET", "/api/status", ControlRoomScenario.ADMIN, 200);
    // The gateway's endpoint checks the token before it finds that no gateway is configured.
    assertCaseSensitive("POST", "/sql", ControlRoomScenario.ADMIN, 404);
  }

  private void assertCaseSensitive(String method, String path, String token, int accepted) {
    String capitals = token.toUpperCase(Locale.ROOT);
    assertThat(statusesOnOneConnection(method, path, token, capitals, token))
        .as(path)
        .containsExactly(accepted, 401, accepted);
    assertThat(statusesOnOneConnection(method, path, capitals, token, capitals))
        .as(path)
        .containsExactly(401, accepted, 401);
  }

  private List<Integer> statusesOnOneConnection(String method, String path, String... tokens) {
    controlRoom.client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    return Stream.of(tokens)
        .map(
            token -> {
              controlRoom.token = token;
              return controlRoom.send(method, path, method.equals("POST") ? "{}" : "").status();
            })
        .toList();
  }
}
