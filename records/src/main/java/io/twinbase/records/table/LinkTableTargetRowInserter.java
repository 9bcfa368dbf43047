package io.twinbase.records.table;

import io.twinbase.core.mapping.InsertDefaults;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Inserts the rows that a batch's new link table rows refer to, such as the row of a new tag. All
 * records that have the same value share one row, which is inserted only if one of those records is
 * written.
 */
final class LinkTableTargetRowInserter {
  private final Map<Identity, Target> planned = new HashMap<>();
  private final List<Target> ofCurrentRecord = new ArrayList<>();
  private final Set<Target> due = new LinkedHashSet<>();

  private boolean inserted;

  private record Identity(String table, List<String> columns, Key value, Row match) {}

  private record Target(TableNode node, Row row) {}

  /** Begins a record's plan, and forgets what a plan that was not accepted has asked for. */
  void beginRecord() {
    ofCurrentRecord.clear();
  }

  /** The new row that has a value in some columns. Its key may be a placeholder. */
  Row rowWith(TableNode node, List<String> columns, Key value, Supplier<Row> row) {
    Target target =
        planned.computeIfAbsent(
            new Identity(node.table().name(), columns, value, node.selection().match()),
            unused -> new Target(node, row.get()));
    ofCurrentRecord.add(target);
    return target.row();
  }

  void acceptRecord() {
    due.addAll(ofCurrentRecord);
  }

  void insert(KeyGeneratingTransaction transaction, InstantSource clock) {
    for (Target target : due) {
      InsertDefaults defaults = target.node().policy().onInsert().own();
      transaction.insert(
          defaults.widen(target.node().table()), List.of(defaults.fill(target.row(), clock)));
    }
    inserted |= !due.isEmpty();
    due.clear();
  }

  boolean hasInserted() {
    return inserted;
  }
}
