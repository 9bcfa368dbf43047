package io.twinbase.migration;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.runtime.ThreadScheduler;
import io.twinbase.spi.FeedEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How the gateway's threads have the engine's work for them. A call outlasts a session that ends,
 * and is begun again in the next.
 */
public final class SwitchControl {

  private static final Duration NUDGE = Duration.ofMillis(2);

  private final ThreadScheduler threads;
  private final Queue<Pull<?>> pulls = new ConcurrentLinkedQueue<>();
  private volatile @Nullable List<Movable> movable;
  private @Nullable SwitchCoordinator serving;

  /**
   * A mapping from the gateway's store to one that can serve statements, with its signature in the
   * configuration.
   */
  public record Movable(Mapping mapping, String signature) {}

  /** Whose changes a drain waits for, beside those that it is told of. */
  public enum Reach {
    NOBODY,
    ROWS,
    BOTH
  }

  /**
   * What a drain has left of one mapping.
   *
   * @param clean whether nothing is parked or in an open conflict
   * @param stuck those of the changes that it was told of which have not reached the table
   */
  public record Leftovers(boolean clean, Set<Key> stuck) {}

  public SwitchControl(ThreadScheduler threads) {
    this.threads = threads;
  }

  /** For the engine's thread, between turns. */
  public void serve(SwitchCoordinator switchCoordinator) {
    if (!switchCoordinator.equals(serving)) {
      serving = switchCoordinator;
      movable = switchCoordinator.movable();
    }
    pulls.removeIf(pull -> pull.advance(switchCoordinator));
  }

  /** The same list for as long as a session lasts. It waits for the first. */
  public List<Movable> movable(Duration patience) {
    return Optional.ofNullable(movable)
        .orElseGet(
            () -> pull(patience, switchCoordinator -> () -> true, SwitchCoordinator::movable));
  }

  /**
   * Starts a mapping's copy, and returns once its tables have been read. With {@code dump}, nothing
   * is written until then.
   */
  public void copy(String mapping, boolean dump, Duration patience) {
    pull(
        patience,
        switchCoordinator -> switchCoordinator.copy(mapping, dump),
        switchCoordinator -> mapping);
  }

  /**
   * Returns once some changes to documents, by mapping, have crossed or cannot. So have all that
   * were committed within reach.
   */
  public Map<String, Leftovers> drain(
      Reach reach, Map<String, List<FeedEvent.Change>> written, Duration patience) {
    return pull(
        patience,
        switchCoordinator -> switchCoordinator.drain(reach, written),
        switchCoordinator ->
            written.entrySet().stream()
                .collect(
                    Collectors.toMap(
                        Map.Entry::getKey,
                        its -> switchCoordinator.leftovers(its.getKey(), its.getValue()))));
  }

  /** Whether any of its documents has an id that is not its row's key. */
  public boolean hasAliases(String mapping, Duration patience) {
    return pull(
        patience,
        switchCoordinator -> () -> true,
        switchCoordinator -> switchCoordinator.hasAliases(mapping));
  }

  /** If it throws, the ledger is as it was. */
  public void route(List<String> mappings, boolean toDocuments, Duration patience) {
    pull(
        patience,
        switchCoordinator -> () -> true,
        switchCoordinator -> {
          switchCoordinator.route(mappings, toDocuments);
          return mappings;
        });
  }

  private <T> T pull(
      Duration patience,
      Function<SwitchCoordinator, BooleanSupplier> beginning,
      Function<SwitchCoordinator, T> ending) {
    Pull<T> pull = new Pull<>(beginning, ending);
    pulls.add(pull);
    for (Instant deadline = threads.now().plus(patience);
        !pull.result.isDone();
        LockSupport.parkNanos(NUDGE.toNanos())) {
      threads.wake();
      if (threads.isStopping() || Thread.currentThread().isInterrupted()) {
        pull.giveUp(Problem.unreachable("Twinbase is stopping.", "Ask again once it runs.", null));
      } else if (threads.now().isAfter(deadline)) {
        pull.giveUp(
            Problem.unreachable(
                "The sync has not caught up within " + patience.toSeconds() + " s.",
                "See 'twinbase status', and try again.",
                null));
      }
    }
    try {
      return pull.result.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof Problem problem ? problem : e;
    }
  }

  /** Some work that is begun, a test for its end, and its result. */
  private static final class Pull<T> {
    final CompletableFuture<T> result = new CompletableFuture<>();
    private final Function<SwitchCoordinator, BooleanSupplier> beginning;
    private final Function<SwitchCoordinator, T> ending;
    private @Nullable SwitchCoordinator begunIn;
    private BooleanSupplier through = () -> false;

    Pull(
        Function<SwitchCoordinator, BooleanSupplier> beginning,
        Function<SwitchCoordinator, T> ending) {
      this.beginning = beginning;
      this.ending = ending;
    }

    /** Never in the middle of a step. */
    synchronized void giveUp(Problem why) {
      result.completeExceptionally(why);
    }

    /** Says whether it is over. */
    synchronized boolean advance(SwitchCoordinator switchCoordinator) {
      try {
        if (!result.isDone() && !switchCoordinator.equals(begunIn)) {
          through = beginning.apply(switchCoordinator);
          begunIn = switchCoordinator;
        }
        if (!result.isDone() && through.getAsBoolean()) {
          result.complete(ending.apply(switchCoordinator));
        }
      } catch (SwitchCoordinator.Obstacle obstacle) {
        result.completeExceptionally(obstacle.problem);
      }
      return result.isDone();
    }
  }
}
