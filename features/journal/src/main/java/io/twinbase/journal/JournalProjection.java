package io.twinbase.journal;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.Store;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes a journal's rows of one row or document. A document can give many, one for each element of
 * an embed; any other row goes by {@link #WHOLE}.
 */
public sealed interface JournalProjection
    permits TableJournalProjection, DocumentJournalProjection {
  String WHOLE = "";

  Dataset dataset();

  /** What its images must have. */
  List<Column> imageColumns();

  /** The journal's, but for those that every journal has. */
  List<Column> columns();

  /** Those of {@link #columns} that say which row a line is of. */
  List<String> keyColumns();

  /** Those of {@link #columns} that hold masked values. */
  Set<String> maskedColumns();

  /** Changes when the same key would mean another row. */
  String identity();

  /** Changes when the same row would give other lines. */
  String form();

  /** Whether each row or document of the source gives just one. */
  boolean takesAll();

  /** All that a delete has. */
  Row keyOf(Key key, String element);

  /** None if it is not the mapping's. */
  Map<String, Row> rowsOf(Key key, Value.Struct image);

  /**
   * The rows of those that exist.
   *
   * @throws io.twinbase.spi.StoreRefusedException if they are locked, too large, or cannot all be
   *     read
   */
  Map<Key, Map<String, Row>> read(Store store, List<Key> keys);

  default Map<String, Row> unreadable(Key key, String reason) {
    return Map.of(
        WHOLE,
        keyOf(key, WHOLE)
            .with(JournalDefinition.DETAIL, new Value.Text("It cannot be read: " + reason)));
  }
}
