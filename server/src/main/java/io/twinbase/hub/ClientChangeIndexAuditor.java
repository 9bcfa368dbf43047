package io.twinbase.hub;

import io.twinbase.core.value.Key;
import io.twinbase.spi.KeyScan;
import io.twinbase.spi.Store;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/**
 * Continually rereads every published record, a page at a time, so that a change which the store's
 * change feed missed still reaches the {@link ClientChangeIndex}. Like the audit of mappings, it
 * uses 2% of the time and begins a pass at most once a minute.
 */
final class ClientChangeIndexAuditor {
  private static final int PAGE = 200;
  private static final int IDLE_FACTOR = 49;
  private static final Duration PASS_EVERY = Duration.ofMinutes(1);

  private final PublishedDatasetCatalog publishedCatalog;
  private final Store store;
  private final ClientChangeIndex index;
  private final Clock clock;
  private final Deque<Scan> scans = new ArrayDeque<>();
  private Instant nextPass;
  private Instant nextPage = Instant.MIN;

  private record Scan(PublishedDataset published, KeyScan keys, Predicate<Key> wanted) {}

  ClientChangeIndexAuditor(
      PublishedDatasetCatalog publishedCatalog, Store store, ClientChangeIndex index, Clock clock) {
    this.publishedCatalog = publishedCatalog;
    this.store = store;
    this.index = index;
    this.clock = clock;
    nextPass = clock.instant().plus(PASS_EVERY);
  }

  /** Passes the next page of keys to {@code reader}, if the audit has been idle for long enough. */
  void workWhenDue(BiConsumer<PublishedDataset, List<Key>> reader) {
    Instant began = clock.instant();
    if (scans.isEmpty() && began.isAfter(nextPass)) {
      nextPass = began.plus(PASS_EVERY);
      publishedCatalog.publishedDatasets().forEach(this::addScans);
    }
    Scan scan = scans.peek();
    if (scan == null || began.isBefore(nextPage)) {
      return;
    }
    List<Key> page = scan.keys().next(PAGE);
    List<Key> wanted = page.stream().filter(scan.wanted()).toList();
    if (page.isEmpty()) {
      scans.remove();
    } else if (!wanted.isEmpty()) {
      reader.accept(scan.published(), wanted);
    }
    Instant ended = clock.instant();
    nextPage = ended.plus(Duration.between(began, ended).multipliedBy(IDLE_FACTOR));
  }

  /**
   * Queues two scans: the index's keys reveal edits and deletes, and the store's keys reveal
   * inserts.
   */
  private void addScans(PublishedDataset published) {
    KeyScan listed =
        KeyScan.paged(null, (after, limit) -> index.keys(published, null, after, limit));
    scans.add(new Scan(published, listed, key -> true));
    scans.add(
        new Scan(
            published, store.scan(published.dataset(), null), key -> !index.has(published, key)));
  }
}
