package io.twinbase.gateway.session;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.sql.Backend;
import io.twinbase.gateway.switched.Routes;
import io.twinbase.gateway.text.SqlText;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What a transaction sees of SQL. One from before a table was switched back lacks what was written
 * to its documents, this connection's own writes among it.
 */
final class Snapshot {
  private final Routes routes;
  private final Backend backend;
  private @Nullable Instant takenAt;

  /** The transaction has more than reads, so it cannot be begun again unnoticed. */
  private boolean pinned;

  Snapshot(Routes routes, Backend backend) {
    this.routes = routes;
    this.backend = backend;
  }

  /**
   * Comes before each statement. Throws a {@link SqlFault} for one that would read what is too old.
   */
  void admit(SqlText text) {
    Instant taken = takenAt;
    if (taken != null
        && text.tables.stream().anyMatch(name -> routes.hasReturnedSince(name.table(), taken))) {
      if (!pinned) {
        backend.run("COMMIT AND CHAIN");
        takenAt = null;
      } else if (text.verb == SqlText.Verb.QUERY && !text.writes()) {
        throw SqlFault.restart(
            "The table has been switched back since this transaction first read");
      }
    }
    pinned |= text.writes() || text.verb == SqlText.Verb.SAVEPOINT;
    if (text.has("SELECT", "CALL")) {
      take();
    }
  }

  void take() {
    takenAt = requireNonNullElse(takenAt, Instant.now());
  }

  void end() {
    takenAt = null;
    pinned = false;
  }
}
