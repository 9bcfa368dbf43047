package io.twinbase.engine.session;

import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.metrics.SyncMetrics;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Runs one worker on the session's own thread. */
record SingleWorkerPool(PipelineWorker worker, StoreMonitor storeMonitor, SyncMetrics metrics)
    implements ReplicationWorkerPool {
  @Override
  public List<PipelineWorker> workers() {
    return List.of(worker);
  }

  @Override
  public void start(Runnable betweenTurns) {
    worker.start(
        () -> {
          metrics.markAlive();
          storeMonitor.checkWhenDue();
          betweenTurns.run();
        });
  }

  /** The one worker connects before anything else runs on its thread. */
  @Override
  public boolean isConnected() {
    return true;
  }

  @Override
  public void work() {
    worker.work();
  }

  @Override
  public void runOnEach(Consumer<PipelineWorker> task) {
    task.accept(worker);
  }

  @Override
  public void runBesideWorkers(Runnable action) {
    action.run();
  }

  @Override
  public void runBetweenTurns(Predicate<RunningMapping> affected, Runnable action) {
    action.run();
  }

  @Override
  public Set<String> stop() {
    return Set.of();
  }
}
