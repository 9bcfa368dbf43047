package io.twinbase.kernel.capture;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.transaction.TransactionFlow;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.records.FeedAffectedRecordSink;
import io.twinbase.spi.FeedEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The changes that a feed has reported since its last drain. They include every undrained change
 * that a held snapshot sees, and may include later ones. So they are only looked at here, and the
 * next drain marks their records dirty as usual.
 */
public final class UndrainedChanges {
  private final FeedReader reader;
  private final ChangeCaptureDependencies context;
  private final Map<OwnWriteRereadSkipper.Batch, List<FeedEvent.Change>> byBatch =
      new LinkedHashMap<>();
  private final Map<String, Integer> transactionOrder = new HashMap<>();

  private boolean areRowChangesOnly = true;

  UndrainedChanges(
      List<FeedEvent> events,
      FeedReader reader,
      Function<String, List<MappingSide>> watchers,
      ChangeCaptureDependencies context) {
    this.reader = reader;
    this.context = context;
    for (FeedEvent event : events) {
      FeedEvent.Change change = changeOf(event).orElse(null);
      if (change == null) {
        areRowChangesOnly &= !changesRecords(event);
        continue;
      }
      areRowChangesOnly &= change.kind() != FeedEvent.Kind.REKEYED;
      transactionOrder.putIfAbsent(String.valueOf(change.transaction()), transactionOrder.size());
      long batch =
          event instanceof FeedEvent.OwnWrite own
              ? own.batch()
              : OwnWriteRereadSkipper.Batch.OTHERS;
      for (MappingSide side : watchers.apply(change.dataset())) {
        byBatch
            .computeIfAbsent(
                new OwnWriteRereadSkipper.Batch(side, batch), unused -> new ArrayList<>())
            .add(change);
      }
    }
  }

  static Optional<FeedEvent.Change> changeOf(FeedEvent event) {
    if (event instanceof FeedEvent.OwnWrite own) {
      return Optional.of(own.change());
    }
    return event instanceof FeedEvent.Change change ? Optional.of(change) : Optional.empty();
  }

  private static boolean changesRecords(FeedEvent event) {
    return !(event instanceof FeedEvent.Position
        || event instanceof FeedEvent.Heartbeat
        || event instanceof FeedEvent.Image
        || event instanceof FeedEvent.ImageLost);
  }

  /** Whether the last drain ended within a transaction. */
  public boolean continuesTransaction() {
    String last = reader.lastDrainedTransaction();
    return last != null && transactionOrder.containsKey(last);
  }

  /**
   * Whether a read is all that the changes call for. Others, such as an expiry or a truncation,
   * must be drained before their outcome is merged.
   */
  public boolean canBeMergedUndrained() {
    return areRowChangesOnly;
  }

  /** Whether any of the changes may concern a side. */
  public boolean concern(MappingSide side) {
    return byBatch.keySet().stream().anyMatch(batch -> batch.mappingSide().equals(side));
  }

  /** Finds the records of a side that the changes affect, as the held snapshot shows them. */
  public Map<Key, UndrainedRecord> trace(MappingSide side) {
    Map<Key, UndrainedRecord> records = new LinkedHashMap<>();
    byBatch.forEach(
        (batch, changes) -> {
          if (batch.mappingSide().equals(side)) {
            OwnWriteRereadSkipper.Written written = context.ownWrites().peek(batch);
            DirtyKeyBuilder builder =
                batch.dirtyKeyBuilder(reader, context.scheduler().now(), written);
            side.endpoint()
                .trace(
                    written.withoutKnownRows(changes),
                    new Collector(builder, written.records(), records));
          }
        });
    return records;
  }

  /**
   * Returns the changes to rows that a side embeds, without those that the ledger shows already.
   */
  public List<FeedEvent.Change> toEmbeddedRows(MappingSide side) {
    return byBatch.entrySet().stream()
        .filter(batch -> batch.getKey().mappingSide().equals(side))
        .flatMap(
            batch ->
                context
                    .ownWrites()
                    .peek(batch.getKey())
                    .withoutKnownRows(batch.getValue())
                    .stream())
        .filter(change -> TransactionFlow.isToEmbeddedRow(side, change))
        .toList();
  }

  private final class Collector implements FeedAffectedRecordSink {

    private final DirtyKeyBuilder builder;
    private final Set<Key> readBack;
    private final Map<Key, UndrainedRecord> records;

    Collector(DirtyKeyBuilder builder, Set<Key> readBack, Map<Key, UndrainedRecord> records) {
      this.builder = builder;
      this.readBack = readBack;
      this.records = records;
    }

    @Override
    public void record(Key key, FeedEvent.Change change) {
      if (!readBack.contains(key)) {
        add(key, change, () -> builder.ofRoot(key, change));
      }
    }

    @Override
    public void parent(Key key, List<FeedEvent.Change> changes) {
      changes.forEach(change -> add(key, change, () -> builder.ofEmbedded(key, List.of(change))));
    }

    @Override
    public boolean referencedRow(
        BackReferences.BackReference reference, List<FeedEvent.Change> changes) {
      MappingSide side = builder.mappingSide();
      boolean canWait = LedgerDirtyKeySink.canWait(side, reference);
      int limit = canWait ? DirtyKeys.MIN_FAN_OUT : TransactionFlow.MAX_RECORDS;
      List<Key> keys =
          context.ledger().backReferences().recordsAfter(side.id(), reference, null, limit);
      areRowChangesOnly &= keys.size() < limit;
      for (Key key : keys) {
        changes.forEach(
            change ->
                add(
                    key,
                    change,
                    () -> builder.ofReferenced(reference, List.of(change)).withKey(key)));
      }
      return !keys.isEmpty();
    }

    private void add(Key key, FeedEvent.Change change, Supplier<DirtyKeys.DirtyKey> dirtyKey) {

      int order = requireNonNull(transactionOrder.get(String.valueOf(change.transaction())));
      records.computeIfAbsent(key, unused -> new UndrainedRecord()).add(change, order, dirtyKey);
    }

    @Override
    public void scheduleScan() {
      areRowChangesOnly = false;
    }
  }
}
