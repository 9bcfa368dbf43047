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
 * Converts one source row or document to journal rows. A document can give many rows, one for each
 * element of an embed, and each is named by its element. Any other row is named {@link #WHOLE}.
 */
public sealed interface JournalProjection
    permits TableJournalProjection, DocumentJournalProjection {
  String WHOLE = "";

  Dataset dataset();

  /** Returns the columns that the change feed's row images must include. */
  List<Column> imageColumns();

  /** Returns the journal's columns, except those that every journal has. */
  List<Column> columns();

  /** Returns those of {@link #columns} that identify the source row. */
  List<String> keyColumns();

  /** Those of {@link #columns} that hold masked values. */
  Set<String> maskedColumns();

  /** Returns a text that changes when the same key would mean a different source row. */
  String identity();

  /** Returns a text that changes when the same source row would give different journal rows. */
  String rowFormat();

  /** Whether every row or document of the source gives exactly one journal row. */
  boolean takesAll();

  /** Returns the key columns, which are the only values in the journal row of a delete. */
  Row keyOf(Key key, String element);

  /**
   * Returns the journal rows for an image, by element. There are none if the image does not belong
   * to the mapping.
   */
  Map<String, Row> rowsOf(Key key, Value.Struct image);

  /**
   * Reads records from the source, and returns the journal rows of those that exist.
   *
   * @throws io.twinbase.spi.StoreRefusedException if the records are locked, too large, or cannot
   *     all be read
   */
  Map<Key, Map<String, Row>> read(Store store, List<Key> keys);

  default Map<String, Row> unreadable(Key key, String reason) {
    return Map.of(
        WHOLE,
        keyOf(key, WHOLE)
            .with(JournalDefinition.DETAIL, new Value.Text("It cannot be read: " + reason)));
  }
}
