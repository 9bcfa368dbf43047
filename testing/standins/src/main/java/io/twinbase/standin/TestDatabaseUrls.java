package io.twinbase.standin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.spi.StoreUrl;
import java.net.URLEncoder;
import java.util.Optional;
import java.util.UUID;

/** Builds the URLs and names of test databases. */
public final class TestDatabaseUrls {
  private TestDatabaseUrls() {}

  /**
   * Returns the URL of the real server that an environment variable names, if the variable is set.
   */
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

  /** Returns a URL with the same server and options but another path. */
  static StoreUrl at(StoreUrl server, String path) {
    return new StoreUrl(
        server.scheme(),
        true,
        server.address().replaceFirst("^([^/?]*)[^?]*", "$1/" + path),
        server.user(),
        server.password());
  }

  /** Formats a URL with its password included. */
  static String withPassword(StoreUrl url) {
    return url.password() == null
        ? url.toString()
        : url.toString()
            .replaceFirst(
                "@", ":" + URLEncoder.encode(url.password(), UTF_8).replace("+", "%20") + "@");
  }
}
