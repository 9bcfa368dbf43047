package io.twinbase.core.value;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The names of a row's columns, in order. Rows with the same columns share a header, so that each
 * row needs only an array of values.
 */
public final class RowColumnNames {
  private static final int MAX_LINEAR_SEARCH = 8;
  // A cache indexed by hash. Headers are immutable, so a race at worst creates one twice.
  private static final @Nullable RowColumnNames[] CACHE = new RowColumnNames[4096];

  private final List<String> names;
  private final String[] array;
  private final Map<String, Integer> places;
  private final int hash;
  // The last union is cached, because the rows of a batch are all joined in the same way. A race at
  // worst computes it twice.
  private @Nullable Union lastUnion;

  private record Union(RowColumnNames other, RowColumnNames both) {}

  private RowColumnNames(List<String> names) {
    this.names = List.copyOf(names);
    array = names.toArray(new String[0]);
    hash = this.names.hashCode();
    places = names.size() <= MAX_LINEAR_SEARCH ? Map.of() : new HashMap<>();
    for (int i = 0; names.size() > MAX_LINEAR_SEARCH && i < names.size(); i++) {
      places.put(this.names.get(i), i);
    }
  }

  /**
   * Returns a header for the names. Equal names usually give the same instance, which makes headers
   * quick to compare.
   */
  public static RowColumnNames of(List<String> names) {
    int slot = Math.floorMod(names.hashCode(), CACHE.length);
    RowColumnNames header = CACHE[slot];
    if (header == null || !header.names.equals(names)) {
      header = new RowColumnNames(names);
      CACHE[slot] = header;
    }
    return header;
  }

  public List<String> names() {
    return names;
  }

  public int size() {
    return array.length;
  }

  public String name(int index) {
    return array[index];
  }

  /** Creates a row from one value for each name. The row keeps the array without copying it. */
  public Row row(Value... values) {
    return new Row(this, values);
  }

  /** Whether both headers have the same names, in any order. */
  public boolean hasNamesOf(RowColumnNames other) {
    return equals(other) || (size() == other.size() && union(other).size() == size());
  }

  /** Returns the position of a name, or -1 if the header lacks it. */
  int indexOf(String name) {
    if (array.length > MAX_LINEAR_SEARCH) {
      return places.getOrDefault(name, -1);
    }
    int wanted = name.hashCode();
    for (int i = 0; i < array.length; i++) {
      if (array[i].hashCode() == wanted && array[i].equals(name)) {
        return i;
      }
    }
    return -1;
  }

  /** Returns this header's names, followed by the names that only the other header has. */
  RowColumnNames union(RowColumnNames other) {
    Union known = lastUnion;
    if (known == null || !known.other().equals(other)) {
      Set<String> both = new LinkedHashSet<>(names);
      known = new Union(other, both.addAll(other.names) ? of(List.copyOf(both)) : this);
      lastUnion = known;
    }
    return known.both();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof RowColumnNames that && hash == that.hash && names.equals(that.names));
  }

  @Override
  public int hashCode() {
    return hash;
  }
}
