package io.twinbase.spi;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A store of documents that can serve an application's statements. Any number of threads may make
 * these calls, and may go on after a fault.
 */
public interface QueryableDocumentStore {
  /** Why a field of this type would not always be read back as it was written, if that is so. */
  Optional<String> whyInexact(ColumnType type);

  /** Reads as the stream is consumed. It must be closed. */
  Stream<Map.Entry<Key, DocumentStore.Found>> find(Dataset dataset, DocumentQuery query);

  /** One document from what was read of it to what it is to be. Null stands for none. */
  record Swap(
      Dataset dataset, Key key, Value.@Nullable Struct before, Value.@Nullable Struct after) {}

  /** Whether {@link #swap} lands whole or not at all. Each document does in any case. */
  boolean swapsAtomically();

  /**
   * Writes each document that is still as it was read, as an application would, and gives the
   * places of those that have landed. It may stop at one that is not.
   *
   * @throws StoreRefusedException if nothing has landed
   * @throws Problem if the outcome is unknown
   */
  Set<Integer> swap(List<Swap> swaps);
}
