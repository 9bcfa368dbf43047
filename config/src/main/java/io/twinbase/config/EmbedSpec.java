package io.twinbase.config;

import io.twinbase.core.mapping.EmbedLayout;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An entry of {@code embed}, or the link table of one.
 *
 * @param join the columns of a foreign key, or with {@code joinedTo} the embedded table's columns
 * @param joinedTo the parent's columns, where the join is spelled out
 */
public record EmbedSpec(
    ConfigToken name,
    ConfigToken table,
    List<ConfigToken> join,
    List<ConfigToken> joinedTo,
    TableSpec tableSpec,
    @Nullable EmbedSpec through,
    boolean flatten,
    @Nullable ConfigToken value,
    @Nullable ConfigToken order,
    EmbedLayout.ElementId elementId) {
  /**
   * The name of its node. A flattened one has its own, as it shares nothing with the object that it
   * might have been.
   */
  public String nodeName() {
    return flatten ? flat(name.text()) : name.text();
  }

  static String flat(String name) {
    return "(" + name + ")";
  }
}
