package io.twinbase.kernel.store;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Index;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Caches a store's catalog as it was first read. All mappings of a session thus see the same
 * tables, and the catalog stays available while the store is down.
 */
public final class CachedCatalog implements TableCatalog {
  private final String store;
  private final TableCatalog live;
  private final Map<String, Optional<Table>> tables = new LinkedHashMap<>();
  private final Map<String, List<ForeignKey>> references = new HashMap<>();
  private final Map<String, Optional<Problem>> obstacles = new HashMap<>();
  private final Map<String, Map<String, Optional<String>>> conditions = new HashMap<>();
  private final Map<String, List<Index>> indexes = new HashMap<>();
  private final Map<String, Map<String, String>> columnIds = new HashMap<>();
  private final Map<String, List<String>> required = new HashMap<>();
  private @Nullable List<String> names;

  CachedCatalog(String store, TableCatalog live) {
    this.store = store;
    this.live = live;
  }

  @Override
  public List<String> names() {
    if (names == null) {
      names = OpenStores.callOn(store, live::names);
    }
    return names;
  }

  @Override
  public Optional<Table> describe(String table) {
    return cached(tables, table, live::describe);
  }

  @Override
  public List<ForeignKey> referencesTo(String table) {
    return cached(references, table, live::referencesTo);
  }

  @Override
  public List<Index> indexes(String table) {
    return cached(indexes, table, live::indexes);
  }

  @Override
  public Map<String, String> columnIds(String table) {
    return cached(columnIds, table, live::columnIds);
  }

  @Override
  public List<String> requiredColumns(String table) {
    return cached(required, table, live::requiredColumns);
  }

  /** Adds a table that has yet to be created. */
  public void assume(Table table) {
    tables.put(table.name(), Optional.of(table));
  }

  @Override
  public Optional<Problem> whyUnwatchable(String table) {
    return cached(obstacles, table, live::whyUnwatchable);
  }

  @Override
  public Optional<String> whyInvalid(String table, String condition) {
    return cached(
        conditions.computeIfAbsent(table, unused -> new HashMap<>()),
        condition,
        unused -> live.whyInvalid(table, condition));
  }

  private <T> T cached(Map<String, T> known, String table, Function<String, T> query) {
    // Another worker may add to the map during the call, which computeIfAbsent does not allow.
    T value = known.get(table);
    if (value == null) {
      value = OpenStores.callOn(store, () -> query.apply(table));
      known.put(table, value);
    }
    return value;
  }

  /** Whether a table has changed since it was cached. */
  boolean isOutdated(String table) {
    CachedCatalog now = new CachedCatalog(store, live);
    return !describe(table).equals(now.describe(table))
        || (required.containsKey(table)
            && !requiredColumns(table).equals(now.requiredColumns(table)))
        || whyUnwatchable(table).isPresent() != now.whyUnwatchable(table).isPresent()
        || conditions.getOrDefault(table, Map.of()).entrySet().stream()
            .anyMatch(
                known ->
                    known.getValue().isPresent()
                        != now.whyInvalid(table, known.getKey()).isPresent());
  }

  public void forget(String table) {
    tables.remove(table);
    columnIds.remove(table);
    required.remove(table);
    references.clear();
    conditions.remove(table);
    names = null;
  }

  @Override
  public boolean computesForOthers() {
    return live.computesForOthers();
  }
}
