package io.twinbase.core.record;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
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
  public static final RecordContent ABSENT = new RecordContent(new TreeMap<>(), true);

  // Most steps leave a content as it is, so an editor copies the rows only when it first changes
  // them.
  private NavigableMap<RowPath, Row> rows;
  private boolean shared;

  private RecordContent(NavigableMap<RowPath, Row> rows, boolean shared) {
    this.rows = rows;
    this.shared = shared;
  }

  public static RecordContent of(RowPath path, Row row) {
    return ABSENT.edit().put(path, row).done();
  }

  private RecordContent copy() {
    shared = true;
    return new RecordContent(rows, true);
  }

  public boolean exists() {
    return !rows.isEmpty();
  }

  public boolean has(RowPath path) {
    return rows.containsKey(path);
  }

  /** Returns the row at a path, or an empty row if there is none. */
  public Row row(RowPath path) {
    return rows.getOrDefault(path, Row.EMPTY);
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
    return Collections.unmodifiableSortedMap(rows);
  }

  /** Visits all rows, parents first. */
  public void forEach(BiConsumer<RowPath, Row> visitor) {
    rows.forEach(visitor);
  }

  /** Whether any element has a placeholder key. */
  public boolean hasPlaceholderKeys() {
    return size() > 1 && rows.keySet().stream().anyMatch(RowPath::hasPlaceholderKey);
  }

  public int size() {
    return rows.size();
  }

  /** A copy of a row and all that lies under it. */
  public RecordContent subtree(RowPath top) {
    if (top.isRoot()) {
      return copy();
    }
    NavigableMap<RowPath, Row> some = new TreeMap<>();
    under(top).forEach(path -> some.put(path, row(path)));
    return new RecordContent(some, false);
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
    rows.forEach(
        (path, row) -> {
          if (!kept.test(FieldPath.existenceOf(path))) {
            some.own().remove(path);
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
    Iterator<Map.Entry<RowPath, Row>> those = other.rows.entrySet().iterator();
    Map.Entry<RowPath, Row> theirs = next(those);
    for (Map.Entry<RowPath, Row> mine : rows.entrySet()) {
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
    Iterator<Map.Entry<RowPath, Row>> these = rows.entrySet().iterator();
    Iterator<Map.Entry<RowPath, Row>> those = other.rows.entrySet().iterator();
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

  /** Whether both contents share one map of rows, which is a quick proof that they are equal. */
  @SuppressWarnings("ReferenceEquality")
  public boolean sharesRowsWith(RecordContent other) {
    return rows == other.rows;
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
    for (RowPath path : (top.isRoot() ? rows : rows.tailMap(top, true)).keySet()) {
      if (!top.contains(path)) {
        break;
      }
      paths.add(path);
    }
    return paths;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RecordContent that && rows.equals(that.rows);
  }

  @Override
  public int hashCode() {
    return rows.hashCode();
  }

  @Override
  public String toString() {
    return rows.toString();
  }

  /** Edits a private copy of a record's content. */
  public static final class Editor {
    private final RecordContent content;

    private Editor(RecordContent content) {
      this.content = content;
    }

    private NavigableMap<RowPath, Row> own() {
      if (content.shared) {
        content.rows = content.rows.isEmpty() ? new TreeMap<>() : new TreeMap<>(content.rows);
        content.shared = false;
      }
      return content.rows;
    }

    public Editor put(RowPath path, Row row) {
      own().put(path, row);
      return this;
    }

    /** Sets a column of a row that exists. */
    public Editor set(FieldPath field, Value value) {
      Row row = content.rows.get(field.row());
      return row == null ? this : put(field.row(), row.with(field.column(), value));
    }

    /** Removes a row and all that lies under it. */
    public Editor remove(RowPath top) {
      content.under(top).forEach(path -> own().remove(path));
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
        content.rows = subtree.rows;
        content.shared = true;
      } else if (remove(field.row()).content.has(field.row().parent())) {
        own().putAll(subtree.rows);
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
