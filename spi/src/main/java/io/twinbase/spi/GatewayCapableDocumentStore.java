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
 * A document store that can serve an application's statements. Any number of threads may call these
 * methods, and may continue after a failure.
 */
public interface GatewayCapableDocumentStore {
  /** Why a field of this type would not always be read back as it was written, if that is so. */
  Optional<String> whyInexact(ColumnType type);

  /**
   * Returns the matching documents, which are read as the stream is consumed. The caller must close
   * the stream.
   */
  Stream<Map.Entry<Key, DocumentStore.ReadResult>> find(
      Dataset dataset, GatewayDocumentQuery query);

  /**
   * A compare-and-set of one document, from the version that was read to the new version. Null
   * stands for no document.
   */
  record Swap(
      Dataset dataset, Key key, Value.@Nullable Struct before, Value.@Nullable Struct after) {}

  /**
   * Whether {@link #swap} commits all documents or none. The write of a single document is always
   * atomic.
   */
  boolean swapsAtomically();

  /**
   * Writes each document that is unchanged since it was read, as an application would, and returns
   * the positions of the writes that committed. It may stop at the first document that has changed.
   *
   * @throws StoreRefusedException if nothing has committed
   * @throws Problem if the outcome is unknown
   */
  Set<Integer> swap(List<Swap> swaps);
}
