package io.twinbase.core.record;

import java.util.List;

/** Where an embed's array or object lies in its record: the parent's row, and the embed's name. */
public record EmbedPath(RowPath parent, String embed) {
  /** The embed that holds a row, which must not be the root. */
  public static EmbedPath of(RowPath row) {
    return new EmbedPath(row.parent(), row.last().embed());
  }

  public List<RowPath> rowsIn(RecordContent content) {
    return content.children(parent, embed);
  }
}
