package io.twinbase.config;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The file's {@code server}: where the control room and the API are, and who may use them.
 *
 * @param listen null for the default address
 * @param hosts the names by which it is reached, in lower case
 */
public record ServerSpec(
    @Nullable ListenAddress listen, List<Token> tokens, List<String> hosts, @Nullable Tls tls) {
  public static final ServerSpec DEFAULT = new ServerSpec(null, List.of(), List.of(), null);

  /** {@code name} stands for its holder in the logs. */
  public record Token(String name, ConfigToken secret, boolean readOnly) {}

  /** Two PEM files. */
  public record Tls(Path certificate, Path key) {}
}
