package io.twinbase.records.table;

import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.ledger.BackReferences;
import java.util.List;
import java.util.Map;

/**
 * The changes to rows that take one record from its present content to its target.
 *
 * @param inserts parents first
 * @param updates each row holds its key and the columns to set
 * @param rekeyings updates that are run one by one, in order; each row holds only the columns to
 *     set
 * @param pending the placeholders of keys that have yet to be generated, by the paths of their rows
 * @param expected the target, with each written value as its column will hold it
 */
record RowEdits(
    List<Edit> inserts,
    List<Edit> updates,
    List<Edit> rekeyings,
    List<Edit> deletes,
    Map<RowPath, Key> pending,
    RecordContent expected) {
  /** One row, in the store's terms. */
  record Edit(TableNode node, RowPath path, Key key, Row row) {
    BackReferences.BackReference reference() {
      return new BackReferences.BackReference(node.table().name(), key, false);
    }
  }

  boolean isEmpty() {
    return inserts.isEmpty() && updates.isEmpty() && rekeyings.isEmpty() && deletes.isEmpty();
  }
}
