package io.twinbase.core.record;

/**
 * The address of one column of one row, which is the unit of merging. An empty column name stands
 * for the row's existence.
 */
public record FieldPath(RowPath row, String column) implements Comparable<FieldPath> {
  /** The existence of the whole record. */
  public static final FieldPath RECORD = new FieldPath(RowPath.ROOT, "");

  public static FieldPath existenceOf(RowPath row) {
    return row.isRoot() ? RECORD : new FieldPath(row, "");
  }

  public boolean isExistence() {
    return column.isEmpty();
  }

  @Override
  public int compareTo(FieldPath other) {
    int order = row.compareTo(other.row);
    return order != 0 ? order : column.compareTo(other.column);
  }

  @Override
  public String toString() {
    return row.isRoot() || isExistence() ? row + column : row + "." + column;
  }
}
