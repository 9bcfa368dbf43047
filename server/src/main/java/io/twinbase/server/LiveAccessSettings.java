package io.twinbase.server;

import io.twinbase.config.HttpServerSpec;
import io.twinbase.core.Problem;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;

/**
 * Rereads the tokens and hosts from the configuration file. A token that is removed must stop
 * working even if the sync is stuck, or rejects the rest of the edit.
 */
final class LiveAccessSettings {
  private static final Duration RELOAD_INTERVAL = Duration.ofSeconds(1);

  private final Supplier<HttpServerSpec> file;
  private HttpServerSpec spec;
  private Instant readAt = Instant.now();
  private boolean hadTokens;

  LiveAccessSettings(HttpServerSpec first, Supplier<HttpServerSpec> file) {
    this.file = file;
    spec = first;
    hadTokens = !first.tokens().isEmpty();
  }

  synchronized HttpServerSpec spec() {
    if (Duration.between(readAt, Instant.now()).abs().compareTo(RELOAD_INTERVAL) > 0) {
      try {
        spec = file.get();
      } catch (Problem reportedByEngine) {
        // The last settings that could be read stay in force.
      }
      hadTokens |= !spec.tokens().isEmpty();
      readAt = Instant.now();
    }
    return spec;
  }

  /**
   * Returns whether tokens have been configured at any time since the start, so that a half-saved
   * file cannot turn authentication off.
   */
  synchronized boolean hasHadTokens() {
    return hadTokens;
  }
}
