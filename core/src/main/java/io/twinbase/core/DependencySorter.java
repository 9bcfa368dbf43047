package io.twinbase.core;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * Sorts items topologically by their dependencies. The algorithms do not recurse, so a chain of
 * dependencies may have any length.
 */
public final class DependencySorter {
  private DependencySorter() {}

  /**
   * Returns the nodes with each one after its dependencies, except within a cycle. Otherwise the
   * given order is kept.
   */
  public static <T> List<T> dependenciesFirst(
      Collection<T> nodes, Function<T, Collection<T>> needs) {
    Set<T> visited = new HashSet<>();
    List<T> ordered = new ArrayList<>();
    nodes.forEach(node -> ordered.addAll(reach(node, needs, visited)));
    return ordered;
  }

  /**
   * Returns the strongly connected components, each after the components that it depends on. This
   * is Kosaraju's algorithm.
   */
  public static <T> List<List<T>> cycles(Collection<T> nodes, Function<T, Collection<T>> needs) {
    Map<T, List<T>> neededBy = new HashMap<>();
    nodes.forEach(
        node ->
            needs
                .apply(node)
                .forEach(
                    other ->
                        neededBy.computeIfAbsent(other, unused -> new ArrayList<>()).add(node)));
    List<T> starts = dependenciesFirst(nodes, node -> neededBy.getOrDefault(node, List.of()));
    Collections.reverse(starts);
    Set<T> visited = new HashSet<>();
    List<List<T>> groups = new ArrayList<>();
    starts.forEach(start -> groups.add(reach(start, needs, visited)));
    groups.removeIf(List::isEmpty);
    return groups;
  }

  private static <T> List<T> reach(T start, Function<T, Collection<T>> next, Set<T> visited) {
    List<T> finished = new ArrayList<>();
    Deque<Map.Entry<T, Iterator<T>>> path = new ArrayDeque<>();
    if (visited.add(start)) {
      path.push(Map.entry(start, next.apply(start).iterator()));
    }
    while (!path.isEmpty()) {
      Iterator<T> rest = path.element().getValue();
      if (!rest.hasNext()) {
        finished.add(path.pop().getKey());
        continue;
      }
      T node = rest.next();
      if (visited.add(node)) {
        path.push(Map.entry(node, next.apply(node).iterator()));
      }
    }
    return finished;
  }
}
