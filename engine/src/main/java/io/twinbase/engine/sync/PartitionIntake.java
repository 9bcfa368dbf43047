package io.twinbase.engine.sync;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Letter;
import io.twinbase.engine.ledger.Links;
import io.twinbase.engine.ledger.LostRows;
import io.twinbase.engine.ledger.Marks;
import io.twinbase.engine.ledger.Tiding;
import io.twinbase.spi.Feed;
import io.twinbase.spi.TableStore;
import io.twinbase.spi.Usage;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A partition's intake. It enters the relay's letters, and saves its place among them in the same
 * commit.
 */
final class PartitionIntake extends Intake {
  private static final Logger LOG = LoggerFactory.getLogger(PartitionIntake.class);
  // No store has this name.
  private static final String LETTERS = "";

  private static final Duration ASK_AGAIN = Duration.ofSeconds(5);

  private final Parts parts;
  private final Role.Partition role;
  private final Roster roster;
  private final Clerk clerk;
  private final Partners partners;
  private final Map<Integer, Lane> lanes = new HashMap<>();
  private final Set<String> followed = new HashSet<>();
  private final Map<String, Long> passed = new HashMap<>();
  private final Map<String, Optional<Feed.Sweep>> sweeps = new HashMap<>();
  private long answered;
  private boolean warned;
  private @Nullable Bookmark place;
  private @Nullable Bookmark saved;

  /** The next offset, and the run and number of the last letter. */
  private record Bookmark(long offset, long run, long number) {
    static Bookmark parse(String text) {
      long[] numbers = Stream.of(text.split(" ", -1)).mapToLong(Long::parseLong).toArray();
      return new Bookmark(numbers[0], numbers[1], numbers[2]);
    }

    String token() {
      return offset + " " + run + " " + number;
    }

    /**
     * Offsets also leap over the markers of Kafka's transactions, so within a run the letters'
     * numbers decide.
     */
    boolean leadsTo(Bookmark next) {
      return next.offset > offset
          && (next.run == run
              ? next.number <= number + 1
              : next.offset == offset + 1 && next.number == 0);
    }
  }

  PartitionIntake(Parts parts, Role.Partition role, Roster roster, Clerk clerk, Partners partners) {
    super(parts.ledger(), parts.scheduler());
    this.parts = parts;
    this.role = role;
    this.roster = roster;
    this.clerk = clerk;
    this.partners = partners;
    roster.lanes().forEach(lane -> lanes.put(lane.id(), lane));
    place = ledger.checkpoints().position(LETTERS).map(Bookmark::parse).orElse(null);
    saved = place;
    if (place == null) {
      rescanAll();
    }
    role.inbox().seek(place == null ? 0 : place.offset(), scheduler::wake);
  }

  private void rescanAll() {
    roster.lanes().filter(Lane::sends).forEach(clerk::rescan);
  }

  @Override
  void open(String store, Usage usage, List<Lane> sending) {
    followed.add(store);
  }

  @Override
  BooleanSupplier barrier(String store) {
    return barrier();
  }

  @Override
  BooleanSupplier barrier() {
    long first = role.board().drawBarrier();
    AtomicReference<Instant> again = new AtomicReference<>(scheduler.now().plus(ASK_AGAIN));
    return () -> {
      if (answered >= first) {
        followed.stream()
            .filter(store -> passed.getOrDefault(store, 0L) < first)
            .findFirst()
            .ifPresent(
                store -> {
                  throw Problem.unreachable(
                          "The source connector cannot follow store " + store + ".",
                          "See its log.",
                          null)
                      .in(store);
                });
      } else if (scheduler.now().isAfter(again.get())) {
        // The answer may have been lost with other letters.
        role.board().drawBarrier();
        again.set(scheduler.now().plus(ASK_AGAIN));
      }
      return answered >= first;
    };
  }

  @Override
  Optional<Feed.Sweep> sweepOf(String store) {
    return sweeps.getOrDefault(store, Optional.empty());
  }

  @Override
  boolean drain() {
    List<Tiding> tidings = new ArrayList<>();
    role.inbox().take().forEach(arrival -> tidings.addAll(read(arrival)));
    List<Place> doubted = only(Tiding.Doubted.class, tidings).map(Tiding.Doubted::table).toList();
    if (doubted.stream().anyMatch(parts.stores()::isOutdated)) {
      // The place is not saved, so the next session reads these letters again.
      throw Reopen.forSchema();
    }
    Set<Tiding> unheld = unheld(only(Tiding.Linked.class, tidings).toList());
    tidings.stream()
        .filter(tiding -> !(tiding instanceof Tiding.Linked && unheld.contains(tiding)))
        .forEach(this::enter);
    doubted.stream()
        .map(Place::store)
        .distinct()
        .filter(followed::contains)
        .forEach(
            store -> {
              parts.fence().accept(store);
              checkpointSoon();
            });
    return tidings.stream().anyMatch(tiding -> !(tiding instanceof Tiding.Passed));
  }

  private static <T> Stream<T> only(Class<T> kind, List<Tiding> tidings) {
    return tidings.stream().filter(kind::isInstance).map(kind::cast);
  }

  private List<Tiding> read(Role.Arrival arrival) {
    Optional<Letter> any = Letter.decode(arrival.letter());
    if (any.isEmpty() && !warned) {
      warned = true;
      LOG.warn(
          "The topic has a message that is not Twinbase's, which is passed over. Both connectors"
              + " need the same value.converter");
    }
    Optional<Letter> letter = any.filter(each -> each.era() == role.era());
    Bookmark last = requireNonNullElse(place, new Bookmark(0, 0, 0));
    Bookmark next =
        new Bookmark(
            arrival.offset() + 1,
            letter.map(Letter::run).orElse(last.run()),
            letter.map(Letter::number).orElse(last.number()));
    if (place != null && !place.leadsTo(next)) {
      LOG.warn(
          "The topic has lost marks of partition {}. Its records are read again, which needs"
              + " nothing of you",
          role.share().index());
      rescanAll();
    }
    place = next;
    return letter.map(Letter::tidings).orElse(List.of());
  }

  /** Every partition hears of every embedded row, so those of the others are sorted out in bulk. */
  private Set<Tiding> unheld(List<Tiding.Linked> linked) {
    Set<Tiding> unheld = new HashSet<>();
    linked.stream()
        .collect(Collectors.groupingBy(each -> Map.entry(each.lane(), each.link().table())))
        .forEach(
            (table, its) -> {
              Set<Key> held =
                  ledger
                      .links()
                      .among(
                          table.getKey(),
                          table.getValue(),
                          its.stream().map(each -> each.link().row()).toList());
              its.stream().filter(each -> !held.contains(each.link().row())).forEach(unheld::add);
            });
    return unheld;
  }

  private void enter(Tiding tiding) {
    if (tiding instanceof Tiding.Marked marked) {
      on(marked.lane(), lane -> clerk.mark(lane, byOwnAlias(lane, marked)));
    } else if (tiding instanceof Tiding.Linked linked) {
      on(linked.lane(), lane -> markLinked(lane, linked.link(), linked.mark()));
    } else if (tiding instanceof Tiding.Rekeyed rekeyed) {
      on(rekeyed.lane(), lane -> clerk.rekeyed(lane, rekeyed.key()));
    } else if (tiding instanceof Tiding.Expired expired) {
      on(expired.lane(), lane -> clerk.expired(lane, expired.key()));
    } else if (tiding instanceof Tiding.Rescan rescan) {
      on(rescan.lane(), clerk::rescan);
    } else if (tiding instanceof Tiding.Repairing repairing) {
      on(repairing.lane(), clerk::repairing);
    } else if (tiding instanceof Tiding.Rewound rewound) {
      on(
          rewound.lane(),
          lane ->
              lane.route()
                  .standing()
                  .pauseAsRewound(String.join(", ", lane.route().standing().spec().stores())));
    } else if (tiding instanceof Tiding.Wiped wiped) {
      on(wiped.lane(), lane -> clerk.wiped(lane, wiped.dataset()));
    } else if (tiding instanceof Tiding.Passed answer) {
      answered = Math.max(answered, answer.barrier());
      answer.stores().keySet().forEach(store -> passed.merge(store, answer.barrier(), Math::max));
      sweeps.putAll(answer.stores());
      if (answer.stores().keySet().containsAll(followed)) {
        partners.passed(answer.barrier());
      }
    }
  }

  /** Working out a row's record is what gives that its alias here. */
  private static Marks.Mark byOwnAlias(Lane lane, Tiding.Marked marked) {
    Marks.Mark mark = marked.mark();
    return marked.row() == null
        ? mark
        : mark.withKey(lane.endpoint().recordKeys(List.of(marked.row())).get(0));
  }

  /** A mapping that this session lacks is read in full once it has it. */
  private void on(int lane, Consumer<Lane> entering) {
    Optional.ofNullable(lanes.get(lane)).ifPresent(entering);
  }

  @Override
  boolean markLinked(Lane lane, Links.Link link, Marks.Mark mark) {
    return clerk.markLinked(lane, link, mark);
  }

  @Override
  void rowLost(Place table, Key row) {
    if (parts.stores().get(table.store()) instanceof TableStore tables
        && !tables.announcesCascades()
        && watchersOf(table).stream()
            .anyMatch(lane -> lane.endpoint().cascadesFrom(table.dataset()))) {
      ledger.lostRows().add(new LostRows.Lost(table, row));
    }
  }

  @Override
  void savePositions() {
    Bookmark reached = place;
    if (reached != null && !reached.equals(saved)) {
      ledger.checkpoints().position(LETTERS, reached.token());
    }
    ledger.commit();
    saved = reached;
    Optional.ofNullable(reached).map(Bookmark::offset).ifPresent(role.inbox()::acknowledge);
  }

  @Override
  public void close() {
    partners.close();
  }
}
