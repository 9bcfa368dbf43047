package io.twinbase.cluster;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.capture.CaptureContext;
import io.twinbase.kernel.capture.ChangeCapture;
import io.twinbase.kernel.capture.LedgerDirtyKeySink;
import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.runtime.SessionRestart;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DeletedRowQueue;
import io.twinbase.ledger.DirtyKeyEvent;
import io.twinbase.ledger.DirtyKeyMessage;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.StoreUsage;
import io.twinbase.spi.TableStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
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
public final class PartitionCapture extends ChangeCapture {
  private static final Logger LOG = LoggerFactory.getLogger(PartitionCapture.class);
  // No store has this name.
  private static final String LETTERS = "";

  private static final Duration ASK_AGAIN = Duration.ofSeconds(5);

  private final CaptureContext context;
  private final SessionRole.Partition role;
  private final MappingRegistry registry;
  private final LedgerDirtyKeySink sink;
  private final PartitionProgressTracker progressTracker;
  private final Map<Integer, MappingSide> sides = new HashMap<>();
  private final Set<String> followed = new HashSet<>();
  private final Map<String, Long> passed = new HashMap<>();
  private final Map<String, Optional<ChangeFeed.ScanPolicy>> sweeps = new HashMap<>();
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

  public PartitionCapture(
      CaptureContext context,
      SessionRole.Partition role,
      MappingRegistry registry,
      LedgerDirtyKeySink sink,
      PartitionProgressTracker progressTracker) {
    super(context.ledger(), context.scheduler());
    this.context = context;
    this.role = role;
    this.registry = registry;
    this.sink = sink;
    this.progressTracker = progressTracker;
    registry.sides().forEach(mappingSide -> sides.put(mappingSide.id(), mappingSide));
    place = ledger.checkpoints().position(LETTERS).map(Bookmark::parse).orElse(null);
    saved = place;
    if (place == null) {
      rescanAll();
    }
    role.receiver().seek(place == null ? 0 : place.offset(), scheduler::wake);
  }

  private void rescanAll() {
    registry.sides().filter(MappingSide::sends).forEach(sink::rescan);
  }

  @Override
  public void open(String store, StoreUsage usage, List<MappingSide> sending) {
    followed.add(store);
  }

  @Override
  public BooleanSupplier barrier(String store) {
    return barrier(List.of(store));
  }

  @Override
  public BooleanSupplier barrier(Collection<String> stores) {
    long first = role.barriers().createBarrier();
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
        role.barriers().createBarrier();
        again.set(scheduler.now().plus(ASK_AGAIN));
      }
      return answered >= first;
    };
  }

  @Override
  public Optional<ChangeFeed.ScanPolicy> sweepOf(String store) {
    return sweeps.getOrDefault(store, Optional.empty());
  }

  @Override
  public boolean drain(Collection<String> stores) {
    List<DirtyKeyEvent> events = new ArrayList<>();
    role.receiver().take().forEach(message -> events.addAll(read(message)));
    List<Place> doubted =
        only(DirtyKeyEvent.TableInvalidated.class, events)
            .map(DirtyKeyEvent.TableInvalidated::table)
            .toList();
    if (doubted.stream().anyMatch(context.stores()::isOutdated)) {
      // The place is not saved, so the next session reads these letters again.
      throw SessionRestart.forSchema();
    }
    Set<DirtyKeyEvent> unheld =
        unheld(only(DirtyKeyEvent.ReferencedRowChanged.class, events).toList());
    events.stream()
        .filter(
            event ->
                !(event instanceof DirtyKeyEvent.ReferencedRowChanged && unheld.contains(event)))
        .forEach(this::enter);
    doubted.stream()
        .map(Place::store)
        .distinct()
        .filter(followed::contains)
        .forEach(
            store -> {
              context.fence().accept(store);
              checkpointSoon();
            });
    return events.stream().anyMatch(event -> !(event instanceof DirtyKeyEvent.BarrierPassed));
  }

  private static <T> Stream<T> only(Class<T> kind, List<DirtyKeyEvent> events) {
    return events.stream().filter(kind::isInstance).map(kind::cast);
  }

  private List<DirtyKeyEvent> read(SessionRole.ReceivedMessage message) {
    Optional<DirtyKeyMessage> any = DirtyKeyMessage.decode(message.letter());
    if (any.isEmpty() && !warned) {
      warned = true;
      LOG.warn(
          "The topic has a message that is not Twinbase's, which is passed over. Both connectors"
              + " need the same value.converter");
    }
    Optional<DirtyKeyMessage> dirtyKeyMessage = any.filter(each -> each.epoch() == role.era());
    Bookmark last = requireNonNullElse(place, new Bookmark(0, 0, 0));
    Bookmark next =
        new Bookmark(
            message.offset() + 1,
            dirtyKeyMessage.map(DirtyKeyMessage::run).orElse(last.run()),
            dirtyKeyMessage.map(DirtyKeyMessage::number).orElse(last.number()));
    if (place != null && !place.leadsTo(next)) {
      LOG.warn(
          "The topic has lost marks of partition {}. Its records are read again, which needs"
              + " nothing of you",
          role.keyFilter().index());
      rescanAll();
    }
    place = next;
    return dirtyKeyMessage.map(DirtyKeyMessage::events).orElse(List.of());
  }

  /** Every partition hears of every embedded row, so those of the others are sorted out in bulk. */
  private Set<DirtyKeyEvent> unheld(List<DirtyKeyEvent.ReferencedRowChanged> event) {
    Set<DirtyKeyEvent> unheld = new HashSet<>();
    event.stream()
        .collect(Collectors.groupingBy(each -> Map.entry(each.sideId(), each.reference().table())))
        .forEach(
            (table, its) -> {
              Set<Key> held =
                  ledger
                      .backReferences()
                      .among(
                          table.getKey(),
                          table.getValue(),
                          its.stream().map(each -> each.reference().row()).toList());
              its.stream()
                  .filter(each -> !held.contains(each.reference().row()))
                  .forEach(unheld::add);
            });
    return unheld;
  }

  private void enter(DirtyKeyEvent event) {
    if (event instanceof DirtyKeyEvent.KeyDirtied keyDirtied) {
      on(
          keyDirtied.sideId(),
          mappingSide -> sink.markDirty(mappingSide, byOwnAlias(mappingSide, keyDirtied)));
    } else if (event instanceof DirtyKeyEvent.ReferencedRowChanged referencedRowChanged) {
      on(
          referencedRowChanged.sideId(),
          mappingSide ->
              markLinked(
                  mappingSide, referencedRowChanged.reference(), referencedRowChanged.dirtyKey()));
    } else if (event instanceof DirtyKeyEvent.Rekeyed rekeyed) {
      on(rekeyed.sideId(), mappingSide -> sink.rekeyed(mappingSide, rekeyed.key()));
    } else if (event instanceof DirtyKeyEvent.Expired expired) {
      on(expired.sideId(), mappingSide -> sink.expired(mappingSide, expired.key()));
    } else if (event instanceof DirtyKeyEvent.Rescan rescan) {
      on(rescan.sideId(), sink::rescan);
    } else if (event instanceof DirtyKeyEvent.Repairing repairing) {
      on(repairing.sideId(), sink::repairing);
    } else if (event instanceof DirtyKeyEvent.StoreRestored storeRestored) {
      on(
          storeRestored.sideId(),
          mappingSide ->
              mappingSide
                  .running()
                  .status()
                  .pauseAsRewound(
                      String.join(", ", mappingSide.running().status().spec().stores()),
                      scheduler.now()));
    } else if (event instanceof DirtyKeyEvent.Wiped wiped) {
      on(wiped.sideId(), mappingSide -> sink.wiped(mappingSide, wiped.dataset()));
    } else if (event instanceof DirtyKeyEvent.BarrierPassed answer) {
      answered = Math.max(answered, answer.barrier());
      answer.stores().keySet().forEach(store -> passed.merge(store, answer.barrier(), Math::max));
      sweeps.putAll(answer.stores());
      if (answer.stores().keySet().containsAll(followed)) {
        progressTracker.passed(answer.barrier());
      }
    }
  }

  /** Working out a row's record is what gives that its alias here. */
  private static DirtyKeys.DirtyKey byOwnAlias(
      MappingSide mappingSide, DirtyKeyEvent.KeyDirtied event) {
    DirtyKeys.DirtyKey dirtyKey = event.dirtyKey();
    return event.row() == null
        ? dirtyKey
        : dirtyKey.withKey(mappingSide.endpoint().recordKeys(List.of(event.row())).get(0));
  }

  /** A mapping that this session lacks is read in full once it has it. */
  private void on(int sideId, Consumer<MappingSide> entering) {
    Optional.ofNullable(sides.get(sideId)).ifPresent(entering);
  }

  @Override
  public boolean markLinked(
      MappingSide mappingSide,
      BackReferences.BackReference reference,
      DirtyKeys.DirtyKey dirtyKey) {
    return sink.markLinked(mappingSide, reference, dirtyKey);
  }

  @Override
  public void rowLost(Place table, Key row) {
    if (context.stores().get(table.store()) instanceof TableStore tables
        && !tables.announcesCascades()
        && watchersOf(table).stream()
            .anyMatch(mappingSide -> mappingSide.endpoint().cascadesFrom(table.dataset()))) {
      ledger.deletedRows().add(new DeletedRowQueue.DeletedRow(table, row));
    }
  }

  @Override
  public void savePositions(Collection<String> stores) {
    Bookmark reached = place;
    if (reached != null && !reached.equals(saved)) {
      ledger.checkpoints().position(LETTERS, reached.token());
    }
    ledger.commit();
    saved = reached;
    Optional.ofNullable(reached).map(Bookmark::offset).ifPresent(role.receiver()::acknowledge);
  }

  @Override
  public void close() {
    progressTracker.close();
  }
}
