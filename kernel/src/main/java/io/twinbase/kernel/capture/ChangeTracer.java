package io.twinbase.kernel.capture;

import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.transaction.TransactionFlows;
import io.twinbase.spi.FeedEvent;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Traces the changes of one drain of a feed to their records, and marks those records dirty.
 *
 * <p>Dirty keys of the same age have no order, so a delete waits until all of them are merged. A
 * long drain is therefore marked in slices, each a little younger than the one before. Changes with
 * the same time stay in one slice, because they may be one transaction that moves a row.
 */
final class ChangeTracer {
  private static final int CHANGES_PER_SLICE = 2000;

  private final DirtyKeySink sink;
  private final OwnWriteRereadSkipper ownWrites;
  private final TransactionFlows flows;
  private final FeedReader reader;
  private final Scheduler scheduler;
  private final List<Map<OwnWriteRereadSkipper.Batch, List<FeedEvent.Change>>> slices =
      new ArrayList<>();
  private int inLastSlice;
  private Instant lastChangedAt = Instant.MIN;

  ChangeTracer(DirtyKeySink sink, FeedReader reader, ChangeCaptureDependencies context) {
    this.sink = sink;
    this.reader = reader;
    ownWrites = context.ownWrites();
    flows = context.flows();
    scheduler = context.scheduler();
  }

  /** Adds a change, which one of Twinbase's batches or an application has made. */
  void add(FeedEvent.Change change, long batch, List<MappingSide> watchers) {
    for (MappingSide mappingSide : watchers) {
      if (slices.isEmpty()
          || (inLastSlice >= CHANGES_PER_SLICE && !change.at().equals(lastChangedAt))) {
        slices.add(new LinkedHashMap<>());
        inLastSlice = 0;
      }
      slices
          .get(slices.size() - 1)
          .computeIfAbsent(
              new OwnWriteRereadSkipper.Batch(mappingSide, batch), unused -> new ArrayList<>())
          .add(change);
      inLastSlice++;
      lastChangedAt = change.at();
    }
  }

  /** Marks the records of all changes dirty, and returns whether there were any changes. */
  boolean markDirty() {
    for (Map<OwnWriteRereadSkipper.Batch, List<FeedEvent.Change>> slice : slices) {
      Instant now = scheduler.now();
      slice.forEach((batch, changes) -> markDirty(batch, changes, now));
    }
    return !slices.isEmpty();
  }

  private void markDirty(
      OwnWriteRereadSkipper.Batch batch, List<FeedEvent.Change> changes, Instant now) {
    OwnWriteRereadSkipper.Written written = ownWrites.writtenBy(batch);
    new DirtyKeyMarker(sink, batch.dirtyKeyBuilder(reader, now, written), flows, written.records())
        .markDirty(written.withoutKnownRows(changes));
  }
}
