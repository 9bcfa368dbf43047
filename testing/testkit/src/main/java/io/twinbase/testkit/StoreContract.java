package io.twinbase.testkit;

import static io.twinbase.testkit.TestValues.text;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.spi.AfterImageCapableStore;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.KeyScan;
import io.twinbase.spi.SnapshotCapableStore;
import io.twinbase.spi.Store;
import io.twinbase.spi.SyncedDatasets;
import io.twinbase.spi.Transaction;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Tests the behavior that the engine relies on in every store: receipts, fencing, scans and the
 * change feed. A connector's test extends {@link TableStoreContract} or {@link
 * DocumentStoreContract} and supplies its real store.
 */
public abstract class StoreContract<S extends Store> {
  /** A dataset with an integer key, in which each record has a {@code note} field. */
  protected static final Dataset ITEMS = new Dataset("items", List.of(TestValues.integer("id")));

  protected static final Dataset SEATS =
      new Dataset("seats", List.of(TestValues.varchar("hall"), TestValues.integer("seat")));
  protected static final byte[] BODY = {0, -1, 7};

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private long batches;

  protected StoreContract() {}

  /** Connects to this test's database, which starts out empty. */
  protected abstract S connect(String writer);

  /** Makes sure that records with a {@code note} can be stored. */
  protected abstract void provide(S store, Dataset dataset);

  protected abstract Dataset described(S store, Dataset dataset);

  /**
   * Begins a transaction that sets each record's note, or deletes the records if {@code note} is
   * null.
   */
  protected abstract Transaction stage(
      S store, Dataset dataset, List<Key> keys, @Nullable String note);

  protected abstract Optional<Value> noteOf(S store, Dataset dataset, Key key);

  protected abstract List<Column> imaged(S store, Dataset dataset);

  /** Configures the store to log row images of {@link #ITEMS}, if it needs that. */
  protected void allowImages() {}

  /** Configures the store so that a reader does not block a writer, if it needs that. */
  protected void allowWritesDuringReads() {}

  /** Returns false for a store whose changes are captured only by polling or from topics. */
  protected boolean hasFeed() {
    return true;
  }

  /**
   * Returns false for a store without a change log, whose feed invalidates every dataset at each
   * start.
   */
  protected boolean keepsLog() {
    return true;
  }

  /** Returns false for a store whose log does not contain whole records. */
  protected boolean logsRecords() {
    return keepsLog();
  }

  /** Returns true for a store whose feed repeats every change that has not been acknowledged. */
  protected boolean repeatsUntilAcknowledged() {
    return false;
  }

  /** Returns false for a store whose feed does not keep the order of changes to different keys. */
  protected boolean keepsOrder() {
    return true;
  }

  protected boolean holdsEmptyText() {
    return true;
  }

  protected boolean recognizesOwnWrites() {
    return false;
  }

  /**
   * Returns true for a store whose feed implements {@link
   * io.twinbase.spi.ChangeFeed#sendHeartbeat}.
   */
  protected boolean sendsHeartbeats() {
    return false;
  }

  /** Opens a store that is ready for writes. */
  protected final S open(String writer) {
    S store = closeLater(connect(writer));
    provide(store, ITEMS);
    provide(store, SEATS);
    store.fence();
    return store;
  }

  protected final <T extends AutoCloseable> T closeLater(T resource) {
    opened.push(resource);
    return resource;
  }

  protected final void commit(Transaction transaction) {
    try (transaction) {
      assertThat(transaction.commit(++batches, BODY).missed()).isEmpty();
    }
  }

  protected final FeedEventCollector listen(
      S store, @Nullable String position, Dataset... datasets) {
    assumeTrue(hasFeed(), "The store has no feed of its own");
    return closeLater(
        new FeedEventCollector(
            store.watch(
                Stream.of(datasets).map(dataset -> described(store, dataset)).toList(), position)));
  }

  @AfterEach
  final void closeAll() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }

  @Test
  final void findsNoFaultAndHidesItsOwnTables() {
    S store = open("w");
    commit(stage(store, ITEMS, List.of(Key.of(1)), "a"));
    List<Dataset> items = List.of(ITEMS);
    assertThat(store.check(new SyncedDatasets(hasFeed() ? items : List.of(), items))).isEmpty();
    listen(store, null, ITEMS).catchUp();
    assertThat(store.names()).contains("items").isSubsetOf("items", "seats");
  }

  @Test
  final void theReceiptOfTheLastCommitOutlivesItsWriter() {
    assertThat(closeLater(connect("w")).fence()).isEqualTo(BatchReceipt.NONE);
    S store = open("w");
    commit(stage(store, ITEMS, List.of(Key.of(1)), "a"));
    commit(stage(store, ITEMS, List.of(Key.of(1)), "b"));
    assertThat(closeLater(connect("w")).fence()).isEqualTo(new BatchReceipt(2, BODY));
    assertThat(closeLater(connect("another")).fence()).isEqualTo(BatchReceipt.NONE);
  }

  @Test
  final void aReceiptCanBeCommittedAlone() {
    S store = open("w");
    commit(stage(store, ITEMS, List.of(), "nothing"));
    assertThat(store.fence()).isEqualTo(new BatchReceipt(1, BODY));
  }

  @Test
  final void aTransactionThatIsNotCommittedLeavesNothing() {
    S store = open("w");
    stage(store, ITEMS, List.of(Key.of(1)), "a").close();
    assertThat(noteOf(store, ITEMS, Key.of(1))).isEmpty();
    assertThat(store.fence()).isEqualTo(BatchReceipt.NONE);
  }

  @Test
  final void aFencedWriterCannotCommit() {
    S old = open("w");
    S successor = open("w");
    assertThatThrownBy(() -> commit(stage(old, ITEMS, List.of(Key.of(1)), "late")))
        .isInstanceOf(Problem.class);
    assertThat(noteOf(successor, ITEMS, Key.of(1))).isEmpty();
    assertThat(successor.fence()).isEqualTo(BatchReceipt.NONE);
  }

  @Test
  final void aHeldSnapshotSeesOneMomentOfSeveralDatasets() {
    allowWritesDuringReads();
    S store = open("w");
    SnapshotCapableStore snapshots = assumeSnapshots(store);
    S application = open("application");
    Key item = Key.of(1);
    Key seat = Key.of(text("a"), new Value.Int(1));
    commit(stage(store, ITEMS, List.of(item), "old"));
    commit(stage(store, SEATS, List.of(seat), "old"));

    SnapshotCapableStore.HeldSnapshot snapshot =
        snapshots.holdSnapshot(List.of(described(store, ITEMS), described(store, SEATS)));
    try (snapshot) {
      assertThat(noteOf(store, ITEMS, item)).contains(text("old"));
      commit(stage(application, ITEMS, List.of(item), "new"));
      commit(stage(application, SEATS, List.of(seat), "new"));
      assertThat(noteOf(store, ITEMS, item)).contains(text("old"));
      assertThat(noteOf(store, SEATS, seat)).contains(text("old"));
    }

    assertThat(noteOf(store, SEATS, seat)).contains(text("new"));
  }

  @Test
  final void theChangesOfATransactionShareANameThatNoLaterChangeHas() {
    S store = open("w");
    assumeSnapshots(store);
    S application = open("application");
    FeedEventCollector feed = listen(store, null, ITEMS);
    feed.catchUp();

    commit(stage(application, ITEMS, List.of(Key.of(1), Key.of(2), Key.of(3)), "a"));
    List<String> first = transactionNames(feed.catchUp());
    commit(stage(application, ITEMS, List.of(Key.of(4)), "b"));
    List<String> second = transactionNames(feed.catchUp());

    assertThat(first).hasSize(1).doesNotContainNull();
    assertThat(second).hasSize(1).doesNotContainNull().doesNotContainAnyElementsOf(first);
  }

  private static SnapshotCapableStore assumeSnapshots(Store store) {
    assumeTrue(
        store instanceof SnapshotCapableStore snapshots && snapshots.whyNoSnapshots().isEmpty(),
        "The store cannot hold a snapshot");
    return (SnapshotCapableStore) store;
  }

  private static List<String> transactionNames(List<FeedEvent> events) {
    return events.stream()
        .filter(FeedEvent.Change.class::isInstance)
        .map(event -> ((FeedEvent.Change) event).transaction())
        .distinct()
        .toList();
  }

  @Test
  final void keysThatLookAlikeStayApart() {
    S store = open("w");
    List<Key> keys =
        Stream.of(
                "a,1",
                "a",
                "",
                "..",
                "../x",
                "a/b",
                "%2F",
                "'; DROP TABLE seats; --",
                "$gt",
                "é🍵",
                "7")
            .filter(hall -> holdsEmptyText() || !hall.isEmpty())
            .map(hall -> Key.of(text(hall), new Value.Int(-1)))
            .toList();
    FeedEventCollector collector = listen(store, null, SEATS);
    keys.forEach(key -> commit(stage(store, SEATS, List.of(key), "of " + key)));
    keys.forEach(key -> assertThat(noteOf(store, SEATS, key)).contains(text("of " + key)));
    assertThat(store.scan(SEATS, null).next(100)).containsExactlyInAnyOrderElementsOf(keys);
    List<FeedEvent> events = collector.catchUp();
    if (keepsLog()) {
      assertAnnounced(events, keys);
    }
  }

  @Test
  final void aScanEndsWhileRecordsKeepComing() {
    S store = open("w");
    commit(stage(store, ITEMS, List.of(Key.of(1)), "x"));
    KeyScan scan = store.scan(ITEMS, null);
    assertThat(scan.next(2)).containsExactly(Key.of(1));
    commit(stage(store, ITEMS, List.of(Key.of(2)), "x"));
    assertThat(scan.next(2)).isEmpty();
  }

  @Test
  final void aScanResumesAfterAnyKey() {
    S store = open("w");
    List<Key> keys =
        Stream.of("b", "C", "a")
            .flatMap(
                hall ->
                    LongStream.of(10, 9, 100)
                        .mapToObj(seat -> Key.of(text(hall), new Value.Int(seat))))
            .toList();
    commit(stage(store, SEATS, keys, "x"));
    List<Key> listed = new ArrayList<>();
    for (List<Key> page = store.scan(SEATS, null).next(2);
        !page.isEmpty();
        page = store.scan(SEATS, listed.get(listed.size() - 1)).next(2)) {
      assertThat(page)
          .hasSizeLessThanOrEqualTo(2)
          .doesNotContainAnyElementsOf(listed.isEmpty() ? List.of(Key.NONE) : listed);
      listed.addAll(page);
    }
    assertThat(listed).containsExactlyInAnyOrderElementsOf(keys);
    assertThat(store.scan(ITEMS, null).next(2)).isEmpty();
  }

  @Test
  final void theFeedAnnouncesEachChangeWithItsTime() {
    S store = open("w");
    S application = open("application");
    commit(stage(application, ITEMS, List.of(Key.of(1), Key.of(2), Key.of(3)), "before"));
    FeedEventCollector collector = listen(store, null, ITEMS);
    assertThat(collector.catchUp()).isEmpty();

    Instant began = store.now().truncatedTo(ChronoUnit.SECONDS);
    // Poll again, because a polling feed knows only that a change came after its previous poll.
    collector.catchUp();
    commit(stage(application, ITEMS, List.of(Key.of(4)), "new"));
    commit(stage(application, ITEMS, List.of(Key.of(1)), "edited"));
    commit(stage(application, SEATS, List.of(Key.of(text("a"), new Value.Int(1))), "not watched"));
    commit(stage(application, ITEMS, List.of(Key.of(2)), null));
    List<FeedEvent> events = collector.catchUp();

    assertAnnounced(events, List.of(Key.of(4), Key.of(1), Key.of(2)));
    Map<Key, FeedEvent.Change> last = new HashMap<>();
    events.stream()
        .map(FeedEvent.Change.class::cast)
        .forEach(change -> last.put(change.key(), change));
    for (FeedEvent.Change change : last.values()) {
      assertThat(change.at()).isBetween(began, store.now().plusMillis(1));
      assertThat(change.kind() == FeedEvent.Kind.DELETED)
          .isEqualTo(keepsLog() && change.key().equals(Key.of(2)));
    }
  }

  @Test
  final void aFeedResumesWhereItsPositionLeftOff() {
    S store = open("w");
    S application = open("application");
    FeedEventCollector first = listen(store, null, ITEMS);
    commit(stage(application, ITEMS, List.of(Key.of(1)), "heard"));
    first.catchUp();
    if (repeatsUntilAcknowledged()) {
      first.feed().acknowledge(first.position());
    }
    first.close();
    commit(stage(application, ITEMS, List.of(Key.of(2)), "while away"));

    List<FeedEvent> events = listen(open("w"), first.position(), ITEMS).catchUp();
    if (keepsLog()) {
      assertThat(events).hasSize(1);
      assertThat(FeedEventCollector.keys(events)).containsExactly(Key.of(2));
    } else {
      assertThat(events).contains(new FeedEvent.DatasetInvalidated("items"));
    }
  }

  @Test
  final void aFeedWithALogGivesEachImageOnce() {
    S store = open("w");
    assertThat(store instanceof AfterImageCapableStore).isEqualTo(logsRecords());
    if (store instanceof AfterImageCapableStore imageSource) {
      allowImages();
      assertThat(imageSource.whyNoImages(ITEMS.name(), imaged(store, ITEMS))).isEmpty();
      imageSource.showImages(Map.of(ITEMS.name(), imaged(store, ITEMS)));
      FeedEventCollector first = listen(store, null, ITEMS);
      Stream.of("100", "0", "100")
          .forEach(note -> commit(stage(store, ITEMS, List.of(Key.of(1)), note)));
      assertThat(images(first)).containsExactly("new 100", "0", "100");
      first.close();
      commit(stage(store, ITEMS, List.of(Key.of(1)), null));
      assertThat(images(listen(store, first.position(), ITEMS))).containsExactly("gone");
    }
  }

  @Test
  final void anImageOfOurOwnWriteIsNeverTakenForAnApplicationsAfterARestart() {
    S store = open("w");
    if (store instanceof AfterImageCapableStore imageSource) {
      allowImages();
      Map<String, List<Column>> columns = Map.of(ITEMS.name(), imaged(store, ITEMS));
      imageSource.showImages(columns);
      FeedEventCollector first = listen(store, null, ITEMS);
      first.catchUp();
      first.close();
      commit(stage(store, ITEMS, List.of(Key.of(1)), "ours"));
      commit(stage(open("application"), ITEMS, List.of(Key.of(2)), "theirs"));
      S restarted = open("w");
      ((AfterImageCapableStore) restarted).showImages(columns);
      assertThat(
              listen(restarted, first.position(), ITEMS).catchUp().stream()
                  .filter(FeedEvent.Image.class::isInstance)
                  .map(event -> ((FeedEvent.Image) event).author())
                  .toList())
          .isIn(
              List.of(FeedEvent.Author.THIS_SYNC, FeedEvent.Author.APPLICATION),
              List.of(FeedEvent.Author.UNKNOWN, FeedEvent.Author.UNKNOWN));
    }
  }

  private void assertAnnounced(List<FeedEvent> events, List<Key> keys) {
    assertThat(FeedEventCollector.keys(events)).containsExactlyInAnyOrderElementsOf(keys);
    if (keepsOrder()) {
      assertThat(FeedEventCollector.keys(events)).isEqualTo(keys);
    }
  }

  private static List<String> images(FeedEventCollector collector) {
    return collector.catchUp().stream()
        .filter(FeedEvent.Image.class::isInstance)
        .map(FeedEvent.Image.class::cast)
        .map(
            image ->
                image.after() == null
                    ? "gone"
                    : (image.isNew() ? "new " : "")
                        + Values.text(requireNonNull(image.after().find("note"))))
        .toList();
  }

  @Test
  final void aHeartbeatComesBackThroughTheFeedAndLeavesTheReceiptAlone() {
    S store = open("w");
    commit(stage(store, ITEMS, List.of(Key.of(1)), "a"));
    FeedEventCollector collector = listen(store, null, ITEMS);
    collector.catchUp();
    for (int round = 0; round < 2; round++) {
      assertThat(collector.feed().sendHeartbeat()).isEqualTo(sendsHeartbeats());
      assertThat(Set.copyOf(collector.catchUp()))
          .isEqualTo(sendsHeartbeats() ? Set.of(new FeedEvent.Heartbeat()) : Set.of());
    }
    commit(stage(store, ITEMS, List.of(Key.of(1)), "b"));
    assertThat(collector.catchUp()).doesNotContain(new FeedEvent.Heartbeat());
    assertThat(store.fence()).isEqualTo(new BatchReceipt(2, BODY));
  }

  @Test
  final void anUnknownPositionIsLostHistory() {
    assertThat(listen(open("w"), "elsewhere", ITEMS).catchUp())
        .anyMatch(
            keepsLog()
                ? FeedEvent.HistoryLost.class::isInstance
                : new FeedEvent.DatasetInvalidated("items")::equals);
  }

  @Test
  final void whatItInstalledIsRemovedAndNothingElse() {
    S store = open("w");
    S another = open("another");
    FeedEventCollector collector = listen(store, null, ITEMS);
    commit(stage(store, ITEMS, List.of(Key.of(1)), "a"));
    commit(stage(another, ITEMS, List.of(Key.of(2)), "b"));
    collector.close();
    S namesake = closeLater(connect("w"));
    S unused = closeLater(connect("unused"));
    assertThat(namesake.hasReceipt()).isTrue();
    assertThat(unused.hasReceipt()).isFalse();
    assertThat(unused.hasCapture()).isFalse();
    // This commit shows that the checks above have not fenced the writer.
    commit(stage(store, ITEMS, List.of(Key.of(3)), "c"));
    store.unwatch();
    assertThat(store.removeReceipt()).isNotEmpty();
    assertThat(namesake.hasReceipt()).isFalse();
    assertThat(namesake.hasCapture()).isFalse();
    assertThat(store.unwatch()).isEmpty();
    assertThat(store.removeReceipt()).isEmpty();
    assertThat(store.retainedBytes()).isEmpty();
    assertThat(another.fence().batch()).isEqualTo(2);
    assertThat(noteOf(store, ITEMS, Key.of(1))).contains(text("a"));
  }

  @Test
  final void onlyThisWritersOwnChangesAreEchoesAndOfTheirBatch() {
    S store = open("w");
    S other = open("other");
    commit(stage(other, ITEMS, List.of(Key.of(1)), "before"));
    FeedEventCollector collector = listen(store, null, ITEMS);
    for (int batch = 2; batch <= 5; batch++) {
      commit(stage(batch % 2 == 0 ? other : store, ITEMS, List.of(Key.of(batch)), "new"));
    }
    List<FeedEvent> events = collector.catchUp();
    assertThat(FeedEventCollector.keys(events))
        .containsExactlyInAnyOrder(Key.of(2), Key.of(3), Key.of(4), Key.of(5));
    assertThat(
            events.stream()
                .filter(FeedEvent.OwnWrite.class::isInstance)
                .map(FeedEvent.OwnWrite.class::cast)
                .map(ownWrite -> Map.entry(ownWrite.batch(), ownWrite.change().key())))
        .isEqualTo(
            recognizesOwnWrites()
                ? List.of(Map.entry(3L, Key.of(3)), Map.entry(5L, Key.of(5)))
                : List.of());
  }
}
