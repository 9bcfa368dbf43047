package io.twinbase.spi;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A store whose feed can supply the after-image of each changed row or document, as a journal
 * needs. Such a feed emits each {@link FeedEvent.Image} once. A feed that is opened at a position
 * emits all images after that position, and none from before it.
 */
public interface AfterImageCapableStore {
  /** Whether images include a column. This method does not query the store. */
  @UsesNoConnection
  default boolean shows(String table, Column column) {
    return !column.generated();
  }

  /**
   * Returns the setting that must change before images can include these columns, if any. This
   * method changes nothing.
   */
  Optional<Problem> whyNoImages(String dataset, List<Column> columns);

  /**
   * Makes the feeds that are opened from now on emit images, including images of this writer's own
   * changes.
   *
   * @param columns the columns to include, by table. The list is empty for a collection, whose
   *     images are whole documents
   */
  void showImages(Map<String, List<Column>> columns);
}
