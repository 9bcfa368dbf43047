package io.twinbase.core.mapping;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnNameHistory;
import org.jspecify.annotations.Nullable;

/**
 * How a node's rows are told apart, and how they stand in a document.
 *
 * @param order the column that sorts them, if their order matters
 */
public record EmbedLayout(
    Style style, Identity identity, @Nullable Order order, Link link, ElementId elementId) {
  public static final EmbedLayout PLAIN =
      new EmbedLayout(Style.OBJECT, Identity.TABLE_KEY, null, Link.NONE, ElementId.LIKE_DOCUMENT);

  private static final String BORROWED = "->";

  /** Which elements Twinbase gives an ObjectId as their {@code _id}. */
  public enum ElementId {
    /** The new elements of an array, in a document whose own id is an ObjectId. */
    LIKE_DOCUMENT,
    /** Every element that has no {@code _id}. */
    OBJECT_ID,
    NONE
  }

  /** What one row becomes. */
  public enum Style {
    OBJECT,
    /**
     * Fields of the parent's object. A record has such a row wherever it has the parent, if only as
     * NULLs.
     */
    FLAT,
    /** The one value of its key. */
    VALUE
  }

  /** What the key in a row's path is. */
  public enum Identity {
    /**
     * The table's key, as far as the parent does not give it. The row can move to another parent.
     */
    TABLE_KEY,
    /** Other columns, or none. The table's key is known only by reading the row. */
    OWN,
    /** Like {@link #OWN}, and a last part that counts the earlier rows with the same values. */
    COUNTED
  }

  /** Whether the rows are links, whose first embed is the row that each points at. */
  public enum Link {
    NONE,
    BY_KEY,
    /** The key is a {@link #borrowed} column. */
    BY_VALUE
  }

  /**
   * The column that sorts an array.
   *
   * @param numbered whether Twinbase gives new rows their place in the column
   * @param writable whether it also moves rows, when their elements move
   */
  public record Order(Column column, boolean numbered, boolean writable) {}

  /** A column of the row that a link points at, as if the link had it. */
  public static Column borrowed(Column column) {
    return column
        .mirrored(BORROWED + column.name(), column.type())
        .with(ColumnNameHistory.of(BORROWED + column.recordName()));
  }

  /** The name that a borrowed column has in its own table. */
  public static String lent(Column borrowed) {
    return borrowed.name().substring(BORROWED.length());
  }

  public boolean borrows() {
    return link == Link.BY_VALUE || (order != null && order.column().name().startsWith(BORROWED));
  }
}
