package io.twinbase.cluster;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.capture.ChangeCapture;
import io.twinbase.kernel.capture.ChangeCaptureDependencies;
import io.twinbase.kernel.capture.LedgerDirtyKeySink;
import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.runtime.SessionRestartException;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.CrossPartitionDeleteQueue;
import io.twinbase.ledger.DirtyKeyMessage;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.TracedFeedEvent;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.SyncedDatasets;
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
 * Captures changes for a partition, from the relay's messages instead of from change feeds. It
 * records the dirty keys and its offset in the topic in the same ledger commit.
 */
public final class DirtyKeyTopicCapture extends ChangeCapture {
  private static final Logger LOG = LoggerFactory.getLogger(DirtyKeyTopicCapture.class);
  // The topic's offset is saved like a store's feed position, under a name that no store can have.
  private static final String TOPIC_POSITION = "";

  private static final Duration ASK_AGAIN = Duration.ofSeconds(5);

  private final ChangeCaptureDependencies context;
  private final SessionPartitioningRole.Partition role;
  private final MappingRegistry registry;
  private final LedgerDirtyKeySink sink;
  private final PeerPartitionProgressTracker progressTracker;
  private final Map<Integer, MappingSide> sides = new HashMap<>();
  private final Set<String> followed = new HashSet<>();
  private final Map<String, Long> passed = new HashMap<>();
  private final Map<String, Optional<ChangeFeed.ScanPolicy>> scanPolicies = new HashMap<>();
  private long lastPassedBarrier;
  private boolean warned;
  private @Nullable TopicPosition position;
  private @Nullable TopicPosition saved;

  /**
   * A position in the topic: the next offset, and the relay run and sequence number of the last
   * message.
   */
  private record TopicPosition(long offset, long run, long number) {
    static TopicPosition parse(String text) {
      long[] numbers = Stream.of(text.split(" ", -1)).mapToLong(Long::parseLong).toArray();
      return new TopicPosition(numbers[0], numbers[1], numbers[2]);
    }

    String token() {
      return offset + " " + run + " " + number;
    }

    /**
     * Whether no message was lost before {@code next}. Offsets also skip Kafka's transaction
     * markers, so within one run of the relay the messages' sequence numbers decide.
     */
    boolean leadsTo(TopicPosition next) {
      return next.offset > offset
          && (next.run == run
              ? next.number <= number + 1
              : next.offset == offset + 1 && next.number == 0);
    }
  }

  public DirtyKeyTopicCapture(
      ChangeCaptureDependencies context,
      SessionPartitioningRole.Partition role,
      MappingRegistry registry,
      LedgerDirtyKeySink sink,
      PeerPartitionProgressTracker progressTracker) {
    super(context.ledger(), context.scheduler());
    this.context = context;
    this.role = role;
    this.registry = registry;
    this.sink = sink;
    this.progressTracker = progressTracker;
    registry.sides().forEach(mappingSide -> sides.put(mappingSide.id(), mappingSide));
    position = ledger.checkpoints().position(TOPIC_POSITION).map(TopicPosition::parse).orElse(null);
    saved = position;
    if (position == null) {
      rescanAll();
    }
    role.receiver().seek(position == null ? 0 : position.offset(), scheduler::wake);
  }

  private void rescanAll() {
    registry.sides().filter(MappingSide::sends).forEach(sink::scheduleScan);
  }

  @Override
  public void open(String store, SyncedDatasets usage, List<MappingSide> sending) {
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
      if (lastPassedBarrier >= first) {
        followed.stream()
            .filter(store -> passed.getOrDefault(store, 0L) < first)
            .findFirst()
            .ifPresent(
                store -> {
                  throw Problem.unreachable(
                          "The source connector cannot read the change feed of store "
                              + store
                              + ".",
                          "See the log of the Kafka Connect worker that runs the source connector.",
                          null)
                      .in(store);
                });
      } else if (scheduler.now().isAfter(again.get())) {
        // The relay's reply may have been lost along with other messages.
        role.barriers().createBarrier();
        again.set(scheduler.now().plus(ASK_AGAIN));
      }
      return lastPassedBarrier >= first;
    };
  }

  @Override
  public Optional<ChangeFeed.ScanPolicy> scanPolicyOf(String store) {
    return scanPolicies.getOrDefault(store, Optional.empty());
  }

  @Override
  public boolean drain(Collection<String> stores) {
    List<TracedFeedEvent> events = new ArrayList<>();
    role.receiver().take().forEach(message -> events.addAll(read(message)));
    List<Place> invalidated =
        only(TracedFeedEvent.TableInvalidated.class, events)
            .map(TracedFeedEvent.TableInvalidated::table)
            .toList();
    // If this throws, the offset is not saved, so the next session reads these messages again.
    SessionRestartException.throwIfOutdated(context.stores(), invalidated.stream());
    Set<TracedFeedEvent> unheld =
        unheld(only(TracedFeedEvent.ReferencedRowChanged.class, events).toList());
    events.stream()
        .filter(
            event ->
                !(event instanceof TracedFeedEvent.ReferencedRowChanged && unheld.contains(event)))
        .forEach(this::apply);
    invalidated.stream()
        .map(Place::store)
        .distinct()
        .filter(followed::contains)
        .forEach(
            store -> {
              context.fence().accept(store);
              checkpointSoon();
            });
    return events.stream().anyMatch(event -> !(event instanceof TracedFeedEvent.BarrierPassed));
  }

  private static <T> Stream<T> only(Class<T> kind, List<TracedFeedEvent> events) {
    return events.stream().filter(kind::isInstance).map(kind::cast);
  }

  private List<TracedFeedEvent> read(SessionPartitioningRole.ReceivedMessage message) {
    Optional<DirtyKeyMessage> any = DirtyKeyMessage.decode(message.text());
    if (any.isEmpty() && !warned) {
      warned = true;
      LOG.warn(
          "Skipping a message in the Kafka topic that is not in Twinbase's format. Check that the"
              + " source and sink connectors have the same value.converter");
    }
    Optional<DirtyKeyMessage> dirtyKeyMessage = any.filter(each -> each.epoch() == role.epoch());
    TopicPosition last = requireNonNullElse(position, new TopicPosition(0, 0, 0));
    TopicPosition next =
        new TopicPosition(
            message.offset() + 1,
            dirtyKeyMessage.map(DirtyKeyMessage::run).orElse(last.run()),
            dirtyKeyMessage.map(DirtyKeyMessage::number).orElse(last.number()));
    if (position != null && !position.leadsTo(next)) {
      LOG.warn(
          "The Kafka topic has lost messages of partition {}. A reconciliation scan will read that"
              + " partition's records again. No action is needed",
          role.keyFilter().index());
      rescanAll();
    }
    position = next;
    return dirtyKeyMessage.map(DirtyKeyMessage::events).orElse(List.of());
  }

  /**
   * Finds the changed rows that no record of this partition contains. Every partition is told of
   * every embedded row, so they are looked up in bulk.
   */
  private Set<TracedFeedEvent> unheld(List<TracedFeedEvent.ReferencedRowChanged> event) {
    Set<TracedFeedEvent> unheld = new HashSet<>();
    event.stream()
        .collect(Collectors.groupingBy(each -> Map.entry(each.sideId(), each.reference().table())))
        .forEach(
            (table, its) -> {
              Set<Key> held =
                  ledger
                      .backReferences()
                      .referencedAmong(
                          table.getKey(),
                          table.getValue(),
                          its.stream().map(each -> each.reference().row()).toList());
              its.stream()
                  .filter(each -> !held.contains(each.reference().row()))
                  .forEach(unheld::add);
            });
    return unheld;
  }

  private void apply(TracedFeedEvent event) {
    if (event instanceof TracedFeedEvent.KeyDirtied keyDirtied) {
      on(
          keyDirtied.sideId(),
          mappingSide -> sink.markDirty(mappingSide, byOwnAlias(mappingSide, keyDirtied)));
    } else if (event instanceof TracedFeedEvent.ReferencedRowChanged referencedRowChanged) {
      on(
          referencedRowChanged.sideId(),
          mappingSide ->
              markReferencingRecordsDirty(
                  mappingSide, referencedRowChanged.reference(), referencedRowChanged.dirtyKey()));
    } else if (event instanceof TracedFeedEvent.Rekeyed rekeyed) {
      on(rekeyed.sideId(), mappingSide -> sink.rekeyed(mappingSide, rekeyed.key()));
    } else if (event instanceof TracedFeedEvent.Expired expired) {
      on(expired.sideId(), mappingSide -> sink.expired(mappingSide, expired.key()));
    } else if (event instanceof TracedFeedEvent.ScanRequested scanRequested) {
      on(scanRequested.sideId(), sink::scheduleScan);
    } else if (event instanceof TracedFeedEvent.Repairing repairing) {
      on(repairing.sideId(), sink::repairing);
    } else if (event instanceof TracedFeedEvent.StoreRestored storeRestored) {
      on(
          storeRestored.sideId(),
          mappingSide ->
              mappingSide
                  .running()
                  .status()
                  .pauseForBackupRestore(
                      String.join(", ", mappingSide.running().status().spec().stores()),
                      scheduler.now()));
    } else if (event instanceof TracedFeedEvent.Wiped wiped) {
      on(wiped.sideId(), mappingSide -> sink.wiped(mappingSide, wiped.dataset()));
    } else if (event instanceof TracedFeedEvent.BarrierPassed reply) {
      lastPassedBarrier = Math.max(lastPassedBarrier, reply.barrier());
      reply.stores().keySet().forEach(store -> passed.merge(store, reply.barrier(), Math::max));
      scanPolicies.putAll(reply.stores());
      if (reply.stores().keySet().containsAll(followed)) {
        progressTracker.passed(reply.barrier());
      }
    }
  }

  /**
   * Resolves the row's record key again, because doing so creates the record's alias in this
   * partition.
   */
  private static DirtyKeys.DirtyKey byOwnAlias(
      MappingSide mappingSide, TracedFeedEvent.KeyDirtied event) {
    DirtyKeys.DirtyKey dirtyKey = event.dirtyKey();
    return event.row() == null
        ? dirtyKey
        : dirtyKey.withKey(mappingSide.endpoint().recordKeys(List.of(event.row())).get(0));
  }

  /**
   * Ignores an event for a mapping that this session lacks. That mapping is read in full once a
   * session has it.
   */
  private void on(int sideId, Consumer<MappingSide> entering) {
    Optional.ofNullable(sides.get(sideId)).ifPresent(entering);
  }

  @Override
  public boolean markReferencingRecordsDirty(
      MappingSide mappingSide,
      BackReferences.BackReference reference,
      DirtyKeys.DirtyKey dirtyKey) {
    return sink.markReferencingRecordsDirty(mappingSide, reference, dirtyKey, record -> {});
  }

  @Override
  public void onRowFoundDeleted(Place table, Key row) {
    if (context.stores().get(table.store()) instanceof TableStore tables
        && !tables.announcesCascades()
        && watchersOf(table).stream()
            .anyMatch(mappingSide -> mappingSide.endpoint().cascadesFrom(table.dataset()))) {
      ledger.deletedRows().add(new CrossPartitionDeleteQueue.DeletedRow(table, row));
    }
  }

  @Override
  public void savePositions(Collection<String> stores) {
    TopicPosition reached = position;
    if (reached != null && !reached.equals(saved)) {
      ledger.checkpoints().position(TOPIC_POSITION, reached.token());
    }
    ledger.commit();
    saved = reached;
    Optional.ofNullable(reached).map(TopicPosition::offset).ifPresent(role.receiver()::acknowledge);
  }

  @Override
  public void close() {
    progressTracker.close();
  }
}
