package io.twinbase.engine.plan;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.KeyScan;
import io.twinbase.spi.StoreRefusedException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Reads every document of a collection, to choose the types of its columns. */
public final class CollectionProfiler {
  private static final int PAGE = 500;

  private CollectionProfiler() {}

  /** Describes a collection of which nothing is known yet, so its ids may be of any type. */
  public static Dataset untyped(String collection) {
    return new Dataset(collection, List.of(new Column(DocumentStore.ID, new ColumnType.Untyped())));
  }

  /**
   * Visits every document, with its id included. Items that cannot be read as documents are
   * skipped.
   */
  public static void each(DocumentStore store, Dataset dataset, Consumer<Value.Struct> visitor) {
    KeyScan scan = store.scan(dataset, null);
    for (List<Key> page = scan.next(PAGE); !page.isEmpty(); page = scan.next(PAGE)) {
      read(store, dataset, page, visitor);
    }
  }

  /** Like {@link #each}, for the first few hundred documents. */
  public static void sample(DocumentStore store, Dataset dataset, Consumer<Value.Struct> visitor) {
    List<Key> page = store.scan(dataset, null).next(PAGE);
    if (!page.isEmpty()) {
      read(store, dataset, page, visitor);
    }
  }

  private static void read(
      DocumentStore store, Dataset dataset, List<Key> keys, Consumer<Value.Struct> visitor) {
    Map<Key, DocumentStore.ReadResult> readResult;
    try {
      readResult = store.read(dataset, keys);
    } catch (StoreRefusedException tooMuch) {
      if (keys.size() > 1) {
        read(store, dataset, keys.subList(0, keys.size() / 2), visitor);
        read(store, dataset, keys.subList(keys.size() / 2, keys.size()), visitor);
      }
      return;
    }
    readResult.forEach(
        (key, each) -> {
          if (each instanceof DocumentStore.Document document) {
            visitor.accept(DocumentStore.withId(dataset, key, document.body()));
          }
        });
  }
}
