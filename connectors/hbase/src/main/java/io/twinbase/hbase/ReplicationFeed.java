package io.twinbase.hbase;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.Problem;
import io.twinbase.spi.Cadence;
import io.twinbase.spi.Feed;
import io.twinbase.spi.FeedEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.replication.ReplicationPeerDescription;
import org.apache.hadoop.hbase.util.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * Polls the {@link ChangeLog}. A position is its history, its last entry that was read, and the age
 * of each table.
 */
final class ReplicationFeed implements Feed {
  private static final Duration POLL = Duration.ofMillis(20);
  private static final Duration LOOK_EVERY = Duration.ofSeconds(3);
  private static final Duration FIRST_BARRIER = Duration.ofMinutes(5);

  private final String store;
  private final Peer peer;
  private final Map<String, RowKeys> keys = new LinkedHashMap<>();
  private final Cadence cadence = new Cadence(POLL);
  private final Barriers barriers;
  private final List<FeedEvent> pending = new ArrayList<>();
  private final String history;
  private final Map<String, Long> ages = new TreeMap<>();
  private Instant lookedAt = Instant.EPOCH;
  private String announced = "";
  private long reached;
  private long pruned;

  /** A position, taken apart. */
  record Place(String history, long entry, Map<String, Long> ages) {
    static Optional<Place> parse(@Nullable String position) {
      if (position == null || !position.matches("hbase \\S+ \\d{1,18}( \\S+=\\d{1,18})*+")) {
        return Optional.empty();
      }
      List<String> words = List.of(position.split(" ", -1));
      return Optional.of(
          new Place(
              words.get(1),
              Long.parseLong(words.get(2)),
              words.stream()
                  .skip(3)
                  .map(word -> word.split("=", -1))
                  .collect(Collectors.toMap(pair -> pair[0], pair -> Long.parseLong(pair[1])))));
    }

    String token() {
      return "hbase "
          + history
          + " "
          + entry
          + ages.entrySet().stream()
              .map(age -> " " + age.getKey() + "=" + age.getValue())
              .collect(joining());
    }
  }

  /** The peer has been installed. */
  ReplicationFeed(String store, Peer peer, List<RowKeys> watched, @Nullable String position) {
    this.store = store;
    this.peer = peer;
    watched.forEach(table -> keys.put(table.dataset().name(), table));
    barriers = new Barriers(peer.cluster(), Bytes.toBytes(peer.family()));
    ChangeLog.Page head = peer.log().after(0);
    history = head.history();
    Optional<Place> saved = Place.parse(position);
    keys.keySet()
        .forEach(
            table ->
                ages.put(
                    table,
                    saved
                        .map(place -> place.ages().get(table))
                        .orElseGet(() -> peer.tables().age(table))));
    Optional<Place> resumed =
        saved.filter(place -> place.history().equals(history) && place.entry() <= head.last());
    reached = resumed.map(Place::entry).orElse(head.last());
    if (resumed.isEmpty()) {
      skipToThePresent();
      Optional.ofNullable(position)
          .ifPresent(
              lost ->
                  pending.add(
                      new FeedEvent.Gap(
                          "its replication peer or its log is not the one that was last read")));
    }
    pruned = resumed.map(Place::entry).orElse(reached);
  }

  /** A new peer begins with whatever the write-ahead logs still have. */
  private void skipToThePresent() {
    Instant deadline = Instant.now().plus(FIRST_BARRIER);
    long start = reached;
    for (BooleanSupplier passed = barriers.raise(keys.keySet()); !passed.getAsBoolean(); ) {
      requireRunning();
      if (Instant.now().isAfter(deadline)) {
        throw broken(
            "passes nothing on",
            "See that every region server has twinbase-hbase-endpoint.jar, and their logs.");
      }
      cadence.take(() -> read(event -> {}));
    }
    peer.log().prune(start, reached);
  }

  @Override
  public void pump(Consumer<FeedEvent> sink) {
    cadence.take(
        () -> {
          if (lookedAt.plus(LOOK_EVERY).isBefore(Instant.now()) || cadence.isAwaited()) {
            look();
          }
          pending.forEach(sink);
          pending.clear();
          return read(
              event -> {
                if (!(event instanceof FeedEvent.Position place)
                    || !place.token().equals(announced)) {
                  announce(event, sink);
                }
              });
        });
  }

  private void announce(FeedEvent event, Consumer<FeedEvent> sink) {
    announced = event instanceof FeedEvent.Position place ? place.token() : announced;
    sink.accept(event);
  }

  /** Says whether it came to the end. */
  private boolean read(Consumer<FeedEvent> sink) {
    ChangeLog.Page page = peer.log().after(reached);
    if (!page.history().equals(history) || page.last() < reached) {
      throw broken("has lost its log", "The next start reads all records again.");
    }
    List<ChangeLog.Line> lines = new ArrayList<>();
    for (; page.entries().containsKey(reached + 1); reached++) {
      lines.addAll(page.entries().get(reached + 1));
    }
    if (lines.isEmpty() && page.last() > reached) {
      sink.accept(new FeedEvent.Gap("changes have waited in its log for over a week"));
      reached = page.last();
      barriers.dropAll();
    }
    for (ChangeLog.Line line : lines) {
      RowKeys table = keys.get(line.table());
      if (table != null && line.barrier().isEmpty()) {
        sink.accept(
            new FeedEvent.Change(
                line.table(),
                table.keyOf(line.row().value()),
                line.removesRow() ? FeedEvent.Kind.DELETED : FeedEvent.Kind.TOUCHED,
                line.at()));
      }
    }
    sink.accept(new FeedEvent.Position(new Place(history, reached, ages).token()));
    lines.forEach(barriers::heard);
    return reached >= page.last();
  }

  /** The log says nothing of a drop or a truncate, nor that it is no longer filled. */
  private void look() {
    lookedAt = Instant.now();
    requireRunning();
    Predicate<String> followed = peer.followed();
    for (String table : keys.keySet()) {
      long age = peer.tables().age(table);
      if (!followed.test(table)) {
        throw broken("no longer follows table " + table, "The next start mends that.");
      } else if (!Objects.equals(ages.put(table, age), age)
          && !peer.tables().hasCellBefore(table, age)) {
        pending.add(new FeedEvent.Wipe(table));
        barriers.dropAll();
      }
    }
  }

  private void requireRunning() {
    if (peer.find().filter(ReplicationPeerDescription::isEnabled).isEmpty()) {
      throw broken(
          "is disabled, or has been removed",
          "Run enable_peer in HBase's shell. One that is missing is made again.");
    }
  }

  private Problem broken(String what, String fix) {
    return Problem.unreachable(
        "The replication peer " + peer.id() + " of store " + store + " " + what + ".", fix, null);
  }

  @Override
  public BooleanSupplier barrier() {
    BooleanSupplier passed = barriers.raise(keys.keySet());
    BooleanSupplier looked = cadence.barrier();
    return () -> looked.getAsBoolean() && passed.getAsBoolean();
  }

  @Override
  public void acknowledge(String position) {
    long entry = Place.parse(position).orElseThrow().entry();
    peer.log().prune(pruned, entry);
    pruned = entry;
  }

  @Override
  public void close() {
    cadence.close();
  }
}
