package io.twinbase.standin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.spi.StoreUrl;
import java.net.URLEncoder;
import java.util.Optional;
import java.util.UUID;

/** What the places that tests run on have in common. */
public final class TestDatabaseUrls {
  private TestDatabaseUrls() {}

  /** The real server that a variable names, if it is set. */
  public static Optional<StoreUrl> real(String variable) {
    return Optional.ofNullable(System.getenv(variable))
        .filter(url -> !url.isBlank())
        .map(
            url ->
                StoreUrl.parse(url)
                    .orElseThrow(() -> new IllegalArgumentException(variable + " is no URL.")));
  }

  static String newName() {
    return "t" + UUID.randomUUID().toString().substring(24);
  }

  /** The same server and options, with another path. */
  static StoreUrl at(StoreUrl server, String path) {
    return new StoreUrl(
        server.scheme(),
        true,
        server.address().replaceFirst("^([^/?]*)[^?]*", "$1/" + path),
        server.user(),
        server.password());
  }

  /** With its password. */
  static String withPassword(StoreUrl url) {
    return url.password() == null
        ? url.toString()
        : url.toString()
            .replaceFirst(
                "@", ":" + URLEncoder.encode(url.password(), UTF_8).replace("+", "%20") + "@");
  }
}
