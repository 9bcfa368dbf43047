package io.twinbase.hub;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.capture.FeedReader;
import io.twinbase.kernel.runtime.ThreadScheduler;
import io.twinbase.kernel.store.ClockSkew;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.KeyScan;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the list of changes up with the store's feed, from a start until a fault. One thread does
 * the work.
 */
final class ClientChangeIndexUpdater implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ClientChangeIndexUpdater.class);
  private static final int BATCH = 1000;
  private static final Duration IDLE = Duration.ofMillis(250);
  private static final Duration AWAITED = Duration.ofMillis(2);
  private static final Duration SAVE_EVERY = Duration.ofSeconds(1);
  private static final Duration TIDY_EVERY = Duration.ofSeconds(15);

  private final PublishedDatasetCatalog publishedCatalog;
  private final Store store;
  private final ClientChangeIndex list;
  private final Clock clock;
  private final ThreadScheduler threads;
  private final FeedReader pump;
  private final Optional<ClientChangeIndexAuditor> audit;
  private final Queue<CompletableFuture<Void>> asking = new ConcurrentLinkedQueue<>();
  private final Set<Map.Entry<PublishedDataset, Key>> suspects = ConcurrentHashMap.newKeySet();
  private final Deque<Waiting> waiting = new ArrayDeque<>();
  private final Set<PublishedDataset> doubted = new LinkedHashSet<>();
  private volatile boolean closed;
  private @Nullable String unsaved;
  private Instant nextSave = Instant.MIN;
  private Instant nextTidy = Instant.MIN;
  private Instant nextSweep = Instant.MIN;

  private record Waiting(BooleanSupplier barrier, List<CompletableFuture<Void>> callers) {}

  /** A table is no longer as it was described. */
  static final class SchemaOutdated extends RuntimeException {
    private SchemaOutdated() {
      super(null, null, false, false);
    }
  }

  ClientChangeIndexUpdater(
      PublishedDatasetCatalog publishedCatalog,
      Store store,
      ClientChangeIndex list,
      Clock clock,
      ThreadScheduler threads,
      boolean audits) {
    this.publishedCatalog = publishedCatalog;
    this.store = store;
    this.list = list;
    this.clock = clock;
    this.threads = threads;
    audit =
        audits
            ? Optional.of(new ClientChangeIndexAuditor(publishedCatalog, store, list, clock))
            : Optional.empty();
    Optional<String> position = list.position();
    pump =
        new FeedReader(
            publishedCatalog.spec().store(),
            store.watch(publishedCatalog.watched(), position.orElse(null)),
            threads);
    if (position.isEmpty()) {
      doubted.addAll(publishedCatalog.publishedDatasets());
    }
    pump.start();
  }

  /**
   * Comes true once the list has all that was committed before this call. Any thread may call it.
   */
  CompletableFuture<Void> whenCaughtUp() {
    CompletableFuture<Void> fresh = new CompletableFuture<>();
    asking.add(fresh);
    if (closed) {
      fresh.cancel(false);
    }
    threads.wake();
    return fresh;
  }

  /**
   * For records that a reader has found to differ from the list, as the feed may never tell. Any
   * thread may call it.
   */
  void recheck(PublishedDataset published, List<Key> keys) {
    keys.forEach(key -> suspects.add(Map.entry(published, key)));
  }

  /** Takes what has arrived, and then waits a little. */
  void turn() {
    tidyNowAndThen();
    List<CompletableFuture<Void>> callers =
        Stream.generate(asking::poll).takeWhile(Objects::nonNull).toList();
    if (!callers.isEmpty()) {
      waiting.add(new Waiting(pump.feed().barrier(), callers));
    }
    long passed = waiting.stream().takeWhile(each -> each.barrier().getAsBoolean()).count();
    Optional<Throwable> crash = pump.crash();
    if (crash.isPresent()) {
      // Reading every record again loses nothing here, because the change list keeps no history.
      list.position(null);
      throw new IllegalStateException("The change feed has failed", crash.get());
    }
    take(pump.drain());
    audit.ifPresent(its -> its.workWhenDue(this::reread));
    save();
    for (long i = 0; i < passed; i++) {
      waiting.remove().callers().forEach(caller -> caller.complete(null));
    }
    threads.pause(waiting.isEmpty() ? IDLE : AWAITED);
  }

  private void tidyNowAndThen() {
    Instant now = clock.instant();
    if (now.isAfter(nextTidy)) {
      nextTidy = now.plus(TIDY_EVERY);
      pump.correctBy(ClockSkew.ahead(store, clock::instant));
      list.forget(now.minus(publishedCatalog.spec().retention()));
    }
    pump.feed()
        .scanPolicy()
        .filter(scanPolicy -> now.isAfter(nextSweep))
        .ifPresent(
            scanPolicy -> {
              nextSweep = now.plus(scanPolicy.every());
              doubted.addAll(publishedCatalog.publishedDatasets());
            });
  }

  private void take(List<FeedEvent> events) {
    Map<PublishedDataset, Map<Key, Instant>> changed = new LinkedHashMap<>();
    Instant now = clock.instant();
    for (Map.Entry<PublishedDataset, Key> suspect : List.copyOf(suspects)) {
      suspects.remove(suspect);
      changed
          .computeIfAbsent(suspect.getKey(), unused -> new LinkedHashMap<>())
          .put(suspect.getValue(), now);
    }
    for (FeedEvent event : events) {
      if (event instanceof FeedEvent.Change change) {
        publishedCatalog
            .find(change.dataset())
            .ifPresent(
                published ->
                    changed
                        .computeIfAbsent(published, unused -> new LinkedHashMap<>())
                        .put(change.key(), pump.estimate(change, now)));
        if (change.kind() != FeedEvent.Kind.TOUCHED) {
          doubted.addAll(publishedCatalog.cascades().getOrDefault(change.dataset(), Set.of()));
        }
      } else if (event instanceof FeedEvent.DatasetInvalidated invalidated) {
        invalidate(invalidated.dataset());
      } else if (event instanceof FeedEvent.Recomputed recomputed) {
        invalidate(recomputed.dataset());
      } else if (event instanceof FeedEvent.DatasetWiped wiped) {
        invalidate(wiped.dataset());
        list.invalidateVersions();
      } else if (event instanceof FeedEvent.HistoryLost) {
        doubted.addAll(publishedCatalog.publishedDatasets());
        list.invalidateVersions();
      } else if (event instanceof FeedEvent.Position position) {
        unsaved = position.token();
      }
    }
    if (store instanceof TableStore tables
        && doubted.stream()
            .anyMatch(
                published ->
                    !tables
                        .describe(published.name())
                        .equals(Optional.ofNullable(published.table())))) {
      throw new SchemaOutdated();
    }
    changed.forEach(this::refresh);
    if (!doubted.isEmpty()) {
      // Once this commit is through, the doubt's cause is visible.
      store.fence();
      doubted.forEach(this::rescan);
      doubted.clear();
    }
  }

  private void invalidate(String dataset) {
    publishedCatalog.find(dataset).ifPresent(doubted::add);
    doubted.addAll(publishedCatalog.cascades().getOrDefault(dataset, Set.of()));
  }

  /** First the records that the list has, which finds edits and deletes, and then the others. */
  private void rescan(PublishedDataset published) {
    for (KeyScan scan :
        List.of(
            KeyScan.paged(null, (after, limit) -> list.keys(published, null, after, limit)),
            lacking(published))) {
      for (List<Key> page = scan.next(BATCH); !page.isEmpty(); page = scan.next(BATCH)) {
        reread(published, page);
        threads.pause(Duration.ZERO);
      }
    }
  }

  private void reread(PublishedDataset published, List<Key> keys) {
    Instant now = clock.instant();
    refresh(
        published,
        keys.stream()
            .collect(
                Collectors.toMap(
                    key -> key, key -> now, (first, again) -> first, LinkedHashMap::new)));
  }

  private KeyScan lacking(PublishedDataset published) {
    KeyScan all = store.scan(published.dataset(), null);
    return limit ->
        Stream.generate(() -> all.next(limit))
            .takeWhile(page -> !page.isEmpty())
            .map(page -> page.stream().filter(key -> !list.has(published, key)).toList())
            .filter(page -> !page.isEmpty())
            .findFirst()
            .orElse(List.of());
  }

  private void refresh(PublishedDataset published, Map<Key, Instant> changed) {
    List<Key> keys = List.copyOf(changed.keySet());
    try {
      if (keys.size() <= BATCH) {
        list.note(published, changed, published.in(store).read(keys));
        return;
      }
    } catch (StoreRefusedException refusal) {
      if (refusal.kind() != StoreRefusedException.Kind.MISFIT) {
        throw refusal;
      } else if (keys.size() == 1) {
        LOG.warn(
            "A record of {} is too large or cannot be read, so clients do not get it",
            published.name());
        list.touch(published, keys.get(0));
        return;
      }
    }
    for (List<Key> half :
        List.of(keys.subList(0, keys.size() / 2), keys.subList(keys.size() / 2, keys.size()))) {
      Map<Key, Instant> some = new LinkedHashMap<>();
      half.forEach(key -> some.put(key, requireNonNull(changed.get(key))));
      refresh(published, some);
    }
  }

  /** The changes before it are in the list by now. */
  private void save() {
    String position = unsaved;
    if (position != null && clock.instant().isAfter(nextSave)) {
      if (!list.position().equals(Optional.of(position))) {
        list.position(position);
        pump.feed().acknowledge(position);
      }
      unsaved = null;
      nextSave = clock.instant().plus(SAVE_EVERY);
    }
  }

  @Override
  public void close() {
    closed = true;
    pump.close();
    Stream.concat(asking.stream(), waiting.stream().flatMap(each -> each.callers().stream()))
        .forEach(caller -> caller.cancel(false));
  }
}
