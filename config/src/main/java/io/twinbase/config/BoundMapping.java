package io.twinbase.config;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableBlueprint;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A mapping that has been checked against its stores. */
public record BoundMapping(Mapping mapping, @Nullable Mirror mirror) {
  /** The mirror table, if it is on this side. */
  public @Nullable Table mirror(Side side) {
    return mirror == null || side == mapping.columnSide() ? null : mirror.table();
  }

  /**
   * Returns the tables whose rows make up the records on a side. The list is empty for a side that
   * holds documents.
   */
  public List<Table> tables(Side side) {
    return side == mapping.columnSide()
        ? mapping.root().all().filter(node -> !node.derived()).map(TableNode::table).toList()
        : Stream.ofNullable(mirror(side)).toList();
  }

  /**
   * The second table of a mapping between two SQL stores. Its columns are the mapping's fields.
   *
   * @param exists false if Twinbase has to create the table at startup
   */
  public record Mirror(TableBlueprint blueprint, boolean exists) {
    public Table table() {
      return blueprint.table();
    }
  }
}
