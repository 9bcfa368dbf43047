package io.twinbase.testkit.memory;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.spi.AfterImageCapableStore;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.KeyScan;
import io.twinbase.spi.SnapshotCapableStore;
import io.twinbase.spi.SyncedDatasets;
import io.twinbase.spi.Transaction;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the two kinds of store in memory share. */
abstract class AbstractMemoryStore implements AfterImageCapableStore, SnapshotCapableStore {
  final MemoryServer server;
  private final String writer;
  private long epoch;
  private @Nullable MemoryServerContents heldSnapshot;
  private Set<String> imaged = Set.of();

  AbstractMemoryStore(MemoryServer server, String writer) {
    this.server = server;
    this.writer = writer;
  }

  public Instant now() {
    return server.faults.now();
  }

  public List<Problem> check(SyncedDatasets usage) {
    return List.of();
  }

  public BatchReceipt fence() {
    epoch = server.raiseEpoch(writer);
    return server.receipt(writer);
  }

  public boolean hasReceipt() {
    return server.hasReceipt(writer);
  }

  public List<String> removeReceipt() {
    return server.removeReceipt(writer) ? List.of("its receipt") : List.of();
  }

  public KeyScan scan(Dataset dataset, @Nullable Key start) {
    return KeyScan.paged(
        start,
        (after, limit) ->
            server
                .read()
                .of(dataset.name())
                .tailMap(after == null ? Key.NONE : after, false)
                .keySet()
                .stream()
                .limit(limit)
                .toList());
  }

  public long estimate(Dataset dataset) {
    return server.read().of(dataset.name()).size();
  }

  public ChangeFeed watch(List<Dataset> datasets, @Nullable String position) {
    return server.decorated(
        server.has(SimulatedServerLimitation.POLLED)
            ? new MemoryPollingFeed(server, namesOf(datasets), position)
            : logFeed(datasets, position));
  }

  final ChangeFeed logFeed(List<Dataset> datasets, @Nullable String position) {
    return new MemoryFeed(server, writer, namesOf(datasets), imaged, position);
  }

  private static List<String> namesOf(List<Dataset> datasets) {
    return datasets.stream().map(Dataset::name).toList();
  }

  @Override
  public Optional<Problem> whyNoImages(String dataset, List<Column> columns) {
    return Optional.empty();
  }

  @Override
  public void showImages(Map<String, List<Column>> columns) {
    imaged = columns.keySet();
  }

  @Override
  public Optional<String> whyNoSnapshots() {
    return server.has(SimulatedServerLimitation.POLLED)
            || server.has(SimulatedServerLimitation.NO_TRANSACTIONS)
        ? Optional.of("its server is limited")
        : Optional.empty();
  }

  @Override
  public HeldSnapshot holdSnapshot(List<Dataset> datasets) {
    heldSnapshot = server.snapshot();
    return () -> heldSnapshot = null;
  }

  /** Returns what a read sees now. Applications may write meanwhile, even if a snapshot is held. */
  final MemoryServerContents contents() {
    MemoryServerContents newest = server.read();
    return heldSnapshot == null ? newest : heldSnapshot.copy();
  }

  public void close() {}

  /** A transaction that works on its own copy. */
  class Open implements Transaction {
    final MemoryServer.OpenTransaction openTransaction =
        new MemoryServer.OpenTransaction(contents());

    @Override
    public BatchReceipt commit(long batch, byte[] body) {
      return server.commit(openTransaction, writer, epoch, new BatchReceipt(batch, body));
    }

    @Override
    public void close() {}
  }
}
