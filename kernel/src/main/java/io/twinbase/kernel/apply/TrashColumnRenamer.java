package io.twinbase.kernel.apply;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.value.Row;
import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.ledger.DeletedRecord;
import io.twinbase.ledger.DeletedRecord.CascadedRow;
import io.twinbase.ledger.KnownColumn;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.MappingStateTable;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Applies column renames to the cascaded rows of a trash item. The trash holds such a row under the
 * names that its columns had when it was deleted. Only the mappings of the row's table know which
 * columns have been renamed since.
 */
public record TrashColumnRenamer(Ledger ledger, MappingRegistry registry) {
  /** Returns the item with the values of its cascaded rows under their present names too. */
  public DeletedRecord apply(DeletedRecord deleted) {
    if (deleted.cascaded().isEmpty()) {
      return deleted;
    }
    String store = deleted.places().get(deleted.side()).store();
    Map<String, MappingStateTable.State> byName = ledger.mappings().all();
    List<MappingStateTable.State> states =
        registry.running().stream()
            .map(RunningMapping::mapping)
            .filter(mapping -> mapping.store(mapping.columnSide()).equals(store))
            .map(Mapping::name)
            .flatMap(name -> Stream.ofNullable(byName.get(name)))
            .toList();
    return deleted.withCascaded(
        deleted.cascaded().stream().map(row -> row.reset() ? row : renamed(row, states)).toList());
  }

  private static CascadedRow renamed(CascadedRow row, List<MappingStateTable.State> states) {
    Row values = row.values();
    for (MappingStateTable.State state : states) {
      for (KnownColumn column : state.schema().columnsOf(row.reference().table())) {
        for (String former : column.nameHistory().formerNames()) {
          if (!values.has(column.name()) && values.has(former)) {
            values = values.with(column.name(), values.get(former));
          }
        }
      }
    }
    return new CascadedRow(
        row.reference(), row.cause(), values, false, row.afterReset(), row.digests(), row.root());
  }
}
