package io.twinbase.gateway.switched;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.gateway.fault.MonitorWaits;
import io.twinbase.gateway.fault.SqlStatementException;
import io.twinbase.gateway.value.CalciteValue;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Locks on names, first come first served, which the gateway's transactions hold until they end.
 */
final class TransactionLockManager {
  private final Map<LockKey, List<LockRequest>> lines = new HashMap<>();
  private final Map<BufferedDocumentTransaction, LockRequest> waiting = new HashMap<>();
  private final Map<BufferedDocumentTransaction, List<LockRequest>> owned = new HashMap<>();

  /** Any number may hold one in the same mode, unless that is {@code ALONE}. */
  enum Mode {
    ALONE,
    FROM_DOCUMENTS,
    FROM_SQL
  }

  /** Some values of an index, or with none all of a foreign key. */
  record LockKey(String table, List<String> columns, List<@Nullable CalciteValue> values) {}

  private record LockRequest(BufferedDocumentTransaction owner, LockKey name, Mode mode) {}

  /**
   * Says whether it is new to its owner. Throws a {@link SqlStatementException} after waiting too
   * long, and in a deadlock.
   */
  synchronized boolean acquire(
      BufferedDocumentTransaction owner, LockKey name, Mode mode, Duration patience) {
    List<LockRequest> line = lines.computeIfAbsent(name, unused -> new ArrayList<>());
    if (line.stream()
        .anyMatch(
            held ->
                held.owner().equals(owner) && (held.mode() == mode || held.mode() == Mode.ALONE))) {
      return false;
    }
    LockRequest request = new LockRequest(owner, name, mode);
    line.add(request);
    waiting.put(owner, request);
    try {
      for (Instant deadline = Instant.now().plus(patience);
          blockers(request).findAny().isPresent(); ) {
        if (leadsTo(owner, request, new HashSet<>())) {
          throw SqlStatementException.restart("Deadlock found when trying to get lock");
        } else if (!MonitorWaits.until(deadline, this)) {
          throw SqlStatementException.timeout("another transaction holds a row of " + name.table());
        }
      }
    } catch (SqlStatementException fault) {
      drop(request);
      throw fault;
    } finally {
      waiting.remove(owner);
    }
    owned.computeIfAbsent(owner, unused -> new ArrayList<>()).add(request);
    return true;
  }

  /** One that holds the name already does not queue behind those that wait for it. */
  private Stream<BufferedDocumentTransaction> blockers(LockRequest request) {
    List<LockRequest> line = requireNonNull(lines.get(request.name()));
    List<LockRequest> ahead = line.subList(0, line.indexOf(request));
    boolean holds = ahead.stream().anyMatch(other -> other.owner().equals(request.owner()));
    return ahead.stream()
        .filter(
            other ->
                !other.owner().equals(request.owner())
                    && (other.mode() != request.mode() || request.mode() == Mode.ALONE)
                    && !(holds && other.equals(waiting.get(other.owner()))))
        .map(LockRequest::owner);
  }

  private boolean leadsTo(
      BufferedDocumentTransaction sought, LockRequest from, Set<BufferedDocumentTransaction> seen) {
    return blockers(from)
        .anyMatch(
            other ->
                other.equals(sought)
                    || (seen.add(other)
                        && waiting.containsKey(other)
                        && leadsTo(sought, waiting.get(other), seen)));
  }

  private void drop(LockRequest request) {
    lines.computeIfPresent(
        request.name(), (name, line) -> line.remove(request) && line.isEmpty() ? null : line);
    notifyAll();
  }

  synchronized void release(BufferedDocumentTransaction owner) {
    requireNonNullElse(owned.remove(owner), List.<LockRequest>of()).forEach(this::drop);
  }
}
