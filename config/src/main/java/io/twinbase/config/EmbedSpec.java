package io.twinbase.config;

import io.twinbase.core.mapping.Form;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An entry of {@code embed}, or the link table of one.
 *
 * @param join the columns of a foreign key, or with {@code joinedTo} the embedded table's columns
 * @param joinedTo the parent's columns, where the join is spelled out
 */
public record EmbedSpec(
    Word name,
    Word table,
    List<Word> join,
    List<Word> joinedTo,
    Shape shape,
    @Nullable EmbedSpec through,
    boolean flatten,
    @Nullable Word value,
    @Nullable Word order,
    Form.ElementId elementId) {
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
