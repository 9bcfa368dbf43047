package io.twinbase.kernel.capture;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.transaction.TransactionFlow;
import io.twinbase.kernel.transaction.TransactionFlows;
import io.twinbase.ledger.BackReferences;
import io.twinbase.records.FeedAffectedRecordSink;
import io.twinbase.spi.FeedEvent;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Marks the records of one mapping side dirty, and notes which transaction changed each one. */
final class DirtyKeyMarker implements FeedAffectedRecordSink {
  private final DirtyKeySink sink;
  private final DirtyKeyBuilder builder;
  private final MappingSide mappingSide;
  private final Optional<TransactionFlow> flow;
  private final Set<Key> readBack;

  private boolean scanRequested;

  /**
   * The set {@code readBack} names the records that Twinbase's own write changed, whose results the
   * ledger already has.
   */
  DirtyKeyMarker(
      DirtyKeySink sink, DirtyKeyBuilder builder, TransactionFlows flows, Set<Key> readBack) {
    this.sink = sink;
    this.builder = builder;
    this.readBack = readBack;
    mappingSide = builder.mappingSide();
    flow = flows.from(mappingSide);
  }

  void markDirty(List<FeedEvent.Change> changes) {
    mappingSide.endpoint().trace(changes, this);
    flow.ifPresent(its -> its.linkEmbeddedRows(mappingSide, changes));
  }

  @Override
  public void record(Key key, FeedEvent.Change change) {
    if (change.kind() == FeedEvent.Kind.REKEYED) {
      sink.rekeyed(mappingSide, key);
    }
    if (!readBack.contains(key)) {
      sink.markDirty(mappingSide, builder.ofRoot(key, change));
      link(key, change);
    }
  }

  @Override
  public void parent(Key key, List<FeedEvent.Change> changes) {
    sink.markDirty(mappingSide, builder.ofEmbedded(key, changes));
    changes.forEach(change -> link(key, change));
  }

  @Override
  public boolean referencedRow(
      BackReferences.BackReference reference, List<FeedEvent.Change> changes) {
    return sink.markReferencingRecordsDirty(
        mappingSide,
        reference,
        builder.ofReferenced(reference, changes),
        key -> changes.forEach(change -> link(key, change)));
  }

  private void link(Key key, FeedEvent.Change change) {
    if (flow.isPresent()) {
      flow.get().link(mappingSide, key, change.transaction());
    }
  }

  @Override
  public void scheduleScan() {
    if (!scanRequested) {
      sink.scheduleScan(mappingSide);
    }
    scanRequested = true;
  }
}
