package io.twinbase.kernel.capture;

import io.twinbase.ledger.DirtyKeys;
import io.twinbase.spi.FeedEvent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The {@link UndrainedChanges} of one record. A snapshot may see only the first few of them, so a
 * merge is told only of those changes that the snapshot's read proves. If a delete were reported
 * for a row that is still there, the row would be taken for a new one under a reused key.
 */
public final class UndrainedRecord {
  private static final Comparator<Entry> IN_ORDER =
      Comparator.comparing(Entry::transactionOrder).thenComparing(entry -> entry.change().at());

  private final List<Entry> entries = new ArrayList<>(1);

  private record Entry(
      FeedEvent.Change change, int transactionOrder, Supplier<DirtyKeys.DirtyKey> dirtyKey) {}

  void add(FeedEvent.Change change, int transactionOrder, Supplier<DirtyKeys.DirtyKey> dirtyKey) {
    entries.add(new Entry(change, transactionOrder, dirtyKey));
  }

  /** Returns the dirty key of the first commit, which any read that differs has seen. */
  public DirtyKeys.DirtyKey firstChange() {
    Entry first = Collections.min(entries, IN_ORDER);
    return entries.stream()
        .filter(entry -> IN_ORDER.compare(entry, first) == 0)
        .map(entry -> entry.dirtyKey().get())
        .reduce(DirtyKeys.DirtyKey::and)
        .orElseThrow();
  }

  /** Returns the dirty key of the first delete, which any read that finds no record has seen. */
  public Optional<DirtyKeys.DirtyKey> firstDelete() {
    return entries.stream()
        .filter(entry -> entry.change().kind() != FeedEvent.Kind.TOUCHED)
        .sorted(IN_ORDER)
        .map(entry -> entry.dirtyKey().get())
        .filter(DirtyKeys.DirtyKey::explainsLoss)
        .findFirst();
  }

  /** Returns the names of the transactions that have changed the record. */
  public Stream<String> transactions() {
    return entries.stream().flatMap(entry -> Stream.ofNullable(entry.change().transaction()));
  }
}
