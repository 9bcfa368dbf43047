package io.twinbase.engine.sync;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Letter;
import io.twinbase.engine.ledger.Links;
import io.twinbase.engine.ledger.Marks;
import io.twinbase.engine.ledger.Share;
import io.twinbase.engine.ledger.Tiding;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes what the relay hears into letters. A mark goes to its record's partition. All else goes to
 * every partition, as only they know which records hold a row.
 */
final class Forwarder implements Hearer {
  private static final Logger LOG = LoggerFactory.getLogger(Forwarder.class);
  private static final int MOST_TIDINGS = 2000;
  // Kafka's brokers and producers take a megabyte unless they are told otherwise.
  private static final int LONGEST_LETTER = 500_000;
  private static final int MOST_UNCONFIRMED = 200;
  private static final Duration LONG_WAIT = Duration.ofSeconds(30);

  private final Role.Relay role;
  private final Scheduler scheduler;
  private final long run = ThreadLocalRandom.current().nextLong();
  private final long[] sent;
  private final List<List<Tiding>> unsent;

  Forwarder(Role.Relay role, Scheduler scheduler) {
    this.role = role;
    this.scheduler = scheduler;
    sent = new long[role.split().partitions()];
    unsent = Stream.<List<Tiding>>generate(ArrayList::new).limit(sent.length).toList();
  }

  @Override
  public void mark(Lane lane, Marks.Mark mark) {
    Key aliased =
        lane.holdsRows()
            ? lane.route().wired().identities().aliasOf(mark.key()).orElse(null)
            : null;
    add(Share.ownerOf(mark.key(), sent.length), new Tiding.Marked(lane.id(), mark, aliased));
  }

  @Override
  public boolean markLinked(Lane lane, Links.Link link, Marks.Mark mark) {
    tellAll(new Tiding.Linked(lane.id(), link, mark));
    return false;
  }

  @Override
  public void rekeyed(Lane lane, Key record) {
    add(Share.ownerOf(record, sent.length), new Tiding.Rekeyed(lane.id(), record));
  }

  @Override
  public void expired(Lane lane, Key record) {
    add(Share.ownerOf(record, sent.length), new Tiding.Expired(lane.id(), record));
  }

  @Override
  public void rescan(Lane lane) {
    tellAll(new Tiding.Rescan(lane.id()));
  }

  @Override
  public void repairing(Lane lane) {
    tellAll(new Tiding.Repairing(lane.id()));
  }

  @Override
  public void wiped(Lane lane, String dataset) {
    tellAll(new Tiding.Wiped(lane.id(), dataset));
  }

  @Override
  public void doubted(Place table) {
    tellAll(new Tiding.Doubted(table));
  }

  void tellAll(Tiding tiding) {
    IntStream.range(0, sent.length).forEach(partition -> add(partition, tiding));
  }

  private void add(int partition, Tiding tiding) {
    unsent.get(partition).add(tiding);
    if (unsent.get(partition).size() >= MOST_TIDINGS) {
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

  private void send(int partition, List<Tiding> tidings) {
    String letter = new Letter(role.split().era(), run, sent[partition], tidings).encode();
    int half = tidings.size() / 2;
    if (letter.length() > LONGEST_LETTER && half > 0) {
      send(partition, tidings.subList(0, half));
      send(partition, tidings.subList(half, tidings.size()));
    } else {
      role.outlet().send(partition, letter);
      sent[partition]++;
    }
  }

  /** Returns once all that it has heard is safe in the topic. */
  void flush() {
    send();
    awaitFewerThan(1);
  }

  private void awaitFewerThan(int letters) {
    Instant mention = scheduler.now().plus(LONG_WAIT);
    while (role.outlet().unconfirmed() >= letters) {
      if (scheduler.now().isAfter(mention)) {
        mention = scheduler.now().plus(LONG_WAIT);
        LOG.warn(
            "The marks are not being taken. See that Kafka is up, that the connector is not paused,"
                + " and that its topic has {} partitions",
            sent.length);
      }
      scheduler.pause(Duration.ofMillis(1));
    }
  }
}
