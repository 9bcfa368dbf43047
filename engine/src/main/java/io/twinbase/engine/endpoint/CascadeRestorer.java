package io.twinbase.engine.endpoint;

import io.twinbase.core.Graphs;
import io.twinbase.core.schema.Catalog;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.engine.ledger.DeletedRecord.CascadedRow;
import io.twinbase.engine.ledger.Links;
import io.twinbase.spi.TableStore;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** Undoes the actions of foreign keys, once the rows that set them off are back. */
record CascadeRestorer(Catalog catalog, TableStore.Writes transaction) {

  /** {@code inserted} are the rows that the batch has inserted already, from their documents. */
  void restore(List<CascadedRow> rows, Set<Links.Link> inserted) {
    forEachTable(
        rows.stream().filter(row -> !row.reset()).toList(),
        (table, its) -> insert(table, its, inserted));
    forEachTable(rows.stream().filter(CascadedRow::reset).toList(), this::pointBack);
  }

  /** Parents first. A table that has been dropped since is left out. */
  private void forEachTable(List<CascadedRow> rows, BiConsumer<Table, List<CascadedRow>> write) {
    Map<String, List<CascadedRow>> byTable =
        rows.stream()
            .collect(
                Collectors.groupingBy(
                    row -> row.link().table(), LinkedHashMap::new, Collectors.toList()));
    Map<String, Table> tables = new LinkedHashMap<>();
    byTable
        .keySet()
        .forEach(name -> catalog.describe(name).ifPresent(table -> tables.put(name, table)));
    List<Table> parentsFirst =
        Graphs.needsFirst(
            tables.values(),
            table ->
                table.foreignKeys().stream()
                    .map(ForeignKey::parent)
                    .filter(tables::containsKey)
                    .map(tables::get)
                    .toList());
    for (Table table : parentsFirst) {
      MissingGrants.park(
          table.name(),
          () -> {
            write.accept(table, byTable.getOrDefault(table.name(), List.of()));
            return table;
          });
    }
  }

  private void insert(Table table, List<CascadedRow> rows, Set<Links.Link> inserted) {
    Map<Boolean, List<Row>> present =
        rows.stream()
            .collect(
                Collectors.partitioningBy(
                    row -> inserted.contains(row.link()),
                    Collectors.mapping(
                        row -> RowRestorer.writable(table, row.values()), Collectors.toList())));
    transaction.insert(table, present.getOrDefault(false, List.of()));
    transaction.update(
        table,
        present.getOrDefault(true, List.of()).stream()
            .filter(row -> row.header().size() > table.key().size())
            .toList());
  }

  /** A row that an application has given another parent since keeps that parent. */
  private void pointBack(Table table, List<CascadedRow> rows) {
    if (table.key().isEmpty()) {
      return;
    }
    Set<String> columns = new HashSet<>();
    rows.forEach(row -> columns.addAll(row.values().header().names()));
    Map<Key, Row> stored = new HashMap<>();
    transaction
        .lock(
            table.showing(columns),
            table.key(),
            rows.stream().map(row -> row.link().row()).toList())
        .forEach(row -> stored.put(row.key(table.key()), row));
    transaction.update(
        table,
        rows.stream()
            .filter(row -> stored.containsKey(row.link().row()))
            .filter(
                row ->
                    stored
                        .getOrDefault(row.link().row(), Row.EMPTY)
                        .only(row.values()::has)
                        .equals(row.afterReset()))
            .map(row -> RowRestorer.writable(table, row.values()))
            .toList());
  }
}
