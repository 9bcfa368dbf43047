package io.twinbase.config;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The {@code server} section of the configuration, which says where the control room and the API
 * listen and who may use them.
 *
 * @param listen null for the default address
 * @param hosts the names by which the server is reached, in lower case
 */
public record HttpServerSpec(
    @Nullable ListenAddress listen, List<Token> tokens, List<String> hosts, @Nullable Tls tls) {
  public static final HttpServerSpec DEFAULT = new HttpServerSpec(null, List.of(), List.of(), null);

  /** An access token. {@code name} identifies its holder in the logs. */
  public record Token(String name, LocatedConfigText secret, boolean readOnly) {}

  /** The paths of the server's certificate and private key, both in PEM format. */
  public record Tls(Path certificate, Path key) {}
}
