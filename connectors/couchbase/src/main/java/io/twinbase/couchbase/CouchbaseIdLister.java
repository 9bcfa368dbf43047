package io.twinbase.couchbase;

import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.spi.KeyScan;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists the ids in a collection, in an order that the implementation chooses. */
interface CouchbaseIdLister extends AutoCloseable {
  /** Consecutive ids. {@code isLast} means that no id followed them when they were listed. */
  record Page(List<String> ids, boolean isLast) {}

  /** The next ids after {@code id}. Only the last page may be empty. */
  Page after(CouchbaseKeyspace keyspace, @Nullable String id);

  long estimate(CouchbaseKeyspace keyspace);

  @Override
  void close();

  default KeyScan scan(Dataset dataset, CouchbaseKeyspace keyspace, @Nullable String start) {
    return new KeyScan() {
      private final Queue<String> waiting = new ArrayDeque<>();
      private @Nullable String last = start;
      private boolean ended;

      @Override
      public List<Key> next(int limit) {
        while (!ended && waiting.size() < limit) {
          Page page = after(keyspace, last);
          ended = page.isLast();
          last = page.ids().isEmpty() ? last : page.ids().get(page.ids().size() - 1);
          page.ids().stream()
              .filter(id -> !CouchbaseDocumentIdCodec.isReserved(id))
              .forEach(waiting::add);
        }
        return Stream.generate(waiting::remove)
            .limit(Math.min(limit, waiting.size()))
            .map(id -> CouchbaseDocumentIdCodec.keyOf(dataset, id))
            .toList();
      }
    };
  }
}
