package io.twinbase.ledger;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.value.Key;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The latest lookups in one direction of one scope of a {@link KeyAliasTable}, including those that
 * found no alias. A batch needs each of its aliases a dozen times.
 */
final class KeyAliasCache {
  /** Enough for the batches that are being read, written and reported by the feed. */
  private static final int MAX_ENTRIES = 20_000;

  private final LedgerConnection db;
  private final String scope;
  private final String select;
  private final String by;
  private final Map<Key, Optional<Key>> known =
      new LinkedHashMap<>() {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Key, Optional<Key>> eldest) {
          return size() > MAX_ENTRIES;
        }
      };

  /** Looks the column {@code wanted} up by the column {@code by}. */
  KeyAliasCache(LedgerConnection db, String scope, String by, String wanted) {
    this.db = db;
    this.scope = scope;
    this.by = by;
    select = "SELECT " + by + ", " + wanted + " FROM aliases WHERE scope = ? AND ";
  }

  /** Nothing is remembered if another connection may change the aliases. */
  private boolean isEnabled() {
    return db.isWriter() && !db.isSplit();
  }

  Optional<Key> get(Key key) {
    if (known.containsKey(key)) {
      return requireNonNull(known.get(key));
    }
    Optional<Key> found = db.one(select + by + " = ?", row -> db.key(row, 2), scope, key);
    put(key, found);
    return found;
  }

  void preload(Collection<Key> keys) {
    if (isEnabled()) {
      List<Key> unknown = keys.stream().filter(key -> !known.containsKey(key)).toList();
      List<Map.Entry<Key, Key>> found =
          db.queryAmong(
              select + by + " IN (%s)",
              scope,
              unknown,
              row -> Map.entry(db.key(row, 1), db.key(row, 2)));
      unknown.forEach(key -> put(key, Optional.empty()));
      found.forEach(alias -> put(alias.getKey(), Optional.of(alias.getValue())));
    }
  }

  void put(Key key, Optional<Key> alias) {
    if (isEnabled()) {
      known.put(key, alias);
    }
  }

  void clear() {
    known.clear();
  }
}
