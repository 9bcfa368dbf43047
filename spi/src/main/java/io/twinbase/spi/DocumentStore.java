package io.twinbase.spi;

import io.twinbase.core.mapping.DocumentIdScheme;
import io.twinbase.core.mapping.DocumentReader;
import io.twinbase.core.mapping.DocumentValueCodec;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Index;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A store of documents. A collection that does not exist reads as empty, and a write creates it.
 */
public non-sealed interface DocumentStore extends Store {
  /** The field that holds a document's id. */
  String ID = DocumentReader.ID;

  /**
   * The documents that exist under these keys.
   *
   * @throws StoreRefusedException if they are too much for a {@link ReadSizeLimiter}
   */
  Map<Key, Found> read(Dataset dataset, Collection<Key> keys);

  /** Those of the keys under which something lies. */
  Set<Key> existing(Dataset dataset, Collection<Key> keys);

  Writes begin(Dataset dataset);

  DocumentValueCodec valueCodec();

  /**
   * Names the fields that a mapping has at the top of a collection's documents, for a store whose
   * values have no types. It comes before all other use, and does not ask the store.
   */
  default void expect(Dataset dataset, List<Column> fields) {}

  /** What a person has to run before others can use the collections that are written. */
  default List<String> setup(StoreUsage usage) {
    return List.of();
  }

  /** The name to propose for a table's collection. */
  default String nameFor(String table) {
    return table.replace("\"", "");
  }

  /** Lets the feeds that are opened from now on leave out this writer's own writes. */
  default void mute() {}

  /** The fields of each unique index of a collection, with dots where they nest. */
  default List<List<String>> uniqueIndexes(Dataset dataset) {
    return List.of();
  }

  /** The rules by which the store removes a collection's documents by itself. */
  default List<ExpiryRule> expiries(Dataset dataset) {
    return List.of();
  }

  /** The indexes that a table could have too. */
  default List<Index> indexes(Dataset dataset) {
    return List.of();
  }

  /**
   * Makes a collection with indexes, if the store has such things. A unique one counts only
   * documents that have the constants, and no NULL in it.
   */
  default void create(
      Dataset dataset, List<Index> indexes, List<DocumentIdScheme.Constant> constants) {}

  /** What lies under a key. */
  sealed interface Found {}

  /** A document, and when it was last changed if the store keeps that. */
  record Document(Value.Struct body, @Nullable Instant modifiedAt) implements Found {}

  /** Something that is not meant to be a document, such as a counter. It completes "it is...". */
  record NonDocument(String what) implements Found {}

  /** Something that is no document, and so no delete either. */
  record Unreadable(String reason) implements Found {}

  /**
   * A transaction on one collection. A write lands only if its document is still as it was read.
   */
  interface Writes extends Transaction {
    Map<Key, Found> read(Collection<Key> keys);

    /**
     * Inserts or replaces a document that was read, and sets its id.
     *
     * @return the document as a read will give it
     * @throws ValueMismatchException if the store cannot hold it; the call then does not count as a
     *     write
     */
    Value.Struct put(Key key, Value.Struct body);

    void delete(Key key);
  }

  /** The body with an id, which goes first. One that it has already is kept. */
  static Value.Struct identified(Dataset dataset, Key key, Value.Struct body) {
    Map<String, Value> fields = new LinkedHashMap<>();
    fields.put(ID, dataset.idOf(key));
    fields.putAll(body.fields());
    return new Value.Struct(fields);
  }
}
