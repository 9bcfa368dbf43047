package io.twinbase.gateway.switched;

import io.twinbase.core.Problem;
import io.twinbase.gateway.fault.SqlStatementException;
import io.twinbase.kernel.runtime.ThreadScheduler;
import io.twinbase.spi.StoreRefusedException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the sync of the gateway's writes as they come, so that SQL is current even where a feed is
 * slow.
 */
public final class ReverseSyncNotifier implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ReverseSyncNotifier.class);
  private static final Duration REST = Duration.ofMillis(50);
  private static final Duration AFTER_A_FAULT = Duration.ofSeconds(1);

  private final TableRoutingRegistry routing;
  private final Thread thread = ThreadScheduler.daemon("settler", this::run);
  private final Map<String, Instant> restsUntil = new HashMap<>();
  private volatile boolean closed;

  public ReverseSyncNotifier(TableRoutingRegistry routing) {
    this.routing = routing;
    thread.start();
  }

  private void run() {
    while (!closed) {
      Instant now = Instant.now();
      List<String> due =
          routing.switched().keySet().stream()
              .filter(table -> now.isAfter(restsUntil.getOrDefault(table, Instant.EPOCH)))
              .toList();
      // Together they take one turn of the engine, and apart a paused one holds up no other.
      if (!due.isEmpty() && !syncBacklog(due)) {
        due.stream()
            .filter(table -> !syncBacklog(List.of(table)))
            .forEach(table -> restsUntil.put(table, Instant.now().plus(AFTER_A_FAULT)));
      }
      LockSupport.parkNanos(REST.toNanos());
    }
  }

  private boolean syncBacklog(List<String> tables) {
    try {
      return closed || routing.backlog.awaitSynced(tables, false, routing.maxWriteWait()).isEmpty();
    } catch (Problem | StoreRefusedException | SqlStatementException toldByTheEngine) {
      return false;
    } catch (RuntimeException fault) {
      LOG.error("The gateway has met a fault of its own", fault);
      return false;
    }
  }

  @Override
  public void close() {
    closed = true;
    thread.interrupt();
  }
}
