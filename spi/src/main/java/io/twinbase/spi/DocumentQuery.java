package io.twinbase.spi;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is wanted of a collection. A store may give more documents and more fields, and never fewer.
 *
 * @param keys null for any
 * @param fields those at the top of a document; null for all
 */
public record DocumentQuery(
    @Nullable List<Key> keys, List<Condition> conditions, @Nullable List<String> fields) {
  /**
   * How a field stands to some values, which are in the form of its type. Text goes by its bytes in
   * UTF-8.
   */
  public enum Relation {
    AMONG,
    AT_LEAST,
    AT_MOST,
    /**
     * The one value is a regular expression that Java and PCRE read alike, and is found in the
     * text.
     */
    MATCHES
  }

  /** With {@code inKey}, the name is that of a column of the key. */
  public record Condition(String name, boolean inKey, Relation relation, List<Value> values) {}

  public static DocumentQuery of(List<Key> keys) {
    return new DocumentQuery(keys, List.of(), null);
  }
}
