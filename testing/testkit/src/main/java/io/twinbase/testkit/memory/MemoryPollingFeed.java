package io.twinbase.testkit.memory;

import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Announces what polling a timestamp column would find: each changed row that still exists, once
 * for each round, with the time of its last change and without its columns or its writer.
 */
final class MemoryPollingFeed implements ChangeFeed {
  private static final Duration SCAN_EVERY = Duration.ofSeconds(10);

  private final MemoryServer server;
  private final List<String> datasets;
  private volatile int next;
  private volatile boolean opened;

  MemoryPollingFeed(MemoryServer server, List<String> datasets, @Nullable String position) {
    this.server = server;
    this.datasets = datasets;
    next = position == null ? server.visibleLogEnd() : Integer.parseInt(position);
  }

  @Override
  public void awaitEvents(Consumer<FeedEvent> sink) {
    int end = server.visibleLogEnd();
    if (opened && next >= end) {
      server.faults.idle();
      return;
    }
    Map<MemoryServerContents.Address, FeedEvent.Change> latest = new LinkedHashMap<>();
    IntStream.range(next, end)
        .mapToObj(index -> server.logged(index).orElseThrow().change())
        .filter(change -> datasets.contains(change.dataset()))
        .forEach(
            change ->
                latest.put(
                    new MemoryServerContents.Address(change.dataset(), change.key()), change));
    for (FeedEvent.Change change : latest.values()) {
      if (change.kind() == FeedEvent.Kind.DELETED) {
        server.note(SimulatedFaultOccurrence.DELETE_NOT_ANNOUNCED);
      } else {
        sink.accept(
            new FeedEvent.Change(change.dataset(), change.key(), change.kind(), change.at()));
      }
    }
    sink.accept(new FeedEvent.Position(Integer.toString(end)));
    next = end;
    opened = true;
  }

  @Override
  public BooleanSupplier barrier() {
    int end = server.logEnd();
    return () -> opened && next >= end;
  }

  @Override
  public Optional<ScanPolicy> scanPolicy() {
    return Optional.of(new ScanPolicy(SCAN_EVERY, Set.of()));
  }

  @Override
  public void close() {}
}
