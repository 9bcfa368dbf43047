package io.twinbase.core.mapping;

import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One table's part in a record: the root, or an embed.
 *
 * @param name the embed's field, with dots where it is nested; empty for the root
 * @param derived whether the rows are only shown in the document, and never written from it
 * @param key what tells the rows under one parent apart: the table's key without the join
 * @param fields every other mapped column
 */
public record Node(
    String name,
    Kind kind,
    boolean derived,
    Table table,
    Join join,
    List<Binding> key,
    List<Binding> fields,
    List<Node> embeds) {
  /** How the rows relate to their parent. */
  public enum Kind {
    ROOT,
    /** Rows that point at the parent: an array. */
    CHILDREN,
    /** The one row that can point at the parent: an object. */
    CHILD,
    /** The row that the parent points at: an object. */
    POINTED_AT
  }

  /** Columns of the embedded table, and the parent's columns that they equal. */
  public record Join(List<String> columns, List<String> parentColumns) {
    public static final Join NONE = new Join(List.of(), List.of());

    /** Whether this joins an embedded row to its parent by the given foreign key of that row. */
    public boolean follows(ForeignKey foreignKey, Table parent) {
      return foreignKey.parent().equals(parent.name())
          && foreignKey.columns().equals(columns)
          && foreignKey.parentColumns().equals(parentColumns);
    }
  }

  /** A node is one place in one mapping, and its tables are costly to compare. */
  @Override
  @SuppressWarnings("ReferenceEquality")
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  public List<String> path() {
    return List.of(name.split("\\.", -1));
  }

  public List<String> keyNames() {
    return key.stream().map(Binding::name).toList();
  }

  public Optional<Binding> field(String column) {
    for (Binding binding : fields) {
      if (binding.name().equals(column)) {
        return Optional.of(binding);
      }
    }
    return Optional.empty();
  }

  /** The node of a row under this one, unless the mapping has no such embed. */
  public Optional<Node> find(RowPath path) {
    Optional<Node> node = Optional.of(this);
    for (RowPath.Step step : path.steps()) {
      node =
          node.flatMap(
              parent ->
                  parent.embeds.stream()
                      .filter(embed -> embed.name.equals(step.embed()))
                      .findFirst());
    }
    return node;
  }

  /** This node and all under it, parents first. */
  public Stream<Node> all() {
    return Stream.concat(Stream.of(this), embeds.stream().flatMap(Node::all));
  }
}
