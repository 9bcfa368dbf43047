package io.twinbase.server;

import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.twinbase.config.Config;
import io.twinbase.engine.Runner;
import io.twinbase.engine.sync.Threads;
import io.twinbase.hub.Hub;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves the pages, the API, the probes, the metrics and the offline clients of a running sync. */
public final class ControlRoom implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ControlRoom.class);
  private static final Duration HEAD_START = Duration.ofSeconds(2);
  private static final int MOST_THREADS = 48;

  private final Runner runner;
  private final Door door;
  private final Hub hub;
  private final Access access;
  private final @Nullable Gateway gateway;
  private final Jobs jobs = new Jobs();
  private final History history;
  private final CompletableFuture<Javalin> server;

  /**
   * It returns at once, so that the sync need not wait for the web server. Early callers do. It
   * closes the hub and the gateway.
   */
  public ControlRoom(
      Runner runner, Door door, Path configuration, Hub hub, @Nullable Gateway gateway) {
    this.gateway = gateway;
    this.hub = hub;
    access =
        new Access(runner.twinbase().config().server(), () -> Config.load(configuration).server());
    this.runner = runner;
    this.door = door;
    history = new History(runner);
    LOG.info("The control room is at {}", door.url());
    server =
        CompletableFuture.supplyAsync(this::start, task -> Threads.daemon("server", task).start())
            .whenComplete(
                (started, fault) -> {
                  if (fault != null) {
                    LOG.error("The control room has failed to start", fault);
                    door.close();
                  }
                });
  }

  /** On few cores, loading the web server would hold up the first records. */
  private Javalin start() {
    Instant latest = Instant.now().plus(HEAD_START);
    while (runner.traffic().stores().isEmpty()
        && !hub.isConfigured()
        && gateway == null
        && Instant.now().isBefore(latest)) {
      LockSupport.parkNanos(HEAD_START.toNanos() / 100);
    }
    return Javalin.start(this::configure);
  }

  private void configure(JavalinConfig config) {
    QueuedThreadPool threads =
        new QueuedThreadPool(MOST_THREADS + (gateway == null ? 0 : Gateway.MOST_CONNECTIONS), 2);
    threads.setName("twinbase-http");
    threads.setDaemon(true);
    config.jetty.threadPool = threads;
    config.jetty.addConnector(door::connector);
    config.startup.startupWatcherEnabled = false;
    config.http.prefer405over404 = true;
    config.http.compressionStrategy = CompressionStrategy.NONE;
    Pages.addTo(config);
    Guard guard = new Guard(access, door.host(), door.isLoopback());
    Routes routes = new Routes(config.routes, guard);
    routes.guardAll();
    new Health(runner, hub, guard).addTo(routes);
    routes.get("/metrics", call -> Metrics.scrape(runner, call));
    new Queries(runner, history).addTo(routes);
    new Actions(runner, jobs).addTo(routes);
    new TrashCalls(runner, jobs).addTo(routes);
    new Verifications(runner, jobs).addTo(routes);
    jobs.addTo(routes);
    new ClientCalls(hub).addTo(routes);
    new SyncEndpoint(hub).addTo(routes);
    new GatewayCalls(gateway).addTo(routes);
  }

  @Override
  public void close() {
    history.close();
    jobs.close();
    server.thenAccept(Javalin::stop).exceptionally(toldAlready -> null).join();
    hub.close();
    Optional.ofNullable(gateway).ifPresent(Gateway::close);
    door.close();
  }
}
