package io.twinbase.core.mapping;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnNameHistory;
import org.jspecify.annotations.Nullable;

/**
 * Describes how an embed's rows are identified, and how they appear in a document.
 *
 * @param order the column that sorts the rows, if their order matters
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

  /** The form that one row takes in the document. */
  public enum Style {
    OBJECT,
    /**
     * Fields of the parent's object. A record has this row whenever it has the parent, even if all
     * of the row's values are NULL.
     */
    FLAT,
    /** A plain value, which is also the row's key. */
    VALUE
  }

  /** Which columns form the key in a row's path. */
  public enum Identity {
    /**
     * The table's key, without the columns that the parent determines. The row can move to another
     * parent.
     */
    TABLE_KEY,
    /** Other columns, or none. The table's key is known only by reading the row. */
    OWN,
    /** Like {@link #OWN}, with a last part that counts the earlier rows with the same values. */
    COUNTED
  }

  /**
   * Whether the rows belong to a link table. If so, their first embed is the row that each link
   * points at.
   */
  public enum Link {
    NONE,
    BY_KEY,
    /** The key is a {@link #borrowed} column. */
    BY_VALUE
  }

  /**
   * The column that sorts an array.
   *
   * @param numbered whether Twinbase writes the position of each new row to the column
   * @param writable whether Twinbase also renumbers rows when their elements move
   */
  public record Order(Column column, boolean numbered, boolean writable) {}

  /** Presents a column of the row that a link points at as a column of the link table. */
  public static Column borrowed(Column column) {
    return column
        .mirrored(BORROWED + column.name(), column.type())
        .with(ColumnNameHistory.of(BORROWED + column.recordName()));
  }

  /** The name that a borrowed column has in its own table. */
  public static String originalName(Column borrowed) {
    return borrowed.name().substring(BORROWED.length());
  }

  public boolean borrows() {
    return link == Link.BY_VALUE || (order != null && order.column().name().startsWith(BORROWED));
  }
}
