package io.twinbase.kernel.transaction;

import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** Divides members into groups, by links between them. A member without links is a group of one. */
public final class DisjointSets<T> {
  private final Map<T, Set<T>> groups = new LinkedHashMap<>();

  /** Puts some distinct members, and all members of their groups, in one group. */
  public void link(Collection<T> members) {
    if (members.size() < 2) {
      return;
    }
    Set<T> largest =
        members.stream().map(this::of).max(Comparator.comparing(Set::size)).orElseThrow();
    Set<T> joined = largest.size() > 1 ? largest : new LinkedHashSet<>();
    for (T member : members) {
      if (!joined.contains(member)) {
        for (T each : of(member)) {
          joined.add(each);
          groups.put(each, joined);
        }
      }
    }
  }

  /** Returns a member's group, which includes the member. Callers must not change the result. */
  public Set<T> of(T member) {
    Set<T> group = groups.get(member);
    return group == null ? Set.of(member) : group;
  }

  /** Returns the member that stands for a member's whole group. */
  public T leaderOf(T member) {
    return of(member).iterator().next();
  }

  /** Returns the members of all groups of two or more. */
  public Set<T> linked() {
    return groups.keySet();
  }

  public boolean isLinked(T member) {
    return groups.containsKey(member);
  }
}
