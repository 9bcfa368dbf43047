package io.twinbase.testkit.memory;

import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes on one entry of the log at each call, so whoever calls it decides how far it lags. Entries
 * that yield no event cost no call, or a long transaction in another table would stall the feed.
 */
final class MemoryFeed implements ChangeFeed {
  private final MemoryServer server;
  private final String writer;
  private final List<String> datasets;
  private final Set<String> imaged;
  private final List<FeedEvent> opening = new ArrayList<>();
  private final AtomicInteger next = new AtomicInteger();

  /**
   * As in PostgreSQL, a feed does not recognise the writes that its writer made before it opened.
   */
  private final int openedAt;

  private volatile boolean opened;

  MemoryFeed(
      MemoryServer server,
      String writer,
      List<String> datasets,
      Set<String> imaged,
      @Nullable String position) {
    this.imaged = imaged;
    this.writer = writer;
    this.server = server;
    this.datasets = datasets;
    openedAt = server.logEnd();
    next.set(server.visibleLogEnd());
    if (position != null && position.matches("\\d+")) {
      next.set(Integer.parseInt(position));
    } else if (position != null) {
      opening.add(new FeedEvent.HistoryLost("the position is not one of its own"));
    }
    opening.add(new FeedEvent.Position(next.toString()));
  }

  @Override
  public void awaitEvents(Consumer<FeedEvent> sink) {
    if (!opened) {
      opening.forEach(sink);
      opened = true;
    }
    int retained = server.retainedLogStart();
    if (next.get() < retained) {
      server.note(SimulatedFaultOccurrence.HISTORY_LOST);
      sink.accept(new FeedEvent.HistoryLost("its log has been purged"));
      sink.accept(new FeedEvent.Position(Integer.toString(retained)));
      next.set(retained);
    }
    while (server.logged(next.get()).filter(this::isOfNoInterest).isPresent()
        && !server.endsTransaction(next.get())) {
      next.incrementAndGet();
    }
    server
        .logged(next.get())
        .ifPresentOrElse(
            logged -> {
              if (datasets.contains(logged.change().dataset())) {
                sink.accept(
                    logged.writer().equals(writer) && next.get() >= openedAt
                        ? new FeedEvent.OwnWrite(logged.batch(), logged.change())
                        : logged.change());
              } else if (logged.change().dataset().equals(MemoryServer.HEARTBEATS)
                  && logged.writer().equals(writer)) {
                sink.accept(new FeedEvent.Heartbeat());
              }
              Row after = logged.after();
              if (imaged.contains(logged.change().dataset())) {
                sink.accept(
                    new FeedEvent.Image(
                        logged.change(),
                        logged.isNew(),
                        after == null ? null : new Value.Struct(after.values()),
                        next.toString()));
              }
              // As in a real log, a position lies between two transactions.
              if (server.endsTransaction(next.get())) {
                sink.accept(new FeedEvent.Position(Integer.toString(next.get() + 1)));
              }
              next.incrementAndGet();
            },
            server.faults::idle);
  }

  private boolean isOfNoInterest(MemoryServer.Logged logged) {
    String dataset = logged.change().dataset();
    return !datasets.contains(dataset) && !imaged.contains(dataset);
  }

  @Override
  public BooleanSupplier barrier() {
    int end = server.logEnd();
    return () -> opened && next.get() >= end;
  }

  @Override
  public boolean sendHeartbeat() {
    server.heartbeat(writer);
    return true;
  }

  @Override
  public void acknowledge(String position) {
    server.faults.beforeCall();
  }

  @Override
  public void close() {}
}
