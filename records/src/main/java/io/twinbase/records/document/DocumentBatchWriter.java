package io.twinbase.records.document;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.value.Key;
import io.twinbase.records.BatchPart;
import io.twinbase.records.BatchWriteOutcomeCollector;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.MultiCollectionStore;
import io.twinbase.spi.StoreRefusedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;

/**
 * Writes the parts of one batch into collections, in one transaction. Several parts need a {@link
 * MultiCollectionStore}.
 */
final class DocumentBatchWriter {
  /** How long parts that are written together keep trying to lock their documents. */
  private static final Duration LOCK_TIMEOUT = Duration.ofMillis(300);

  private static final int MAX_LOCK_ROUNDS = 50;

  /**
   * The number of a part's most edited documents that are locked first, before an application can
   * change them.
   */
  private static final int LOCKED_FIRST = 4;

  private final DocumentStore store;
  private final List<BatchPart> parts;
  private final BatchWriteOutcomeCollector attempt;
  private boolean locksFirst;
  private boolean hasLocked;
  private boolean freesUniqueValues;

  DocumentBatchWriter(DocumentStore store, List<BatchPart> parts) {
    this.store = store;
    this.parts = parts;
    attempt = parts.get(0).attempt();
  }

  void writeCycle() {
    freesUniqueValues = true;
    write();
  }

  /**
   * Writes the parts, and starts over with a precaution if the store refuses them. After a write
   * conflict, the documents are locked before they are read. A duplicate key may only show that
   * documents have passed a unique value among themselves, so those values are then freed first.
   */
  void writeWithRetries() {
    StoreRefusedException duplicate = null;
    locksFirst = parts.stream().anyMatch(part -> part.contention().hadWriteConflict());
    long deadline = attempt.nanoTime() + LOCK_TIMEOUT.toNanos();
    for (int round = 0; ; round++) {
      try {
        write();
        return;
      } catch (StoreRefusedException refusal) {
        if (refusal.kind() == StoreRefusedException.Kind.MISFIT) {
          // A temporary value may not fit, which says nothing about the records.
          throw requireNonNullElse(duplicate, refusal);
        } else if (refusal.kind() == StoreRefusedException.Kind.BLOCKED) {
          if (freesUniqueValues || parts.stream().allMatch(part -> part.writes().size() == 1)) {
            throw refusal;
          }
          duplicate = refusal;
          freesUniqueValues = true;
        } else if (!locksFirst) {
          locksFirst = true;
          deadline = attempt.nanoTime() + LOCK_TIMEOUT.toNanos();
        } else if (hasLocked || round >= MAX_LOCK_ROUNDS || attempt.nanoTime() > deadline) {
          throw refusal;
        }
        parts.forEach(part -> part.attempt().startOver());
      }
    }
  }

  private void lock(
      List<DocumentStore.Writes> collections, Function<BatchPart, Collection<Key>> keysOf) {
    for (int i = 0; i < parts.size(); i++) {
      Collection<Key> keys = keysOf.apply(parts.get(i));
      if (!keys.isEmpty()) {
        ((MultiCollectionStore) store).lock(collections.get(i), keys);
      }
    }
  }

  void write() {
    hasLocked = false;
    List<DocumentStore.Writes> collections = new ArrayList<>();
    try (DocumentStore.Writes transaction = store.begin(parts.get(0).endpoint().dataset())) {
      collections.add(transaction);
      for (BatchPart part : parts.subList(1, parts.size())) {
        collections.add(
            ((MultiCollectionStore) store).join(transaction, part.endpoint().dataset()));
      }
      if (locksFirst) {
        lock(
            collections, part -> part.contention().busiest().stream().limit(LOCKED_FIRST).toList());
        lock(collections, part -> part.writes().keySet());
      }
      hasLocked = locksFirst;
      for (int i = 0; i < parts.size(); i++) {
        ((DocumentEndpoint) parts.get(i).endpoint())
            .write(collections.get(i), parts.get(i), freesUniqueValues);
      }
      attempt.commit(transaction);
    } finally {
      collections.stream().skip(1).forEach(DocumentStore.Writes::close);
    }
  }
}
