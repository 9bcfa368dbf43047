package io.twinbase.engine.sync;

import io.twinbase.core.schema.Catalog;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.spi.Authority;
import io.twinbase.spi.KeyScan;
import io.twinbase.spi.Refusal;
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
 * Gives the rows that were made offline the keys that an {@link Authority} chooses, before they
 * cross. To the rest of the engine that is one more edit, so a crash at any point costs only some
 * unused keys.
 */
final class Renumbering {
  private static final Logger LOG = LoggerFactory.getLogger(Renumbering.class);
  private static final int AT_A_TIME = 500;
  private static final Duration REST = Duration.ofMinutes(1);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Receipts receipts;
  private final Progress progress;
  private final Map<Lane, List<Long>> spare = new HashMap<>();
  private final Map<Lane, Instant> restsUntil = new HashMap<>();

  private record Holder(String table, String column) {}

  Renumbering(Ledger ledger, Scheduler scheduler, Receipts receipts, Progress progress) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.receipts = receipts;
    this.progress = progress;
  }

  /** Says whether it changed any key. */
  boolean perform(List<Lane> lanes) {
    boolean any = false;
    for (Lane lane : lanes) {
      if (lane.opposite().endpoint().store() instanceof Authority authority
          && lane.sends()
          && lane.opposite().sends()
          && lane.endpoint().store() instanceof TableStore tables
          && mayHaveNews(lane)
          && scheduler.now().isAfter(restsUntil.getOrDefault(lane, Instant.MIN))
          && authority.makesKeys(lane.opposite().endpoint().dataset())) {
        List<Long> provisional =
            lane.ask(() -> provisional(lane, tables), scheduler).orElse(List.of());
        try {
          for (int start = 0; start < provisional.size(); start += AT_A_TIME) {
            renumber(
                lane,
                tables,
                authority,
                provisional.subList(start, Math.min(provisional.size(), start + AT_A_TIME)));
            any = true;
          }
        } catch (Refusal refusal) {
          LOG.warn(
              "Mapping {}: new rows cannot be given their keys: {}",
              lane.route().mapping().name(),
              refusal.reason());
          restsUntil.put(
              lane, refusal.kind() == Refusal.Kind.BUSY ? Instant.MIN : scheduler.now().plus(REST));
        }
      }
    }
    return any;
  }

  private boolean mayHaveNews(Lane lane) {
    return ledger.marks().oldest(lane.id()).isPresent()
        || !ledger.outbox().isEmpty(lane.opposite().id());
  }

  /** Nearest to zero first, which is the order of their making. */
  private List<Long> provisional(Lane lane, TableStore tables) {
    KeyScan scan = tables.scan(lane.endpoint().dataset(), null);
    return Stream.generate(() -> scan.next(AT_A_TIME))
        .takeWhile(page -> !page.isEmpty() && isNegative(page.get(0)))
        .flatMap(List::stream)
        .filter(
            key ->
                isNegative(key)
                    && !ledger
                        .records()
                        .get(lane.route().id(), key)
                        .seen(lane.side().other())
                        .exists())
        .map(key -> ((Value.Int) key.parts().get(0)).value())
        .sorted(Comparator.reverseOrder())
        .toList();
  }

  private static boolean isNegative(Key key) {
    return key.parts().size() == 1 && key.parts().get(0) instanceof Value.Int id && id.value() < 0;
  }

  private void renumber(Lane lane, TableStore tables, Authority authority, List<Long> provisional) {
    Dataset table = lane.endpoint().dataset();
    // Those of a try that was refused serve again.
    List<Long> given = spare.computeIfAbsent(lane, unused -> new ArrayList<>());
    if (given.size() < provisional.size()) {
      given.addAll(
          Stores.at(
              lane.opposite().store(),
              () ->
                  authority.reserveKeys(
                      lane.opposite().endpoint().dataset(), provisional.size() - given.size())));
    }
    Set<Holder> holders = new LinkedHashSet<>();
    Stores.on(
        lane.store(),
        () -> gather(tables, new Holder(table.name(), table.keyNames().get(0)), holders));
    receipts.writeApart(
        lane.store(),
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
  private static void gather(Catalog catalog, Holder holder, Set<Holder> holders) {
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
