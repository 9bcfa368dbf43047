package io.twinbase.journal;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.capture.CheckpointParticipant;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.JournalSpool;
import io.twinbase.ledger.JournalState;
import io.twinbase.ledger.Ledger;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs all journals of a session. Unlike a mapping, a journal merges nothing. Each row image is
 * committed to a spool in the ledger together with the change feed's position, and is then written
 * to the journal's table together with a receipt. So no change is skipped or written twice,
 * whenever a crash occurs.
 */
public final class JournalCoordinator implements CheckpointParticipant {

  private static final Duration RETRY_DELAY = Duration.ofMillis(200);

  private final Supplier<Instant> clock;
  private final List<JournalState> states = new ArrayList<>();
  private final List<SourceToJournalReplicator> all = new ArrayList<>();
  private final Map<String, Map<String, List<SourceToJournalReplicator>>> bySource =
      new HashMap<>();

  private final Map<SourceToJournalReplicator, Instant> retryTimes = new HashMap<>();

  /** When a feed was last drained. It never goes back, because it orders the journals' bundles. */
  private Instant drainedAt;

  /** Commits the ledger, and then some work in a store under its receipt. */
  public interface ReceiptedCommitter {
    /**
     * Runs the work in one transaction. Throws a {@link StoreRefusedException} if nothing has
     * committed.
     */
    void write(String store, Consumer<TableStore.Writes> work);
  }

  /**
   * Updates the ledger's journals to match the configuration.
   *
   * @param definitions the journals of the mappings that fit their stores
   * @param unbound the names of the mappings that do not fit
   * @param holdsRows tells whether a journal's table has rows; empty if the store cannot be asked
   *     now
   */
  public JournalCoordinator(
      Ledger ledger,
      List<JournalDefinition> definitions,
      Set<String> unbound,
      Function<Place, ChangeOriginResolver> originResolver,
      Function<JournalDefinition, Optional<Boolean>> holdsRows,
      Supplier<Instant> clock) {
    this.clock = clock;
    drainedAt = clock.get();
    Map<String, JournalState> known = new LinkedHashMap<>();
    ledger.journals().all().forEach(state -> known.put(state.name, state));
    known.values().forEach(state -> state.spool.dropUnsealed());
    for (JournalDefinition form : definitions) {
      Optional.ofNullable(known.remove(form.name()))
          .or(() -> holdsRows.apply(form).map(holds -> addState(ledger, form, holds)))
          .ifPresent(
              state ->
                  add(
                      new SourceToJournalReplicator(
                          form,
                          originResolver.apply(form.source()),
                          state,
                          () -> highestIn(form.table()),
                          clock,
                          () -> drainedAt)));
    }
    for (JournalState state : known.values()) {
      if (unbound.contains(state.mapping)) {
        states.add(state);
        state.spool.add(
            List.of(
                new JournalSpool.Item(
                    JournalSpool.Kind.GAP,
                    Key.NONE,
                    Map.of(),
                    clock.get(),
                    "the mapping did not match its tables' schema for a while")),
            true,
            clock.get());
      } else {
        ledger.journals().remove(state);
      }
    }
  }

  private static JournalState addState(Ledger ledger, JournalDefinition form, boolean holdsRows) {
    JournalState state = ledger.journals().add(form.name(), form.mapping(), form.table());
    if (holdsRows) {
      state.gapReason("this sync has no record of writing the journal's earlier rows");
    }
    return state;
  }

  /**
   * Returns the highest sequence number written to a table, from the ledger, because the table's
   * rows may have been deleted since.
   */
  private long highestIn(Place table) {
    return states.stream()
        .filter(state -> state.table.equals(table))
        .mapToLong(JournalState::seq)
        .max()
        .orElse(0);
  }

  private void add(SourceToJournalReplicator journal) {
    states.add(journal.state);
    all.add(journal);
    Place source = journal.definition.source();
    bySource
        .computeIfAbsent(source.store(), unused -> new LinkedHashMap<>())
        .computeIfAbsent(source.dataset(), unused -> new ArrayList<>())
        .add(journal);
    if (journal.state.updateRowFormat(journal.definition.projection().rowFormat())) {
      journal.invalidate(JournalSpool.Kind.RECHECK, "");
      journal.drained();
    }
  }

  @Override
  public boolean onFeedEvents(String store, List<FeedEvent> events) {
    Map<String, List<SourceToJournalReplicator>> byDataset = bySource.get(store);
    if (byDataset == null) {
      return false;
    }
    drainedAt = Collections.max(List.of(drainedAt, clock.get()));
    List<SourceToJournalReplicator> its =
        byDataset.values().stream().flatMap(List::stream).toList();
    Function<String, List<SourceToJournalReplicator>> of =
        dataset -> byDataset.getOrDefault(dataset, List.of());
    for (FeedEvent event : events) {
      if (event instanceof FeedEvent.Image image) {
        of.apply(image.change().dataset()).forEach(journal -> journal.onImage(image));
      } else if (event instanceof FeedEvent.Position) {
        its.forEach(SourceToJournalReplicator::reachPosition);
      } else if (event instanceof FeedEvent.HistoryLost historyLost) {
        gap(its, historyLost.reason());
      } else if (event instanceof FeedEvent.ImageLost lost) {
        gap(of.apply(lost.dataset()), lost.reason());
      } else if (event instanceof FeedEvent.DatasetInvalidated invalidated) {
        gap(
            of.apply(invalidated.dataset()),
            "the source was changed in a way that its change feed does not report row by row");
      } else if (event instanceof FeedEvent.DatasetWiped wiped) {
        gap(of.apply(wiped.dataset()), "the source was dropped, emptied or replaced");
      } else if (event instanceof FeedEvent.Recomputed recomputed) {
        of.apply(recomputed.dataset())
            .forEach(journal -> journal.invalidate(JournalSpool.Kind.RECHECK, ""));
      }
    }
    return its.stream().map(SourceToJournalReplicator::drained).toList().contains(true);
  }

  private static void gap(List<SourceToJournalReplicator> journals, String reason) {
    journals.forEach(journal -> journal.invalidate(JournalSpool.Kind.GAP, reason));
  }

  @Override
  public void recover(String store, boolean committed) {
    in(store).forEach(state -> state.finalizeWrite(committed, clock.get()));
  }

  @Override
  public void onReceiptMismatch(String store, boolean ledgerIsBehind) {
    in(store)
        .forEach(
            state -> {
              if (ledgerIsBehind) {
                state.startOver("the ledger was restored from a backup");
              } else {
                state.gapReason("the journal's store was restored from a backup");
              }
            });
  }

  private Stream<JournalState> in(String store) {
    return states.stream().filter(state -> state.table.store().equals(store));
  }

  /**
   * Runs one step for each journal that {@code onDuty} selects, and returns whether any journal had
   * work.
   *
   * @param stuck receives the name of a mapping whose journal table accepts no rows, and the reason
   */
  public boolean work(
      Predicate<JournalDefinition> onDuty,
      Scheduler scheduler,
      Function<String, Store> stores,
      ReceiptedCommitter committer,
      Function<String, BooleanSupplier> barriers,
      BiConsumer<String, String> stuck) {
    Map<List<String>, List<SourceToJournalReplicator>> byStores =
        all.stream()
            .filter(journal -> onDuty.test(journal.definition))
            .collect(
                Collectors.groupingBy(
                    journal ->
                        List.of(
                            journal.definition.source().store(),
                            journal.definition.table().store()),
                    LinkedHashMap::new,
                    Collectors.toList()));
    boolean worked = false;
    for (Map.Entry<List<String>, List<SourceToJournalReplicator>> group : byStores.entrySet()) {
      String source = group.getKey().get(0);
      String target = group.getKey().get(1);
      JournalBatchWriter writer =
          new JournalBatchWriter((TableStore) stores.apply(target), committer, clock);
      worked |=
          unlessBusy(
              scheduler,
              group.getValue().get(0),
              target,
              () -> append(writer, group.getValue(), stuck),
              stuck);
      for (SourceToJournalReplicator journal : group.getValue()) {
        worked |=
            unlessBusy(
                scheduler,
                journal,
                source,
                () -> journal.copy(stores.apply(source), () -> barriers.apply(source)),
                stuck);
      }
    }
    return worked;
  }

  /**
   * If the tables refuse their rows together, each is written by itself, to find the one at fault.
   */
  private static boolean append(
      JournalBatchWriter writer,
      List<SourceToJournalReplicator> journals,
      BiConsumer<String, String> stuck) {
    try {
      return writer.append(journals.stream().map(journal -> journal.appender).toList());
    } catch (StoreRefusedException refusal) {
      if (refusal.kind() == StoreRefusedException.Kind.BUSY) {
        throw refusal;
      } else if (journals.size() == 1) {
        reportStuck(journals.get(0).definition, refusal, stuck);
        return false;
      }
      return journals.stream()
          .map(journal -> append(writer, List.of(journal), stuck))
          .toList()
          .contains(true);
    }
  }

  private static void reportStuck(
      JournalDefinition journal, StoreRefusedException refusal, BiConsumer<String, String> stuck) {
    stuck.accept(
        journal.mapping(),
        "The journal table " + journal.table() + " rejects inserts: " + refusal.reason() + ".");
  }

  /**
   * Does a journal's work in one store, or puts it off for a moment if that store is busy. The lock
   * keeps other workers from beginning a batch while the journal's own write is announced, and from
   * draining the source's feed between the read of a page and the page's barrier.
   */
  private boolean unlessBusy(
      Scheduler scheduler,
      SourceToJournalReplicator journal,
      String store,
      BooleanSupplier work,
      BiConsumer<String, String> stuck) {
    if (!clock.get().isAfter(retryTimes.getOrDefault(journal, Instant.MIN))) {
      return false;
    }
    try {
      return scheduler.withStoreLocked(store, work::getAsBoolean);
    } catch (Problem e) {
      throw e.in(store);
    } catch (StoreRefusedException refusal) {
      if (refusal.kind() == StoreRefusedException.Kind.BUSY) {
        retryTimes.put(journal, clock.get().plus(RETRY_DELAY));
      } else {
        reportStuck(journal.definition, refusal, stuck);
      }
      return false;
    }
  }

  public Optional<Instant> oldestWork(Predicate<JournalDefinition> onDuty, boolean withCopies) {
    return all.stream()
        .filter(journal -> onDuty.test(journal.definition))
        .flatMap(journal -> journal.oldestWork(withCopies).stream())
        .min(Comparator.naturalOrder());
  }
}
