package io.twinbase.spi;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A query on a collection. A store may return more documents and more fields than the query asks
 * for, but never fewer.
 *
 * @param keys the keys to read, or null for any key
 * @param fields the top-level fields to return, or null for all
 */
public record GatewayDocumentQuery(
    @Nullable List<Key> keys, List<Condition> conditions, @Nullable List<String> fields) {
  /**
   * How a field is compared with a condition's values, which have the form of the field's type.
   * Text is compared by its UTF-8 bytes.
   */
  public enum Relation {
    AMONG,
    AT_LEAST,
    AT_MOST,
    /**
     * The text contains a match of the single value, which is a regular expression that Java and
     * PCRE interpret alike.
     */
    MATCHES
  }

  /** A condition on one field. If {@code inKey} is set, the name is that of a key column. */
  public record Condition(String name, boolean inKey, Relation relation, List<Value> values) {}

  public static GatewayDocumentQuery of(List<Key> keys) {
    return new GatewayDocumentQuery(keys, List.of(), null);
  }
}
