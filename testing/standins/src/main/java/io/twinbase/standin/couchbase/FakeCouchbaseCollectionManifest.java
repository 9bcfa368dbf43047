package io.twinbase.standin.couchbase;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Tracks the scopes and collections of the fake bucket. CouchbaseMock has no collections, and
 * treats a collection's id as part of the key.
 */
final class FakeCouchbaseCollectionManifest {
  private static final int FIRST_ID = 8;

  private final Map<String, Scope> scopes =
      new LinkedHashMap<>(
          Map.of("_default", new Scope(0, new LinkedHashMap<>(Map.of("_default", 0)))));
  private int next = FIRST_ID;
  private long version;

  record Scope(int id, Map<String, Integer> collections) {}

  long version() {
    return version;
  }

  Optional<Scope> scope(String name) {
    return Optional.ofNullable(scopes.get(name));
  }

  Optional<Integer> idOf(String scope, String collection) {
    return scope(scope).map(found -> found.collections().get(collection));
  }

  boolean has(int id) {
    return scopes.values().stream().anyMatch(scope -> scope.collections().containsValue(id));
  }

  Scope addScope(String name) {
    version++;
    return scopes.computeIfAbsent(name, unused -> new Scope(next++, new LinkedHashMap<>()));
  }

  int addCollection(Scope scope, String name) {
    version++;
    return scope.collections().computeIfAbsent(name, unused -> next++);
  }

  int drop(Scope scope, String name) {
    version++;
    return requireNonNull(scope.collections().remove(name));
  }

  String json() {
    return scopes.entrySet().stream()
        .map(
            scope ->
                scope.getValue().collections().entrySet().stream()
                    .map(
                        collection ->
                            "{\"name\":\"%s\",\"uid\":\"%x\"}"
                                .formatted(collection.getKey(), collection.getValue()))
                    .collect(
                        joining(
                            ",",
                            "{\"name\":\"%s\",\"uid\":\"%x\",\"collections\":["
                                .formatted(scope.getKey(), scope.getValue().id()),
                            "]}")))
        .collect(joining(",", "{\"uid\":\"%x\",\"scopes\":[".formatted(version), "]}"));
  }

  /**
   * Decodes the collection id at the start of a key, which is stored as seven bits in each byte.
   */
  static int collectionOf(byte[] key) {
    int id = 0;
    for (int at = prefixOf(key) - 1; at >= 0; at--) {
      id = (id << 7) | (key[at] & 0x7f);
    }
    return id;
  }

  static int prefixOf(byte[] key) {
    int at = 0;
    while (key[at] < 0) {
      at++;
    }
    return at + 1;
  }
}
