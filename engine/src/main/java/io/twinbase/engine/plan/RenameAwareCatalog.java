package io.twinbase.engine.plan;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Index;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.ledger.KnownColumn;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A store's catalog as one mapping sees it: each column comes with the names that it has had. */
record RenameAwareCatalog(TableCatalog store, Map<String, List<KnownColumn>> tables)
    implements TableCatalog {
  @Override
  public Optional<Table> describe(String table) {
    return store
        .describe(table)
        .map(
            found ->
                new Table(
                    found.name(),
                    found.columns().stream().map(column -> withNameHistory(found, column)).toList(),
                    found.key(),
                    found.unique(),
                    found.foreignKeys()));
  }

  private Column withNameHistory(Table table, Column column) {
    return tables.getOrDefault(table.name(), List.of()).stream()
        .filter(known -> known.name().equals(column.name()))
        .findFirst()
        .map(known -> column.with(known.nameHistory()))
        .orElse(column);
  }

  @Override
  public List<String> names() {
    return store.names();
  }

  @Override
  public List<ForeignKey> referencesTo(String table) {
    return store.referencesTo(table);
  }

  @Override
  public List<Index> indexes(String table) {
    return store.indexes(table);
  }

  @Override
  public List<String> requiredColumns(String table) {
    return store.requiredColumns(table);
  }

  @Override
  public Optional<String> whyInvalid(String table, String condition) {
    return store.whyInvalid(table, condition);
  }

  @Override
  public Optional<Problem> whyUnwatchable(String table) {
    return store.whyUnwatchable(table);
  }

  @Override
  public boolean computesForOthers() {
    return store.computesForOthers();
  }
}
