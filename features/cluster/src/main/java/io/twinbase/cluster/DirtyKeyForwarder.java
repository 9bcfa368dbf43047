package io.twinbase.cluster;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.capture.DirtyKeySink;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DirtyKeyMessage;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.PartitionKeyFilter;
import io.twinbase.ledger.TracedFeedEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends the changes that the relay captures to the partitions, as messages. A dirty key goes to the
 * partition that owns the record. Other events go to every partition, because only the partitions
 * know which records contain a row.
 */
public final class DirtyKeyForwarder implements DirtyKeySink {
  private static final Logger LOG = LoggerFactory.getLogger(DirtyKeyForwarder.class);
  private static final int MOST_EVENTS = 2000;
  // By default, Kafka's brokers and producers accept messages of up to one megabyte.
  private static final int LONGEST_MESSAGE = 500_000;
  private static final int MOST_UNCONFIRMED = 200;
  private static final Duration LONG_WAIT = Duration.ofSeconds(30);

  private final SessionPartitioningRole.Relay role;
  private final Scheduler scheduler;
  private final long run;
  private final long[] sent;
  private final List<List<TracedFeedEvent>> unsent;

  public DirtyKeyForwarder(SessionPartitioningRole.Relay role, Scheduler scheduler) {
    this.role = role;
    this.scheduler = scheduler;
    run = scheduler.random().nextLong();
    sent = new long[role.split().partitions()];
    unsent = Stream.<List<TracedFeedEvent>>generate(ArrayList::new).limit(sent.length).toList();
  }

  @Override
  public void markDirty(MappingSide mappingSide, DirtyKeys.DirtyKey dirtyKey) {
    Key aliased =
        mappingSide.holdsRows()
            ? mappingSide.running().plan().keyResolver().aliasOf(dirtyKey.key()).orElse(null)
            : null;
    add(
        PartitionKeyFilter.ownerOf(dirtyKey.key(), sent.length),
        new TracedFeedEvent.KeyDirtied(mappingSide.id(), dirtyKey, aliased));
  }

  @Override
  public boolean markReferencingRecordsDirty(
      MappingSide mappingSide,
      BackReferences.BackReference reference,
      DirtyKeys.DirtyKey dirtyKey,
      Consumer<Key> marked) {
    broadcast(new TracedFeedEvent.ReferencedRowChanged(mappingSide.id(), reference, dirtyKey));
    return false;
  }

  @Override
  public void rekeyed(MappingSide mappingSide, Key record) {
    add(
        PartitionKeyFilter.ownerOf(record, sent.length),
        new TracedFeedEvent.Rekeyed(mappingSide.id(), record));
  }

  @Override
  public void expired(MappingSide mappingSide, Key record) {
    add(
        PartitionKeyFilter.ownerOf(record, sent.length),
        new TracedFeedEvent.Expired(mappingSide.id(), record));
  }

  @Override
  public void scheduleScan(MappingSide mappingSide) {
    broadcast(new TracedFeedEvent.ScanRequested(mappingSide.id()));
  }

  @Override
  public void repairing(MappingSide mappingSide) {
    broadcast(new TracedFeedEvent.Repairing(mappingSide.id()));
  }

  @Override
  public void wiped(MappingSide mappingSide, String dataset) {
    broadcast(new TracedFeedEvent.Wiped(mappingSide.id(), dataset));
  }

  @Override
  public void invalidated(Place table) {
    broadcast(new TracedFeedEvent.TableInvalidated(table));
  }

  void broadcast(TracedFeedEvent event) {
    IntStream.range(0, sent.length).forEach(partition -> add(partition, event));
  }

  private void add(int partition, TracedFeedEvent event) {
    unsent.get(partition).add(event);
    if (unsent.get(partition).size() >= MOST_EVENTS) {
      send();
    }
  }

  void send() {
    for (int partition = 0; partition < sent.length; partition++) {
      if (!unsent.get(partition).isEmpty()) {
        send(partition, unsent.get(partition));
        unsent.get(partition).clear();
      }
    }
    awaitFewerThan(MOST_UNCONFIRMED);
  }

  private void send(int partition, List<TracedFeedEvent> events) {
    String message =
        new DirtyKeyMessage(role.split().epoch(), run, sent[partition], events).encode();
    int half = events.size() / 2;
    if (message.length() > LONGEST_MESSAGE && half > 0) {
      send(partition, events.subList(0, half));
      send(partition, events.subList(half, events.size()));
    } else {
      role.sender().send(partition, message);
      sent[partition]++;
    }
  }

  /** Sends all buffered events, and returns once they are durable in the topic. */
  void flush() {
    send();
    awaitFewerThan(1);
  }

  private void awaitFewerThan(int messages) {
    Instant nextWarning = scheduler.now().plus(LONG_WAIT);
    while (role.sender().unconfirmed() >= messages) {
      if (scheduler.now().isAfter(nextWarning)) {
        nextWarning = scheduler.now().plus(LONG_WAIT);
        LOG.warn(
            "Kafka is not acknowledging the changed keys that the source connector sends. Check"
                + " that Kafka is up, that the connector is not paused, and that its topic has {}"
                + " partitions",
            sent.length);
      }
      scheduler.pause(Duration.ofMillis(1));
    }
  }
}
