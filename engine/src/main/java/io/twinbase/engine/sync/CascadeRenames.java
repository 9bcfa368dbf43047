package io.twinbase.engine.sync;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.value.Row;
import io.twinbase.engine.ledger.DeletedRecord;
import io.twinbase.engine.ledger.DeletedRecord.CascadedRow;
import io.twinbase.engine.ledger.KnownColumn;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The trash has a cascaded row under the names that its columns had when it was deleted. Only the
 * mappings of that row's table know which of them have been renamed since.
 */
record CascadeRenames(Ledger ledger, Roster roster) {
  /** The same item, with the values of its cascaded rows under their present names too. */
  DeletedRecord apply(DeletedRecord deleted) {
    if (deleted.cascaded().isEmpty()) {
      return deleted;
    }
    String store = deleted.places().get(deleted.side()).store();
    Map<String, Mappings.State> byName = ledger.mappings().all();
    List<Mappings.State> states =
        roster.routes().stream()
            .map(Route::mapping)
            .filter(mapping -> mapping.store(mapping.columnSide()).equals(store))
            .map(Mapping::name)
            .flatMap(name -> Stream.ofNullable(byName.get(name)))
            .toList();
    return deleted.withCascaded(
        deleted.cascaded().stream().map(row -> row.reset() ? row : renamed(row, states)).toList());
  }

  private static CascadedRow renamed(CascadedRow row, List<Mappings.State> states) {
    Row values = row.values();
    for (Mappings.State state : states) {
      for (KnownColumn column : state.schema().columnsOf(row.link().table())) {
        for (String former : column.lineage().formerNames()) {
          if (!values.has(column.name()) && values.has(former)) {
            values = values.with(column.name(), values.get(former));
          }
        }
      }
    }
    return new CascadedRow(
        row.link(), row.cause(), values, false, row.afterReset(), row.digests(), row.root());
  }
}
