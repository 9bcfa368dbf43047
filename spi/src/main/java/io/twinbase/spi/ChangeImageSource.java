package io.twinbase.spi;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A store whose feed can show what each change made of its row or document, as a journal needs.
 * Such a feed gives each {@link FeedEvent.Image} once: one that is opened at a position gives all
 * that came after it, and none that came before.
 */
public interface ChangeImageSource {
  /** Whether images have a column. It does not ask the store. */
  default boolean shows(String table, Column column) {
    return !column.generated();
  }

  /** What has to be set before there can be images with these columns. Changes nothing. */
  Optional<Problem> whyNoImages(String dataset, List<Column> columns);

  /**
   * Has the feeds that are opened from now on give images, of this writer's own changes too.
   *
   * @param columns by table; none for a collection, whose documents are shown whole
   */
  void showImages(Map<String, List<Column>> columns);
}
