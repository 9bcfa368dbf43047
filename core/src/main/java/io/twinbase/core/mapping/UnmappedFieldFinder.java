package io.twinbase.core.mapping;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.value.Value;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;

/**
 * Finds the fields of a document and its elements that have a value, and that the mapping does not
 * name.
 */
public final class UnmappedFieldFinder {
  private final Branch named = new Branch();
  private final Map<TableNode, UnmappedFieldFinder> embeds = new LinkedHashMap<>();

  /**
   * A node in the tree of mapped field names. It is {@code whole} if everything under it is mapped.
   */
  private static final class Branch {
    final Map<String, Branch> under = new HashMap<>();
    boolean whole;
  }

  public UnmappedFieldFinder(Mapping mapping) {
    this(mapping, mapping.root());
  }

  private UnmappedFieldFinder(Mapping mapping, TableNode node) {
    for (List<String> path : DocumentPaths.knownPaths(mapping, node)) {
      Branch branch = named;
      for (String name : path) {
        branch = branch.under.computeIfAbsent(name, unused -> new Branch());
      }
      branch.whole = true;
    }
    node.nested().forEach(embed -> embeds.put(embed, new UnmappedFieldFinder(mapping, embed)));
  }

  /** Returns the names of a document's unmapped fields, with dots for nesting. */
  public Set<String> of(Value.Struct document) {
    Set<String> names = new TreeSet<>();
    collect(document, "", (name, value) -> names.add(name));
    return names.isEmpty() ? Set.of() : names;
  }

  /** Whether a document has unmapped values that a later version of the document lacks. */
  public boolean areLost(Value.Struct before, Value.Struct after) {
    Map<Map.Entry<String, Value>, Integer> surplus = new HashMap<>();
    collect(before, "", (name, value) -> surplus.merge(Map.entry(name, value), 1, Integer::sum));
    collect(after, "", (name, value) -> surplus.merge(Map.entry(name, value), -1, Integer::sum));
    return surplus.values().stream().anyMatch(count -> count > 0);
  }

  private void collect(Value.Struct object, String prefix, BiConsumer<String, Value> sink) {
    collect(named, object, prefix, sink);
    embeds.forEach(
        (embed, inner) -> {
          String under = prefix + embed.name() + ".";
          DocumentPaths.of(embed, object).forEach(element -> inner.collect(element, under, sink));
        });
  }

  private static void collect(
      Branch branch, Value.Struct object, String prefix, BiConsumer<String, Value> sink) {
    object
        .fields()
        .forEach(
            (name, value) -> {
              Branch under = branch.under.get(name);
              if (under == null && value != NULL) {
                sink.accept(prefix + name, value);
              } else if (under != null && !under.whole && value instanceof Value.Struct nested) {
                collect(under, nested, prefix + name + ".", sink);
              }
            });
  }
}
