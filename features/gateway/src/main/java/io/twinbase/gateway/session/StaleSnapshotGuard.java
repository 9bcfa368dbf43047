package io.twinbase.gateway.session;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.gateway.fault.SqlStatementException;
import io.twinbase.gateway.sql.SqlBackendConnection;
import io.twinbase.gateway.switched.TableRoutingRegistry;
import io.twinbase.gateway.text.TokenizedStatement;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What a transaction sees of SQL. One from before a table was switched back lacks what was written
 * to its documents, this connection's own writes among it.
 */
final class StaleSnapshotGuard {
  private final TableRoutingRegistry routing;
  private final SqlBackendConnection backend;
  private @Nullable Instant takenAt;

  /** The transaction has more than reads, so it cannot be begun again unnoticed. */
  private boolean pinned;

  StaleSnapshotGuard(TableRoutingRegistry routing, SqlBackendConnection backend) {
    this.routing = routing;
    this.backend = backend;
  }

  /**
   * Comes before each statement. Throws a {@link SqlStatementException} for one that would read
   * what is too old.
   */
  void checkNotStale(TokenizedStatement text) {
    Instant taken = takenAt;
    if (taken != null
        && text.tables.stream()
            .anyMatch(name -> routing.wasSwitchedBackSince(name.table(), taken))) {
      if (!pinned) {
        backend.run("COMMIT AND CHAIN");
        takenAt = null;
      } else if (text.verb == TokenizedStatement.Verb.QUERY && !text.writes()) {
        throw SqlStatementException.restart(
            "The table has been switched back since this transaction first read");
      }
    }
    pinned |= text.writes() || text.verb == TokenizedStatement.Verb.SAVEPOINT;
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
