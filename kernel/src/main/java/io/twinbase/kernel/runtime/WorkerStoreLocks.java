package io.twinbase.kernel.runtime;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Records which worker has locked each store, and which workers wait for it. A lock is re-entrant,
 * and is granted in the order of the requests. This class does not wait, and is not thread-safe.
 *
 * @param <W> the type of a worker
 */
final class WorkerStoreLocks<W> {
  // A worker appears once for each of its requests. The worker at the head holds the lock.
  private final Map<String, Deque<W>> queues = new HashMap<>();

  void request(String store, W worker) {
    if (isHeldBy(store, worker)) {
      queue(store).addFirst(worker);
    } else {
      queue(store).addLast(worker);
    }
  }

  boolean isHeldBy(String store, W worker) {
    return requireNonNull(worker).equals(queue(store).peekFirst());
  }

  /** Withdraws one request, and returns the worker that gets the lock as a result, if any. */
  Optional<W> release(String store, W worker) {
    queue(store).removeFirstOccurrence(worker);
    return Optional.ofNullable(queue(store).peekFirst()).filter(next -> !next.equals(worker));
  }

  /** How many workers hold or await the lock of any of some stores. */
  long countWaitingFor(Collection<String> stores) {
    return stores.stream().flatMap(store -> queue(store).stream()).distinct().count();
  }

  private Deque<W> queue(String store) {
    return queues.computeIfAbsent(store, unused -> new ArrayDeque<>());
  }
}
