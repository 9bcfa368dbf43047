package io.twinbase.gateway.switched;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.gateway.fault.GatewayStatementException;
import io.twinbase.gateway.sql.GatewayTableDefinition;
import io.twinbase.gateway.value.CalciteValueWrapper;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Adds a statement's edits to its transaction, and enforces the primary key, unique indexes and
 * foreign keys that the table has in SQL.
 */
record SqlConstraintEnforcer(ConstraintRowFinder rowFinder) {
  // This is InnoDB's limit.
  private static final int DEEPEST_CASCADE = 15;

  /** A row before and after a statement. Null means that the row does not exist. */
  record Edit(@Nullable DocumentBackedRow before, @Nullable Row after) {
    /**
     * Returns the old values of the columns, or the new values if {@code gained} is true. The
     * result is empty if the values are unchanged or include a NULL.
     */
    Stream<Key> values(List<String> columns, boolean gained) {
      Key old = before == null ? null : before.row().key(columns);
      Key now = after == null ? null : after.key(columns);
      return Stream.ofNullable(gained ? now : old)
          .filter(value -> !value.hasNull() && !Objects.equals(old, now));
    }
  }

  static List<List<String>> indexesOf(Table table) {
    return Stream.concat(Stream.of(table.key()), table.unique().stream()).toList();
  }

  private static List<Key> values(List<Edit> edits, List<String> columns, boolean gained) {
    return edits.stream().flatMap(edit -> edit.values(columns, gained)).distinct().toList();
  }

  /** Applies the edits. The caller has locked the rows that already exist. */
  void apply(SwitchedTableRowAccessor table, List<Edit> edits) {
    apply(table, edits, 0);
  }

  private void apply(SwitchedTableRowAccessor table, List<Edit> edits, int depth) {
    List<String> key = table.table().key();
    for (List<String> index : indexesOf(table.table())) {
      Stream.of(true, false)
          .flatMap(gained -> values(edits, index, gained).stream())
          .forEach(
              value -> rowFinder.lock(table.sql, index, value, TransactionLockManager.Mode.ALONE));
    }
    edits.stream()
        .filter(edit -> edit.before() != null)
        .forEach(
            edit ->
                rowFinder
                    .transaction()
                    .put(table, requireNonNull(edit.before()).key(), edit.before(), edit.after()));
    rowFinder.rowsWith(table.sql, key, values(edits, key, true)).stream()
        .findFirst()
        .ifPresent(
            row -> {
              throw duplicate(row, key, "PRIMARY");
            });
    edits.stream()
        .filter(edit -> edit.before() == null)
        .forEach(
            edit ->
                rowFinder
                    .transaction()
                    .put(table, requireNonNull(edit.after()).key(key), null, edit.after()));
    for (List<String> index : table.table().unique()) {
      Set<List<@Nullable CalciteValueWrapper>> seen = new HashSet<>();
      rowFinder.rowsWith(table.sql, index, values(edits, index, true)).stream()
          .filter(row -> !seen.add(rowFinder.identity(table.sql, index, row.key(index))))
          .findFirst()
          .ifPresent(
              row -> {
                throw duplicate(row, index, String.join("_", index));
              });
    }
    table.table().foreignKeys().forEach(foreignKey -> requireParents(foreignKey, edits));
    table
        .sql
        .references()
        .forEach(foreignKey -> enforceOnChildren(table, foreignKey, edits, depth));
  }

  private static GatewayStatementException duplicate(Row row, List<String> columns, String index) {
    return new GatewayStatementException(
        "23000", 1062, "Duplicate entry '" + row.key(columns) + "' for key '" + index + "'");
  }

  /**
   * Returns the lock on a foreign key whose two tables are served by different stores. The lock
   * keeps writes to one table from running concurrently with writes to the other.
   */
  static TransactionLockManager.LockKey crossStoreLock(ForeignKey foreignKey) {
    return new TransactionLockManager.LockKey(foreignKey.table(), foreignKey.columns(), List.of());
  }

  private void requireParents(ForeignKey foreignKey, List<Edit> edits) {
    List<Key> gained = values(edits, foreignKey.columns(), true);
    if (!rowFinder.isSwitched(foreignKey.parent())
        && !(gained.isEmpty() && values(edits, foreignKey.columns(), false).isEmpty())) {
      rowFinder
          .transaction()
          .lock(crossStoreLock(foreignKey), TransactionLockManager.Mode.FROM_DOCUMENTS);
    }
    if (gained.isEmpty()) {
      return;
    }
    GatewayTableDefinition parent = rowFinder.table(foreignKey.parent());
    List<String> columns = foreignKey.parentColumns();
    gained.forEach(
        value ->
            rowFinder.lock(parent, columns, value, TransactionLockManager.Mode.FROM_DOCUMENTS));
    Set<List<@Nullable CalciteValueWrapper>> found =
        rowFinder.rowsWith(parent, columns, gained).stream()
            .map(row -> rowFinder.identity(parent, columns, row.key(columns)))
            .collect(Collectors.toSet());
    if (!gained.stream()
        .allMatch(value -> found.contains(rowFinder.identity(parent, columns, value)))) {
      throw violation(1452, "Cannot add or update a child row", foreignKey);
    }
  }

  private void enforceOnChildren(
      SwitchedTableRowAccessor parent, ForeignKey foreignKey, List<Edit> edits, int depth) {
    List<String> columns = foreignKey.parentColumns();
    List<Key> lost = values(edits, columns, false);
    if (!rowFinder.isSwitched(foreignKey.table())
        && !(lost.isEmpty() && values(edits, columns, true).isEmpty())) {
      rowFinder
          .transaction()
          .lock(crossStoreLock(foreignKey), TransactionLockManager.Mode.FROM_DOCUMENTS);
    }
    lost.forEach(
        value -> rowFinder.lock(parent.sql, columns, value, TransactionLockManager.Mode.ALONE));
    List<Row> children =
        lost.isEmpty()
            ? List.of()
            : rowFinder.rowsWith(rowFinder.table(foreignKey.table()), foreignKey.columns(), lost);
    boolean deleted =
        edits.stream()
            .noneMatch(
                edit -> edit.after() != null && edit.values(columns, false).findAny().isPresent());
    if (children.isEmpty()) {
      return;
    } else if ((deleted ? foreignKey.onDelete() : foreignKey.onUpdate())
        == ForeignKey.Action.REFUSE) {
      throw violation(1451, "Cannot delete or update a parent row", foreignKey);
    } else if (!deleted || !rowFinder.isSwitched(foreignKey.table()) || depth >= DEEPEST_CASCADE) {
      throw GatewayStatementException.unsupported("this cascade into " + foreignKey.table());
    }
    SwitchedTableRowAccessor child = rowFinder.routing().definitions.table(foreignKey.table());
    List<Key> keys = children.stream().map(row -> row.key(child.table().key())).toList();
    keys.forEach(
        each ->
            rowFinder.lock(
                child.sql, child.table().key(), each, TransactionLockManager.Mode.ALONE));
    Set<List<@Nullable CalciteValueWrapper>> gone =
        lost.stream()
            .map(value -> rowFinder.identity(parent.sql, columns, value))
            .collect(Collectors.toSet());
    Row orphaned =
        Row.of(foreignKey.columns(), new Key(Collections.nCopies(columns.size(), Value.Null.NULL)));
    apply(
        child,
        rowFinder.read(child, keys).stream()
            // A child may have been given another parent before it was locked.
            .filter(
                stored ->
                    gone.contains(
                        rowFinder.identity(
                            parent.sql, columns, stored.row().key(foreignKey.columns()))))
            .map(
                stored ->
                    new Edit(
                        stored,
                        foreignKey.onDelete() == ForeignKey.Action.CASCADE
                            ? null
                            : stored.row().with(orphaned)))
            .toList(),
        depth + 1);
  }

  private static GatewayStatementException violation(int code, String what, ForeignKey foreignKey) {
    return new GatewayStatementException(
        "23000",
        code,
        what
            + ": a foreign key constraint fails ("
            + foreignKey.table()
            + " ("
            + String.join(", ", foreignKey.columns())
            + ") REFERENCES "
            + foreignKey.parent()
            + ")");
  }
}
