package io.twinbase.core.mapping;

import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One table's part in a record: the root, or an embed.
 *
 * @param name the embed's field, with dots where it is nested; in brackets if it is flattened, and
 *     empty for the root
 * @param derived whether the rows are only shown in the document, and never written from it
 * @param key the columns that distinguish the rows under one parent
 * @param fields every other mapped column
 */
public record TableNode(
    String name,
    Kind kind,
    boolean derived,
    Table table,
    Join join,
    List<ColumnBinding> key,
    List<ColumnBinding> fields,
    List<TableNode> embeds,
    EmbedLayout form,
    TableNodeRowFilter selection,
    TableWritePolicy policy) {
  /**
   * The name of the key column that Twinbase creates for keyless elements. It also names the field
   * for a row's key when the usual name is taken.
   */
  public static final String GENERATED_KEY = "_key";

  /** How the rows relate to their parent. */
  public enum Kind {
    ROOT,
    /** Rows that point at the parent. They appear as an array. */
    CHILDREN,
    /** The only row that can point at the parent. It appears as an object. */
    CHILD,
    /** The row that the parent points at. It appears as an object. */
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

  /**
   * Compares by identity, because a node is one place in one mapping and its tables are costly to
   * compare.
   */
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
    return name.indexOf('.') < 0 ? List.of(name) : List.of(name.split("\\.", -1));
  }

  public boolean isFlat() {
    return form.style() == EmbedLayout.Style.FLAT;
  }

  public boolean allows(RowOperation operation) {
    return !derived && policy.allowed().contains(operation);
  }

  /** Whether this node's rows are inserted and deleted with their parent row. */
  public boolean isOwned() {
    return !derived && kind != Kind.POINTED_AT;
  }

  /** Whether the node's rows can get another parent, and stay the same rows. */
  public boolean isMovable() {
    return kind() != Kind.ROOT && isOwned() && form().identity() == EmbedLayout.Identity.TABLE_KEY;
  }

  /** Whether this node, one of its fields, or anything under it is derived. */
  public boolean derivesAny() {
    boolean any = derived;
    for (int i = 0; i < fields.size() && !any; i++) {
      any = fields.get(i).derived();
    }
    for (int i = 0; i < embeds.size() && !any; i++) {
      any = embeds.get(i).derivesAny();
    }
    return any;
  }

  /** Whether any embed under this node has a mapped order. */
  public boolean ordersAny() {
    for (TableNode embed : embeds) {
      if (embed.form.order() != null || embed.ordersAny()) {
        return true;
      }
    }
    return false;
  }

  public List<String> keyNames() {
    return key.stream().map(ColumnBinding::name).toList();
  }

  /** The key's columns by their present names, which {@link #keyNames} may predate. */
  public List<String> keyColumns() {
    return key.stream().map(binding -> binding.column().name()).toList();
  }

  /** The name under which a record's content has a column of this node's table. */
  public String recordName(String column) {
    return table.find(column).map(Column::recordName).orElse(column);
  }

  public Optional<ColumnBinding> field(String name) {
    for (int i = 0; i < fields.size(); i++) {
      if (fields.get(i).name().equals(name)) {
        return Optional.of(fields.get(i));
      }
    }
    return Optional.empty();
  }

  public Optional<TableNode> embed(String name) {
    for (TableNode embed : embeds) {
      if (embed.name.equals(name)) {
        return Optional.of(embed);
      }
    }
    return Optional.empty();
  }

  /** Returns the node for a row path, or empty if the mapping has no such embed. */
  public Optional<TableNode> find(RowPath path) {
    Optional<TableNode> node = Optional.of(this);
    for (int i = 0; i < path.depth() && node.isPresent(); i++) {
      node = node.get().embed(path.steps().get(i).embed());
    }
    return node;
  }

  /** Returns this node and its descendants, parents first. */
  public Stream<TableNode> all() {
    return Stream.concat(Stream.of(this), embeds.stream().flatMap(TableNode::all));
  }

  /** Returns this node and the nodes that are flattened into the same object. */
  public Stream<TableNode> inOneObject() {
    return Stream.concat(
        Stream.of(this), embeds.stream().filter(TableNode::isFlat).flatMap(TableNode::inOneObject));
  }

  /** The embeds that have a field of their own in this node's object. */
  public Stream<TableNode> nested() {
    return inOneObject().flatMap(node -> node.embeds.stream()).filter(embed -> !embed.isFlat());
  }

  /** Whether an element's {@code _id} is one of its mapped fields, and not the element's own. */
  public boolean mapsId() {
    return paths().stream().anyMatch(path -> path.get(0).equals(DocumentToRecordConverter.ID));
  }

  /** Returns the path of every field in this node's object, except a document's id. */
  public List<List<String>> paths() {
    return Stream.of(
            (kind == Kind.ROOT ? Stream.<ColumnBinding>empty() : key.stream())
                .map(ColumnBinding::path),
            inOneObject().flatMap(node -> node.fields.stream()).map(ColumnBinding::path),
            nested().map(TableNode::path))
        .flatMap(paths -> paths)
        .toList();
  }
}
