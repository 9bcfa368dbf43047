package io.twinbase.core.record;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.value.Key;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Where a row lies in its record: the embeds and keys that lead to it from the root row. */
public record RowPath(List<Step> steps) implements Comparable<RowPath> {
  public static final RowPath ROOT = new RowPath(List.of());

  /** One row of one embed. */
  public record Step(String embed, Key key) {}

  public RowPath child(String embed, Key key) {
    if (isRoot()) {
      return new RowPath(List.of(new Step(embed, key)));
    }
    List<Step> longer = new ArrayList<>(steps);
    longer.add(new Step(embed, key));
    return new RowPath(List.copyOf(longer));
  }

  /** The path of the row with another key in the same array. */
  public RowPath withKey(Key key) {
    return parent().child(last().embed(), key);
  }

  public boolean isRoot() {
    return steps.isEmpty();
  }

  /** Whether the row itself still has a placeholder key. */
  public boolean hasPlaceholderKey() {
    return !isRoot() && last().key().isPlaceholder();
  }

  public int depth() {
    return steps.size();
  }

  /** The ancestor at a depth; the root is at 0. */
  public RowPath ancestor(int depth) {
    return depth == 0 ? ROOT : depth == depth() ? this : new RowPath(steps.subList(0, depth));
  }

  public RowPath parent() {
    return ancestor(depth() - 1);
  }

  public Step last() {
    return steps.get(depth() - 1);
  }

  /** Whether the other row is this one or lies under it. */
  public boolean contains(RowPath other) {
    return isRoot() || (other.depth() >= depth() && other.steps.subList(0, depth()).equals(steps));
  }

  /** Returns the topmost row that passes a test, among this row and its ancestors. */
  public Optional<RowPath> topmost(Predicate<RowPath> test) {
    for (int depth = 0; depth <= depth(); depth++) {
      if (test.test(ancestor(depth))) {
        return Optional.of(ancestor(depth));
      }
    }
    return Optional.empty();
  }

  /** Sorts parents first, with each row followed directly by its subtree. */
  @Override
  public int compareTo(RowPath other) {
    int shared = Math.min(depth(), other.depth());
    for (int i = 0; i < shared; i++) {
      Step mine = steps.get(i);
      Step theirs = other.steps.get(i);
      // Siblings share one string, which equals() sees at once and compareTo() does not.
      int order = mine.embed.equals(theirs.embed) ? 0 : mine.embed.compareTo(theirs.embed);
      order = order != 0 ? order : mine.key.compareTo(theirs.key);
      if (order != 0) {
        return order;
      }
    }
    return Integer.compare(depth(), other.depth());
  }

  @Override
  public String toString() {
    return steps.stream()
        .map(step -> step.key.parts().isEmpty() ? step.embed : step.embed + "[" + step.key + "]")
        .collect(joining("."));
  }
}
