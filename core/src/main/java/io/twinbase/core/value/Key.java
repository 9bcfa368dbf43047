package io.twinbase.core.value;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.stream.Collectors.joining;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The values that identify a row or a record, in key order. */
public final class Key implements Comparable<Key> {
  public static final Key NONE = new Key(List.of());

  private final List<Value> parts;
  // The hash is cached, because a key is looked up many times for each record.
  private final int hash;

  /** Normalises the details that equality ignores, so that equal keys are stored as equal bytes. */
  public Key(List<Value> given) {
    parts =
        given.size() == 1 ? List.of(plain(given.get(0))) : given.stream().map(Key::plain).toList();
    int sum = 0;
    for (int i = 0; i < parts.size(); i++) {
      sum = 92_821 * sum + parts.get(i).hashCode();
    }
    hash = sum;
  }

  private Key(Value only) {
    parts = List.of(only);
    hash = only.hashCode();
  }

  public List<Value> parts() {
    return parts;
  }

  private static Value plain(Value part) {
    if (part instanceof Value.Int whole && whole.wide()) {
      return new Value.Int(whole.value());
    }
    return part instanceof Value.Decimal decimal
        ? new Value.Decimal(decimal.value().stripTrailingZeros())
        : part;
  }

  @Override
  public int hashCode() {
    return hash;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other || (other instanceof Key that && hash == that.hash && hasPartsOf(that));
  }

  private boolean hasPartsOf(Key other) {
    return (parts.size() == 1 && other.parts.size() == 1)
        ? parts.get(0).equals(other.parts.get(0))
        : parts.equals(other.parts);
  }

  public static Key of(Value... parts) {
    return new Key(List.of(parts));
  }

  public static Key of(Value part) {
    return new Key(plain(part));
  }

  public static Key of(long id) {
    return of(new Value.Int(id));
  }

  /** Whether this is a placeholder key, in which some part has yet to be generated. */
  public boolean isPlaceholder() {
    for (int i = 0; i < parts.size(); i++) {
      if (parts.get(i) instanceof Value.Pending) {
        return true;
      }
    }
    return false;
  }

  public boolean hasNull() {
    return parts.contains(NULL);
  }

  /**
   * Compares keys in Twinbase's own order, which is the same on every run. No store's collation is
   * assumed to match it.
   */
  @Override
  public int compareTo(Key other) {
    for (int i = 0; i < Math.min(parts.size(), other.parts.size()); i++) {
      int order = compare(parts.get(i), other.parts.get(i));
      if (order != 0) {
        return order;
      }
    }
    return Integer.compare(parts.size(), other.parts.size());
  }

  private static int compare(Value a, Value b) {
    if (a instanceof Value.Int x && b instanceof Value.Int y) {
      return Long.compare(x.value(), y.value());
    }
    if (a instanceof Value.Text x && b instanceof Value.Text y) {
      return x.value().compareTo(y.value());
    }
    if (a instanceof Value.Pending x && b instanceof Value.Pending y) {
      return x.token().compareTo(y.token());
    }
    if (a instanceof Value.Verbatim x && b instanceof Value.Verbatim y) {
      return compare(x.held(), y.held());
    }
    int byType = a.getClass().getName().compareTo(b.getClass().getName());
    return byType != 0 ? byType : Values.text(a).compareTo(Values.text(b));
  }

  @Override
  public String toString() {
    return parts.stream().map(Values::text).collect(joining(","));
  }
}
