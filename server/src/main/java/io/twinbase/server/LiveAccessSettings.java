package io.twinbase.server;

import io.twinbase.config.ServerSpec;
import io.twinbase.core.Problem;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;

/**
 * The tokens and hosts as the file has them now. One that is taken out must stop working even while
 * the sync is stuck, or refuses the rest of the edit.
 */
final class LiveAccessSettings {
  private static final Duration FRESH = Duration.ofSeconds(1);

  private final Supplier<ServerSpec> file;
  private ServerSpec spec;
  private Instant readAt = Instant.now();
  private boolean hadTokens;

  LiveAccessSettings(ServerSpec first, Supplier<ServerSpec> file) {
    this.file = file;
    spec = first;
    hadTokens = !first.tokens().isEmpty();
  }

  synchronized ServerSpec spec() {
    if (Duration.between(readAt, Instant.now()).abs().compareTo(FRESH) > 0) {
      try {
        spec = file.get();
      } catch (Problem toldByTheEngine) {
        // The last that could be read holds.
      }
      hadTokens |= !spec.tokens().isEmpty();
      readAt = Instant.now();
    }
    return spec;
  }

  /** Stays true until the next start, so that a half-saved file lets nobody in. */
  synchronized boolean hasHadTokens() {
    return hadTokens;
  }
}
