package io.twinbase.config;

import io.twinbase.core.mapping.EmbedLayout;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings of one embed under {@code embed}, or of an embed's link table.
 *
 * @param join the columns of a foreign key, or with {@code joinedTo} the embedded table's columns
 * @param joinedTo the parent's columns, where the join is spelled out
 */
public record EmbedSpec(
    LocatedConfigText name,
    LocatedConfigText table,
    List<LocatedConfigText> join,
    List<LocatedConfigText> joinedTo,
    TableSpec tableSpec,
    @Nullable EmbedSpec through,
    boolean flatten,
    @Nullable LocatedConfigText value,
    @Nullable LocatedConfigText order,
    EmbedLayout.ElementId elementId) {
  /**
   * Returns the name of the embed's node. A flattened embed gets a distinct name, because it shares
   * no state with the nested form of the same embed.
   */
  public String nodeName() {
    return flatten ? flat(name.text()) : name.text();
  }

  static String flat(String name) {
    return "(" + name + ")";
  }
}
