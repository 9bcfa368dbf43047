package io.twinbase.journal;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.schema.Dataset;
import io.twinbase.kernel.PipelineContext;
import io.twinbase.kernel.PipelineStage;
import io.twinbase.kernel.apply.ExactlyOnceBatchTracker;
import io.twinbase.kernel.capture.ChangeCapture;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.mapping.StoreBoundMapping;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.Ledger;
import io.twinbase.spi.TableStore;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The pipeline stage that writes journals. It connects them to the session's mappings, stores,
 * change feeds and receipts.
 */
public final class JournalPipelineStage implements PipelineStage {
  private final JournalCoordinator journals;
  private final OpenStores stores;
  private final ExactlyOnceBatchTracker receipts;
  private final ChangeCapture capture;
  private final Scheduler scheduler;
  private final Predicate<JournalDefinition> isOwn;
  private final Map<String, RunningMapping> runningMappings = new HashMap<>();

  /** Creates the stage. {@code isOwn} selects the journals that this stage's pipeline writes. */
  public JournalPipelineStage(
      JournalCoordinator journals, PipelineContext shared, Predicate<JournalDefinition> isOwn) {
    this.journals = journals;
    this.isOwn = isOwn;
    stores = shared.stores();
    receipts = shared.receipts();
    capture = shared.capture();
    scheduler = shared.scheduler();
    shared
        .registry()
        .running()
        .forEach(running -> runningMappings.put(running.mapping().name(), running));
  }

  /**
   * Updates the ledger's journals to match the configuration.
   *
   * @param plans the mappings whose changes are captured
   * @param unfit the names of the mappings that do not fit their tables
   */
  public static JournalCoordinator register(
      List<JournalDefinition> definitions,
      List<StoreBoundMapping> plans,
      Set<String> unfit,
      OpenStores stores,
      Ledger ledger,
      Scheduler scheduler) {
    Set<String> unbound = new HashSet<>(unfit);
    definitions.forEach(definition -> unbound.remove(definition.mapping()));
    return new JournalCoordinator(
        ledger,
        definitions,
        unbound,
        source -> originResolver(source, plans),
        definition -> holdsRows(definition.table(), stores),
        scheduler::now);
  }

  private static ChangeOriginResolver originResolver(Place source, List<StoreBoundMapping> plans) {
    Set<String> replicatedFrom = new HashSet<>();
    for (StoreBoundMapping plan : plans) {
      Mapping mapping = plan.mapping();
      mapping
          .sideOf(source.store())
          .filter(mapping::receives)
          .filter(
              side ->
                  plan.endpoints().get(side).written().stream()
                      .map(Dataset::name)
                      .anyMatch(source.dataset()::equals))
          .ifPresent(side -> replicatedFrom.add(mapping.store(side.other())));
    }
    return new ChangeOriginResolver(source.store(), replicatedFrom);
  }

  private static Optional<Boolean> holdsRows(Place journal, OpenStores stores) {
    return stores.all().get(journal.store()) instanceof TableStore tables
        ? stores
            .describe(journal)
            .map(table -> OpenStores.callOn(journal.store(), () -> tables.lastKey(table) > 0))
        : Optional.empty();
  }

  /**
   * Selects the journals to work on. A journal is not written while its mapping is paused or off
   * duty.
   */
  private Predicate<JournalDefinition> among(Predicate<RunningMapping> onDuty) {
    return journal ->
        isOwn.test(journal)
            && Optional.ofNullable(runningMappings.get(journal.mapping()))
                .filter(RunningMapping::isActive)
                .filter(onDuty)
                .isPresent();
  }

  @Override
  public boolean afterApply(Predicate<RunningMapping> onDuty) {
    return journals.work(
        among(onDuty),
        scheduler,
        stores::get,
        (store, work) ->
            receipts.writeWithReceipt(store, ((TableStore) stores.get(store))::begin, work),
        capture::barrier,
        (mapping, reason) ->
            requireNonNull(runningMappings.get(mapping)).status().pauseUntilFixed(reason));
  }

  @Override
  public Optional<Instant> oldestWork(Predicate<RunningMapping> onDuty, boolean withCopies) {
    return journals.oldestWork(among(onDuty), withCopies);
  }
}
