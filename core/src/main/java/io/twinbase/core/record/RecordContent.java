package io.twinbase.core.record;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The mapped part of a record as rows by path, in the same form for every side. Keys are in the
 * paths and not in the rows. Instances are immutable, and a content without rows stands for a
 * record that does not exist.
 */
public final class RecordContent {
  public static final RecordContent ABSENT = new RecordContent(null, null, true);

  // Most records have only a root row, and need no map. If there is a map, it has the root row too.
  private @Nullable Row root;
  private @Nullable NavigableMap<RowPath, Row> rows;
  // Most steps leave a content as it is, so an editor copies the map only when it first changes it.
  private boolean shared;

  private RecordContent(
      @Nullable Row root, @Nullable NavigableMap<RowPath, Row> rows, boolean shared) {
    this.root = root;
    this.rows = rows;
    this.shared = shared;
  }

  public static RecordContent of(RowPath path, Row row) {
    return ABSENT.edit().put(path, row).done();
  }

  private RecordContent copy() {
    shared = true;
    return new RecordContent(root, rows, true);
  }

  private NavigableMap<RowPath, Row> asMap() {
    if (rows != null) {
      return rows;
    }
    NavigableMap<RowPath, Row> onlyRoot = new TreeMap<>();
    if (root != null) {
      onlyRoot.put(RowPath.ROOT, root);
    }
    return onlyRoot;
  }

  private @Nullable Row find(RowPath path) {
    if (path.isRoot()) {
      return root;
    }
    return rows == null ? null : rows.get(path);
  }

  public boolean exists() {
    return size() > 0;
  }

  public boolean has(RowPath path) {
    return find(path) != null;
  }

  /** Returns the row at a path, or an empty row if there is none. */
  public Row row(RowPath path) {
    return requireNonNullElse(find(path), Row.EMPTY);
  }

  /** A column's value, or whether the row exists. */
  public Value get(FieldPath field) {
    return field.isExistence()
        ? new Value.Bool(has(field.row()))
        : row(field.row()).get(field.column());
  }

  /**
   * Whether the field has a value other than NULL or, for an existence field, whether the row
   * exists.
   */
  public boolean holds(FieldPath field) {
    return field.isExistence() ? has(field.row()) : get(field) != Value.Null.NULL;
  }

  /** Returns all rows, parents first. */
  public SortedMap<RowPath, Row> rows() {
    return Collections.unmodifiableSortedMap(asMap());
  }

  /** Visits all rows, parents first. */
  public void forEach(BiConsumer<RowPath, Row> visitor) {
    if (rows != null) {
      rows.forEach(visitor);
    } else if (root != null) {
      visitor.accept(RowPath.ROOT, root);
    }
  }

  /** Whether any element has a placeholder key. */
  public boolean hasPlaceholderKeys() {
    return size() > 1 && asMap().keySet().stream().anyMatch(RowPath::hasPlaceholderKey);
  }

  public int size() {
    if (rows != null) {
      return rows.size();
    }
    return root == null ? 0 : 1;
  }

  /** A copy of a row and all that lies under it. */
  public RecordContent subtree(RowPath top) {
    if (top.isRoot()) {
      return copy();
    }
    NavigableMap<RowPath, Row> some = new TreeMap<>();
    under(top).forEach(path -> some.put(path, row(path)));
    return new RecordContent(null, some, false);
  }

  /** The rows of one embed of one row. */
  public List<RowPath> children(RowPath parent, String embed) {
    List<RowPath> children = under(parent);
    children.removeIf(
        path -> path.depth() != parent.depth() + 1 || !path.last().embed().equals(embed));
    return children;
  }

  /** Only the rows and columns that pass a test. */
  public RecordContent only(Predicate<FieldPath> kept) {
    Editor some = edit();
    forEach(
        (path, row) -> {
          if (!kept.test(FieldPath.existenceOf(path))) {
            some.removeRow(path);
            return;
          }
          Row columns = row.only(column -> kept.test(new FieldPath(path, column)));
          if (columns.header().size() < row.header().size()) {
            some.put(path, columns);
          }
        });
    return some.done();
  }

  /** Receives one path's row in each of two contents, or null where a content lacks the row. */
  public interface RowPairVisitor {
    void visit(RowPath path, @Nullable Row mine, @Nullable Row theirs);
  }

  /** Visits every path that either content has, parents first, in one pass and without lookups. */
  public void forEachPair(RecordContent other, RowPairVisitor visitor) {
    if (rows == null && other.rows == null) {
      if (root != null || other.root != null) {
        visitor.visit(RowPath.ROOT, root, other.root);
      }
      return;
    }
    Iterator<Map.Entry<RowPath, Row>> those = other.asMap().entrySet().iterator();
    Map.Entry<RowPath, Row> theirs = next(those);
    for (Map.Entry<RowPath, Row> mine : asMap().entrySet()) {
      Row paired = null;
      while (theirs != null && paired == null) {
        int order = mine.getKey().compareTo(theirs.getKey());
        if (order < 0) {
          break;
        } else if (order == 0) {
          paired = theirs.getValue();
        } else {
          visitor.visit(theirs.getKey(), null, theirs.getValue());
        }
        theirs = next(those);
      }
      visitor.visit(mine.getKey(), mine.getValue(), paired);
    }
    for (; theirs != null; theirs = next(those)) {
      visitor.visit(theirs.getKey(), null, theirs.getValue());
    }
  }

  /**
   * Returns the fields that differ, parents first. A row that only one content has is listed once,
   * as its existence field.
   */
  public List<FieldPath> differences(RecordContent other) {
    List<FieldPath> fields = new ArrayList<>();
    if (sharesRowsWith(other)) {
      return fields;
    }
    if (has(RowPath.ROOT) != other.has(RowPath.ROOT) && exists() != other.exists()) {
      fields.add(FieldPath.RECORD);
      return fields;
    }
    if (rows == null && other.rows == null) {
      for (String column : row(RowPath.ROOT).differences(other.row(RowPath.ROOT))) {
        fields.add(new FieldPath(RowPath.ROOT, column));
      }
      return fields;
    }
    Iterator<Map.Entry<RowPath, Row>> these = asMap().entrySet().iterator();
    Iterator<Map.Entry<RowPath, Row>> those = other.asMap().entrySet().iterator();
    Map.Entry<RowPath, Row> mine = next(these);
    Map.Entry<RowPath, Row> theirs = next(those);
    RowPath unshared = null;
    while (mine != null || theirs != null) {
      int order = mine == null ? 1 : theirs == null ? -1 : mine.getKey().compareTo(theirs.getKey());
      RowPath path = requireNonNull(order <= 0 ? mine : theirs).getKey();
      if (order == 0) {
        for (String column :
            requireNonNull(mine).getValue().differences(requireNonNull(theirs).getValue())) {
          fields.add(new FieldPath(path, column));
        }
      } else if (unshared == null || !unshared.contains(path)) {
        unshared = path;
        fields.add(FieldPath.existenceOf(path));
      }
      mine = order <= 0 ? next(these) : mine;
      theirs = order >= 0 ? next(those) : theirs;
    }
    return fields;
  }

  private static <T> @Nullable T next(Iterator<T> items) {
    return items.hasNext() ? items.next() : null;
  }

  /** Whether both contents share their rows, which is a quick proof that they are equal. */
  @SuppressWarnings("ReferenceEquality")
  public boolean sharesRowsWith(RecordContent other) {
    return root == other.root && rows == other.rows;
  }

  /** Whether the contents are equal when a missing column counts as NULL. */
  public boolean sameAs(RecordContent other) {
    return size() == other.size() && differences(other).isEmpty();
  }

  public Editor edit() {
    return new Editor(copy());
  }

  private List<RowPath> under(RowPath top) {
    List<RowPath> paths = new ArrayList<>();
    // A stream would count the whole tail map first, so this is a loop.
    for (RowPath path : (top.isRoot() ? asMap() : asMap().tailMap(top, true)).keySet()) {
      if (!top.contains(path)) {
        break;
      }
      paths.add(path);
    }
    return paths;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RecordContent that
        && size() == that.size()
        && Objects.equals(root, that.root)
        && (rows == null || sharesRowsWith(that) || rows.equals(that.asMap()));
  }

  @Override
  public int hashCode() {
    return asMap().hashCode();
  }

  @Override
  public String toString() {
    return asMap().toString();
  }

  /** Edits a private copy of a record's content. */
  public static final class Editor {
    private final RecordContent content;

    private Editor(RecordContent content) {
      this.content = content;
    }

    private NavigableMap<RowPath, Row> own() {
      NavigableMap<RowPath, Row> own =
          content.rows != null && content.shared ? new TreeMap<>(content.rows) : content.asMap();
      content.rows = own;
      content.shared = false;
      return own;
    }

    public Editor put(RowPath path, Row row) {
      if (content.rows != null || !path.isRoot()) {
        own().put(path, row);
      }
      if (path.isRoot()) {
        content.root = row;
      }
      return this;
    }

    private void removeRow(RowPath path) {
      if (content.rows != null) {
        own().remove(path);
      }
      if (path.isRoot()) {
        content.root = null;
      }
    }

    /** Sets a column of a row that exists. */
    public Editor set(FieldPath field, Value value) {
      Row row = content.find(field.row());
      return row == null ? this : put(field.row(), row.with(field.column(), value));
    }

    /** Removes a row and all that lies under it. */
    public Editor remove(RowPath top) {
      content.under(top).forEach(this::removeRow);
      return this;
    }

    /**
     * Copies a field from {@code source}. For an existence field, it copies the row's whole
     * subtree.
     */
    public Editor take(FieldPath field, RecordContent source) {
      if (!field.isExistence()) {
        return set(field, source.get(field));
      }
      RecordContent subtree = source.subtree(field.row());
      if (field.row().isRoot()) {
        content.root = subtree.root;
        content.rows = subtree.rows;
        content.shared = true;
      } else if (remove(field.row()).content.has(field.row().parent())) {
        subtree.forEach(this::put);
      }
      return this;
    }

    /** The content so far. It follows later edits, so it must not be kept. */
    public RecordContent view() {
      return content;
    }

    /** The result. The editor must not be used again. */
    public RecordContent done() {
      return content;
    }
  }
}
