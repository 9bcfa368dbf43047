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
 * A store's catalog as it was first seen. One session's mappings thus agree on it, and it outlasts
 * a store that is down.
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
      names = OpenStores.at(store, live::names);
    }
    return names;
  }

  @Override
  public Optional<Table> describe(String table) {
    return look(tables, table, live::describe);
  }

  @Override
  public List<ForeignKey> referencesTo(String table) {
    return look(references, table, live::referencesTo);
  }

  @Override
  public List<Index> indexes(String table) {
    return look(indexes, table, live::indexes);
  }

  @Override
  public Map<String, String> columnIds(String table) {
    return look(columnIds, table, live::columnIds);
  }

  @Override
  public List<String> requiredColumns(String table) {
    return look(required, table, live::requiredColumns);
  }

  /** Shows a table that has yet to be made. */
  public void assume(Table table) {
    tables.put(table.name(), Optional.of(table));
  }

  @Override
  public Optional<Problem> whyUnwatchable(String table) {
    return look(obstacles, table, live::whyUnwatchable);
  }

  @Override
  public Optional<String> whyInvalid(String table, String condition) {
    return look(
        conditions.computeIfAbsent(table, unused -> new HashMap<>()),
        condition,
        unused -> live.whyInvalid(table, condition));
  }

  private <T> T look(Map<String, T> known, String table, Function<String, T> asking) {
    // Another worker may add to the map during the call, which computeIfAbsent does not allow.
    T answer = known.get(table);
    if (answer == null) {
      answer = OpenStores.at(store, () -> asking.apply(table));
      known.put(table, answer);
    }
    return answer;
  }

  /** Whether a table is no longer as it was seen. */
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
