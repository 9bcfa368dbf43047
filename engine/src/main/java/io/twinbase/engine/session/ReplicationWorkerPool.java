package io.twinbase.engine.session;

import io.twinbase.kernel.mapping.RunningMapping;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Decides on which threads a session's workers run. Only the session's own thread calls a pool. */
sealed interface ReplicationWorkerPool permits SingleWorkerPool, ThreadedWorkerPool {
  List<PipelineWorker> workers();

  /** Starts the workers. {@code betweenTurns} runs on the calling thread during all long work. */
  void start(Runnable betweenTurns);

  /** Whether every worker has connected its stores. */
  boolean isConnected();

  /** Lets the workers replicate for a moment. */
  void work();

  /** Has every worker do a task between its turns, and waits for them all. */
  void runOnEach(Consumer<PipelineWorker> task);

  /** Runs an action that uses the ledger or a store, but changes no record's state. */
  void runBesideWorkers(Runnable action);

  /** Runs an action while no worker of an affected mapping is in the middle of a turn. */
  void runBetweenTurns(Predicate<RunningMapping> affected, Runnable action);

  /** Ends the workers, and returns the stores that have left a call unanswered. */
  Set<String> stop();
}
