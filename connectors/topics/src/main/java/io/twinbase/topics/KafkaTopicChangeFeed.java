package io.twinbase.topics;

import io.twinbase.core.schema.Dataset;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Announces the keys in change topics. A log may show a commit a moment before reads do, and a
 * topic has no way to tell, so each fresh change is announced a second time a little later.
 */
final class KafkaTopicChangeFeed implements ChangeFeed {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaTopicChangeFeed.class);
  private static final Duration POLL = Duration.ofMillis(20);
  private static final Duration LIST_EVERY = Duration.ofSeconds(2);
  private static final Duration REPEAT_AFTER = Duration.ofSeconds(2);
  private static final Duration FRESH = Duration.ofMinutes(1);

  private static final FeedEvent DELETED =
      new FeedEvent.HistoryLost("one of its topics was deleted");

  private final GrouplessKafkaConsumer grouplessKafkaConsumer;
  private final TopicNameResolver names;
  private final ChangeMessageParser parser;
  private final Map<TopicPartition, Long> offsets = new HashMap<>();
  private final Deque<DelayedRepeat> repeats = new ArrayDeque<>();
  private final List<FeedEvent> unsaid = new ArrayList<>();
  private final ReentrantLock turn = new ReentrantLock(true);
  private final AtomicLong asked = new AtomicLong();
  private volatile long answered;
  private volatile boolean closed;
  private @Nullable BarrierOffsets goal;
  private Instant nextList = Instant.EPOCH;
  private Map<TopicPartition, Long> told = Map.of();

  private record DelayedRepeat(Instant due, List<FeedEvent> changes, String position) {}

  private record BarrierOffsets(long barrier, Map<TopicPartition, Long> ends) {}

  KafkaTopicChangeFeed(
      String store,
      GrouplessKafkaConsumer grouplessKafkaConsumer,
      TopicNameResolver names,
      @Nullable String position) {
    this.grouplessKafkaConsumer = grouplessKafkaConsumer;
    this.names = names;
    parser = new ChangeMessageParser(store, names);
    Optional<TopicFeedPosition> saved =
        Optional.ofNullable(position)
            .flatMap(token -> TopicFeedPosition.parse(grouplessKafkaConsumer.addresses, token));
    if (position != null && saved.isEmpty()) {
      unsaid.add(new FeedEvent.HistoryLost("its 'capture' has changed"));
    }
    TopicFeedPosition from =
        saved.orElse(new TopicFeedPosition(grouplessKafkaConsumer.addresses, Set.of(), Map.of()));
    List<TopicPartition> partitions = partitions();
    if (from.offsets().keySet().stream()
        .anyMatch(
            known -> !names.tablesIn(known.topic()).isEmpty() && !partitions.contains(known))) {
      unsaid.add(DELETED);
    }
    Map<TopicPartition, Long> starts =
        new HashMap<>(grouplessKafkaConsumer.call(consumer -> consumer.endOffsets(partitions)));
    starts.replaceAll(
        (partition, end) ->
            from.offsets()
                .getOrDefault(
                    partition,
                    names.tablesIn(partition.topic()).stream()
                            .anyMatch(table -> from.tables().contains(table.name()))
                        ? 0
                        : end));
    follow(starts);
    names.tables().stream()
        .filter(
            table ->
                partitions.stream()
                    .noneMatch(partition -> names.tablesIn(partition.topic()).contains(table)))
        .forEach(
            table ->
                LOG.warn(
                    "Table {}.{} has no topic {} yet. Its changes cross only once it has",
                    store,
                    table.name(),
                    names.of(table)));
    unsaid.add(new FeedEvent.Position(position()));
  }

  private List<TopicPartition> partitions() {
    return grouplessKafkaConsumer.partitions().stream()
        .filter(partition -> !names.tablesIn(partition.topic()).isEmpty())
        .toList();
  }

  private void follow(Map<TopicPartition, Long> starts) {
    offsets.putAll(starts);
    grouplessKafkaConsumer.call(
        consumer -> {
          consumer.assign(List.copyOf(offsets.keySet()));
          starts.forEach(consumer::seek);
          return true;
        });
  }

  private String position() {
    told = Map.copyOf(offsets);
    return new TopicFeedPosition(
            grouplessKafkaConsumer.addresses,
            names.tables().stream().map(Dataset::name).collect(Collectors.toSet()),
            told)
        .token();
  }

  @Override
  public void pump(Consumer<FeedEvent> sink) {
    turn.lock();
    try {
      if (!closed) {
        read();
      }
    } finally {
      turn.unlock();
    }
    unsaid.forEach(sink);
    unsaid.clear();
    if (goal != null
        && goal.ends().entrySet().stream()
            .allMatch(
                end -> offsets.getOrDefault(end.getKey(), Long.MAX_VALUE) >= end.getValue())) {
      answered = goal.barrier();
      goal = null;
    }
  }

  private void read() {
    long wanted = asked.get();
    boolean aims = goal == null && wanted > answered;
    if (aims || Instant.now().isAfter(nextList)) {
      lookForPartitions();
    }
    if (aims) {
      goal =
          new BarrierOffsets(
              wanted,
              grouplessKafkaConsumer.call(consumer -> consumer.endOffsets(offsets.keySet())));
    }
    List<FeedEvent> events = new ArrayList<>();
    poll(events).forEach(message -> events.addAll(parser.eventsOf(message)));
    unsaid.addAll(events);
    Instant now = Instant.now();
    List<FeedEvent> fresh =
        events.stream()
            .filter(
                event ->
                    event instanceof FeedEvent.Change change
                        && change.at().isAfter(now.minus(FRESH)))
            .toList();
    if (!offsets.equals(told)) {
      repeats.add(
          new DelayedRepeat(fresh.isEmpty() ? now : now.plus(REPEAT_AFTER), fresh, position()));
    }
    // A wipe that was heard again at the next start would pause its mapping again.
    boolean atOnce = events.stream().anyMatch(FeedEvent.DatasetWiped.class::isInstance);
    while (!repeats.isEmpty() && (atOnce || !repeats.element().due().isAfter(now))) {
      unsaid.addAll(repeats.element().changes());
      unsaid.add(new FeedEvent.Position(repeats.remove().position()));
    }
  }

  /** This is also how brokers that are down are found to be, as a poll only brings nothing. */
  private void lookForPartitions() {
    nextList = Instant.now().plus(LIST_EVERY);
    Set<TopicPartition> present = Set.copyOf(partitions());
    boolean lost = offsets.keySet().retainAll(present);
    if (lost) {
      unsaid.add(DELETED);
    }
    if (lost || present.size() > offsets.size()) {
      follow(
          present.stream()
              .filter(partition -> !offsets.containsKey(partition))
              .collect(Collectors.toMap(partition -> partition, partition -> 0L)));
    }
  }

  private Iterable<ConsumerRecord<byte[], byte[]>> poll(List<FeedEvent> events) {
    if (offsets.isEmpty()) {
      LockSupport.parkNanos(POLL.toNanos());
      return List.of();
    }
    return grouplessKafkaConsumer.call(
        consumer -> {
          try {
            ConsumerRecords<byte[], byte[]> polled = consumer.poll(POLL);
            offsets.replaceAll((partition, before) -> consumer.position(partition));
            return polled;
          } catch (OffsetOutOfRangeException e) {
            follow(consumer.endOffsets(e.partitions()));
            events.add(
                new FeedEvent.HistoryLost(
                    "its topics no longer reach back to where they were read"));
            return List.of();
          }
        });
  }

  @Override
  public BooleanSupplier barrier() {
    long barrier = asked.incrementAndGet();
    return () -> answered >= barrier;
  }

  @Override
  public void close() {
    closed = true;
    turn.lock();
    try {
      grouplessKafkaConsumer.close();
    } finally {
      turn.unlock();
    }
  }
}
