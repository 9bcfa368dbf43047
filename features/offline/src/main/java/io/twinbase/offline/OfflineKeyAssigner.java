package io.twinbase.offline;

import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.kernel.PipelineStage;
import io.twinbase.kernel.apply.ExactlyOnceBatchTracker;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.metrics.ProgressListener;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.Ledger;
import io.twinbase.spi.CentralSyncServerStore;
import io.twinbase.spi.KeyScan;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives the rows that were inserted offline the keys that a {@link CentralSyncServerStore} chooses,
 * before the rows replicate. To the rest of the engine a key change is an ordinary edit, so a crash
 * at any point costs only some unused keys.
 */
public final class OfflineKeyAssigner implements PipelineStage {
  private static final Logger LOG = LoggerFactory.getLogger(OfflineKeyAssigner.class);
  private static final int BATCH_SIZE = 500;
  private static final Duration RETRY_DELAY = Duration.ofMinutes(1);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final ExactlyOnceBatchTracker receipts;
  private final ProgressListener progress;
  private final Map<MappingSide, List<Long>> spare = new HashMap<>();
  private final Map<MappingSide, Instant> retryAt = new HashMap<>();

  private record Holder(String table, String column) {}

  public OfflineKeyAssigner(
      Ledger ledger,
      Scheduler scheduler,
      ExactlyOnceBatchTracker receipts,
      ProgressListener progress) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.receipts = receipts;
    this.progress = progress;
  }

  /** Replaces the provisional keys, and returns whether it changed any key. */
  @Override
  public boolean beforeMerge(List<MappingSide> sides) {
    boolean any = false;
    for (MappingSide mappingSide : sides) {
      if (mappingSide.opposite().endpoint().store() instanceof CentralSyncServerStore authority
          && mappingSide.sends()
          && mappingSide.opposite().sends()
          && mappingSide.endpoint().store() instanceof TableStore tables
          && mayHaveNewRows(mappingSide)
          && scheduler.now().isAfter(retryAt.getOrDefault(mappingSide, Instant.MIN))
          && authority.generatesKeys(mappingSide.opposite().endpoint().dataset())) {
        List<Long> provisional =
            mappingSide
                .tryRead(() -> provisional(mappingSide, tables), scheduler)
                .orElse(List.of());
        try {
          for (int start = 0; start < provisional.size(); start += BATCH_SIZE) {
            renumber(
                mappingSide,
                tables,
                authority,
                provisional.subList(start, Math.min(provisional.size(), start + BATCH_SIZE)));
            any = true;
          }
        } catch (StoreRefusedException refusal) {
          LOG.warn(
              "Mapping {}: cannot assign server-generated keys to new rows: {}",
              mappingSide.running().mapping().name(),
              refusal.reason());
          retryAt.put(
              mappingSide,
              refusal.kind() == StoreRefusedException.Kind.BUSY
                  ? Instant.MIN
                  : scheduler.now().plus(RETRY_DELAY));
        }
      }
    }
    return any;
  }

  private boolean mayHaveNewRows(MappingSide mappingSide) {
    return ledger.dirtyKeys().oldest(mappingSide.id()).isPresent()
        || !ledger.pendingWrites().isEmpty(mappingSide.opposite().id());
  }

  /**
   * Returns the provisional keys, which are negative. The key nearest to zero comes first, because
   * that is the order in which the rows were inserted.
   */
  private List<Long> provisional(MappingSide mappingSide, TableStore tables) {
    KeyScan scan = tables.scan(mappingSide.endpoint().dataset(), null);
    return Stream.generate(() -> scan.next(BATCH_SIZE))
        .takeWhile(page -> !page.isEmpty() && isProvisional(page.get(0)))
        .flatMap(List::stream)
        .filter(key -> isProvisional(key) && awaitsKey(mappingSide, key))
        .map(key -> ((Value.Int) key.parts().get(0)).value())
        .sorted(Comparator.reverseOrder())
        .toList();
  }

  /**
   * A row whose insert was undone after a restore is about to be deleted. Under a new key the row
   * would escape that delete, and reach the server a second time.
   */
  private boolean awaitsKey(MappingSide mappingSide, Key key) {
    RecordState state = ledger.records().get(mappingSide.running().id(), key);
    boolean awaitsDelete = state.hasPending(mappingSide.side()) && !state.merged().exists();
    return !awaitsDelete && !state.lastRead(mappingSide.side().other()).exists();
  }

  static boolean isProvisional(Key key) {
    return key.parts().size() == 1 && key.parts().get(0) instanceof Value.Int id && id.value() < 0;
  }

  private void renumber(
      MappingSide mappingSide,
      TableStore tables,
      CentralSyncServerStore authority,
      List<Long> provisional) {
    Dataset table = mappingSide.endpoint().dataset();
    // Keys that were reserved for an attempt which the store rejected are used again.
    List<Long> given = spare.computeIfAbsent(mappingSide, unused -> new ArrayList<>());
    if (given.size() < provisional.size()) {
      given.addAll(
          OpenStores.callOn(
              mappingSide.opposite().store(),
              () ->
                  authority.reserveKeys(
                      mappingSide.opposite().endpoint().dataset(),
                      provisional.size() - given.size())));
    }
    Set<Holder> holders = new LinkedHashSet<>();
    OpenStores.runOn(
        mappingSide.store(),
        () -> gather(tables, new Holder(table.name(), table.keyNames().get(0)), holders));
    receipts.writeWithReceipt(
        mappingSide.store(),
        tables::begin,
        writes -> {
          for (Holder holder : holders) {
            Table byColumn =
                tables.describe(holder.table()).orElseThrow().keyedBy(List.of(holder.column()));
            IntStream.range(0, provisional.size())
                .forEach(
                    i ->
                        writes.rekey(
                            byColumn,
                            Key.of(provisional.get(i)),
                            Row.of(byColumn.key(), Key.of(given.get(i)))));
          }
        });
    provisional.forEach(key -> progress.renumbered(table.name(), key, given.remove(0)));
  }

  /** Finds the columns that hold a key, by the foreign keys. */
  private static void gather(TableCatalog catalog, Holder holder, Set<Holder> holders) {
    if (holders.add(holder)) {
      for (ForeignKey reference : catalog.referencesTo(holder.table())) {
        int place = reference.parentColumns().indexOf(holder.column());
        if (place >= 0) {
          gather(catalog, new Holder(reference.table(), reference.columns().get(place)), holders);
        }
      }
    }
  }
}
