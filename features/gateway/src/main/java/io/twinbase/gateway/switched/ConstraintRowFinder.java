package io.twinbase.gateway.switched;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.gateway.fault.GatewayStatementException;
import io.twinbase.gateway.sql.GatewayTableDefinition;
import io.twinbase.gateway.value.CalciteValueWrapper;
import io.twinbase.gateway.value.MySqlCollation;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds rows by the values of an index, in order to check a constraint. HBase indexes only the key,
 * so this class queries the table's copy in SQL, and adds the changes that have not yet reached
 * that copy.
 */
record ConstraintRowFinder(
    TableRoutingRegistry routing,
    BufferedDocumentTransaction transaction,
    MySqlCollation defaultCollation) {
  GatewayTableDefinition table(String name) {
    return routing
        .definitions
        .schema()
        .table(name)
        .orElseThrow(
            () ->
                GatewayStatementException.unsupported(
                    "a foreign key to " + name + ", which is not a table of this database,"));
  }

  boolean isSwitched(String table) {
    return routing.switched().containsKey(table);
  }

  List<@Nullable CalciteValueWrapper> identity(
      GatewayTableDefinition table, List<String> columns, Key values) {
    return table.identity(columns, values, defaultCollation);
  }

  boolean lock(
      GatewayTableDefinition table,
      List<String> columns,
      Key values,
      TransactionLockManager.Mode mode) {
    return transaction.lock(
        new TransactionLockManager.LockKey(table.name(), columns, identity(table, columns, values)),
        mode);
  }

  /** Returns the matching rows as this transaction sees them. The caller has locked the values. */
  List<Row> rowsWith(GatewayTableDefinition table, List<String> columns, Collection<Key> values) {
    if (values.isEmpty() || !isSwitched(table.name())) {
      return values.isEmpty()
          ? List.of()
          : routing.backendPool.rowsWith(table.table(), columns, values);
    }
    SwitchedTableRowAccessor switched = routing.definitions.table(table.name());
    boolean byKey = columns.equals(table.table().key());
    Map<Key, Row> found = new LinkedHashMap<>();
    if (!byKey || table.collationsOf(columns::contains).findAny().isPresent()) {
      byIndex(switched, columns, values)
          .forEach(row -> found.put(row.key(table.table().key()), row));
    }
    if (byKey) {
      read(switched, values).forEach(stored -> found.put(stored.key(), stored.row()));
    }
    return List.copyOf(found.values());
  }

  /** Reads rows by key as this transaction sees them, omitting those that do not exist. */
  List<DocumentBackedRow> read(SwitchedTableRowAccessor table, Collection<Key> keys) {
    Map<Key, BufferedDocumentTransaction.Change> own = transaction.changesTo(table);
    List<Key> others = keys.stream().filter(key -> !own.containsKey(key)).toList();
    return Stream.concat(
            others.isEmpty() ? Stream.empty() : table.read(others).values().stream(),
            keys.stream()
                .flatMap(key -> Stream.ofNullable(own.get(key)))
                .flatMap(change -> change.now().stream()))
        .toList();
  }

  private Stream<Row> byIndex(
      SwitchedTableRowAccessor table, List<String> columns, Collection<Key> values) {
    if (routing.backlog.of(table.name()).isInDoubt()) {
      routing.backlog.awaitSynced(List.of(table.name()), false, routing.maxWriteWait());
    }
    // The unsynced rows are read before SQL. A row leaves the backlog only once SQL has it, so this
    // order cannot miss a row.
    Map<Key, Optional<Row>> newer = new HashMap<>();
    routing
        .backlog
        .of(table.name())
        .snapshot()
        .rows()
        .forEach(entry -> newer.put(entry.key(), Optional.ofNullable(entry.row())));
    transaction
        .changesTo(table)
        .forEach((key, change) -> newer.put(key, Optional.ofNullable(change.after())));
    Set<List<@Nullable CalciteValueWrapper>> sought =
        values.stream()
            .map(value -> identity(table.sql, columns, value))
            .collect(Collectors.toSet());
    return Stream.concat(
        routing.backendPool.rowsWith(table.table(), columns, values).stream()
            .filter(row -> !newer.containsKey(row.key(table.table().key()))),
        newer.values().stream()
            .flatMap(Optional::stream)
            .filter(row -> sought.contains(identity(table.sql, columns, row.key(columns)))));
  }
}
