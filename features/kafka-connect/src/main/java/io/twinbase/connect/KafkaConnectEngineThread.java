package io.twinbase.connect;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.config.WatchedConfigFile;
import io.twinbase.core.Problem;
import io.twinbase.engine.SyncRunner;
import io.twinbase.engine.Twinbase;
import io.twinbase.kernel.metrics.ProgressListener;
import io.twinbase.kernel.runtime.ThreadScheduler;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;

/** Runs the engine for the relay or for one ledger partition, on a thread of its own. */
final class KafkaConnectEngineThread {
  // The worker gives a task five seconds to stop.
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(4);

  private final SyncRunner runner;
  private final CompletableFuture<Void> work;

  KafkaConnectEngineThread(
      String name, Map<String, String> settings, BiConsumer<SyncRunner, WatchedConfigFile> job) {
    WatchedConfigFile file = KafkaConnectorSettings.file(settings);
    try {
      runner = new Twinbase(file.load()).runner(ProgressListener.NONE);
    } catch (Problem problem) {
      throw KafkaConnectorSettings.failure(problem);
    }
    file.markInUse();
    work =
        CompletableFuture.runAsync(
            () -> job.accept(runner, file), task -> ThreadScheduler.daemon(name, task).start());
  }

  /** Throws the exception that stopped the engine, if any, so that the task fails. */
  void requireAlive() {
    try {
      work.getNow(null);
    } catch (CompletionException e) {
      throw KafkaConnectorSettings.failure(requireNonNullElse(e.getCause(), e));
    }
  }

  /**
   * Stops the engines and waits briefly. An engine that takes longer is fenced off by its
   * successor.
   */
  static void stopAll(Collection<KafkaConnectEngineThread> engines) {
    engines.forEach(engine -> engine.runner.stop());
    CompletableFuture.allOf(
            engines.stream().map(engine -> engine.work).toArray(CompletableFuture<?>[]::new))
        .handle((unused, fault) -> true)
        .completeOnTimeout(false, STOP_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }
}
