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
 * Reads every record that is offered to clients again and again, a page at a time, so that a change
 * which the store's feed missed still reaches the {@link ClientChangeIndex}. Like the audit of
 * mappings, it takes 2% of the time and begins a pass at most once a minute.
 */
final class ClientChangeIndexAuditor {
  private static final int PAGE = 200;
  private static final int REST_FACTOR = 49;
  private static final Duration PASS_EVERY = Duration.ofMinutes(1);

  private final PublishedDatasetCatalog publishedCatalog;
  private final Store store;
  private final ClientChangeIndex list;
  private final Clock clock;
  private final Deque<Scan> scans = new ArrayDeque<>();
  private Instant nextPass;
  private Instant nextPage = Instant.MIN;

  private record Scan(PublishedDataset published, KeyScan keys, Predicate<Key> wanted) {}

  ClientChangeIndexAuditor(
      PublishedDatasetCatalog publishedCatalog, Store store, ClientChangeIndex list, Clock clock) {
    this.publishedCatalog = publishedCatalog;
    this.store = store;
    this.list = list;
    this.clock = clock;
    nextPass = clock.instant().plus(PASS_EVERY);
  }

  /** Hands the next page to {@code reader}, if the audit has rested for long enough. */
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
    nextPage = ended.plus(Duration.between(began, ended).multipliedBy(REST_FACTOR));
  }

  /** The list's keys show edits and deletes, and the store's keys show inserts. */
  private void addScans(PublishedDataset published) {
    KeyScan listed =
        KeyScan.paged(null, (after, limit) -> list.keys(published, null, after, limit));
    scans.add(new Scan(published, listed, key -> true));
    scans.add(
        new Scan(
            published, store.scan(published.dataset(), null), key -> !list.has(published, key)));
  }
}
