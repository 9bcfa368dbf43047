package io.twinbase.records.table;

import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongSupplier;

/**
 * A catalog of a store's tables as they are now. A delete cannot rely on the session's catalog,
 * because no feed reports a new foreign key in a table that is not mapped.
 *
 * <p>On a server with thousands of tables such a lookup is slow. So a result is reused for twenty
 * times as long as its lookup took, which bounds the cost at a twentieth of the time.
 */
final class RefreshingCatalog implements TableCatalog {
  private static final int REUSE_FACTOR = 20;

  private final TableCatalog store;
  private final LookupCache cache;
  private final LongSupplier nanoTime;

  /** The results of earlier lookups, which an endpoint keeps from one batch to the next. */
  static final class LookupCache {
    private final Map<String, CachedLookup<Optional<Table>>> tables = new HashMap<>();
    private final Map<String, CachedLookup<List<ForeignKey>>> references = new HashMap<>();
  }

  private record CachedLookup<T>(T value, long expiresAtNanos) {}

  RefreshingCatalog(TableCatalog store, LookupCache cache, LongSupplier nanoTime) {
    this.cache = cache;
    this.nanoTime = nanoTime;
    this.store = store;
  }

  @Override
  public List<String> names() {
    return store.names();
  }

  @Override
  public Optional<Table> describe(String table) {
    return lookUp(cache.tables, table, store::describe);
  }

  @Override
  public List<ForeignKey> referencesTo(String table) {
    return lookUp(cache.references, table, store::referencesTo);
  }

  /** A mapped table with all of its columns, and with the key that the mapping gives it. */
  Table whole(Table mapped) {
    return describe(mapped.name())
        .map(
            table ->
                new Table(
                    mapped.name(),
                    table.columns().stream()
                        .map(column -> mapped.find(column.name()).orElse(column))
                        .toList(),
                    mapped.key(),
                    mapped.unique(),
                    mapped.foreignKeys()))
        .orElse(mapped);
  }

  private <T> T lookUp(
      Map<String, CachedLookup<T>> known, String table, Function<String, T> query) {
    long began = nanoTime.getAsLong();
    CachedLookup<T> cached = known.get(table);
    if (cached == null || began - cached.expiresAtNanos() > 0) {
      T value = query.apply(table);
      cached = new CachedLookup<>(value, began + REUSE_FACTOR * (nanoTime.getAsLong() - began));
      known.put(table, cached);
    }
    return cached.value();
  }
}
