package io.twinbase.records.table;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.records.identity.GeneratableKeyColumns;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.ReadSizeLimiter;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.random.RandomGenerator;

/**
 * A transaction that accepts rows with placeholder keys. It generates each key when the row is
 * inserted, and substitutes the key wherever else the placeholder occurs.
 */
final class KeyGeneratingTransaction implements TableStore.Writes {

  private final TableStore.Writes transaction;
  private final RandomGenerator random;
  private final Map<Value, Value> generated = new HashMap<>();

  /** The placeholders whose keys were generated since the last savepoint. */
  private final List<Value> recent = new ArrayList<>();

  private int placeholders;

  KeyGeneratingTransaction(TableStore.Writes transaction, RandomGenerator random) {
    this.random = random;
    this.transaction = transaction;
  }

  /** Returns a placeholder that no other row of this transaction has. */
  Value newPlaceholder() {
    return new Value.Pending("row " + ++placeholders, 0);
  }

  Value resolve(Value value) {
    return value instanceof Value.Pending ? generated.getOrDefault(value, value) : value;
  }

  Key resolve(Key key) {
    return new Key(key.parts().stream().map(this::resolve).toList());
  }

  private Row resolve(Row row) {
    if (generated.isEmpty() || !isPending(row)) {
      return row;
    }
    Value[] values = new Value[row.header().size()];
    Arrays.setAll(values, i -> resolve(row.at(i)));
    return row.header().row(values);
  }

  @Override
  public void insert(Table table, List<Row> rows) {
    // Rows that have their own keys go first, or one of those keys could be generated for another
    // row.
    List<Row> keyed = new ArrayList<>(rows.size());
    List<Row> pending = new ArrayList<>();
    for (Row given : rows) {
      Row row = resolve(given);
      (isPending(row) ? pending : keyed).add(row);
    }
    transaction.insert(table, keyed);
    if (pending.size() > 1 && lackOnlyAutomaticKey(table, pending)) {
      String key = table.key().get(0);
      List<Row> made =
          transaction.insertAllReturning(
              table,
              pending.stream().map(row -> row.only(name -> !name.equals(key))).toList(),
              table.key());
      for (int i = 0; i < pending.size(); i++) {
        generated(pending.get(i).get(key), made.get(i).get(key));
      }
    } else {
      pending.forEach(row -> insertPending(table, resolve(row)));
    }
  }

  /** Whether the store generates each row's key, and no row needs the key of another. */
  private static boolean lackOnlyAutomaticKey(Table table, List<Row> rows) {
    if (table.key().size() != 1) {
      return false;
    }
    Column key = table.column(table.key().get(0));
    Set<Value> distinct = new HashSet<>();
    for (Row row : rows) {
      for (int i = 0; i < row.header().size(); i++) {
        if (row.at(i) instanceof Value.Pending
            && !(row.header().name(i).equals(key.name()) && distinct.add(row.at(i)))) {
          return false;
        }
      }
    }
    return key.automatic() && GeneratableKeyColumns.canGenerate(table, key);
  }

  private static boolean isPending(Row row) {
    return row.holdsAny(Value.Pending.class::isInstance);
  }

  private void insertPending(Table table, Row row) {
    List<String> automatic = new ArrayList<>();
    row.values()
        .forEach(
            (name, value) -> {
              Column column = table.column(name);
              if (value instanceof Value.Pending
                  && !GeneratableKeyColumns.canGenerate(table, column)) {
                throw new StoreRefusedException(
                    StoreRefusedException.Kind.BLOCKED,
                    "column "
                        + name
                        + " of table "
                        + table.name()
                        + " refers to a row that has no key yet; it will be written once that row"
                        + " has been inserted");
              } else if (value instanceof Value.Pending && column.automatic()) {
                automatic.add(name);
              } else if (value instanceof Value.Pending) {
                generated(
                    value,
                    column.type() instanceof ColumnType.Whole
                        ? next(table, name, resolve(row))
                        : GeneratableKeyColumns.uuid(
                            column, GeneratableKeyColumns.randomUuid(random)));
              }
            });
    if (automatic.isEmpty()) {
      transaction.insert(table, List.of(resolve(row)));
    } else {
      Row given =
          transaction.insertReturning(
              table, resolve(row).only(name -> !automatic.contains(name)), automatic);
      automatic.forEach(name -> generated(row.get(name), given.get(name)));
    }
  }

  private void generated(Value placeholder, Value key) {
    generated.put(placeholder, key);
    recent.add(placeholder);
  }

  @Override
  public Optional<StoreRefusedException> attempt(Runnable writes) {
    recent.clear();
    Optional<StoreRefusedException> refusal = transaction.attempt(writes);
    if (refusal.isPresent()) {
      recent.forEach(generated::remove);
    }
    return refusal;
  }

  @Override
  public void awaitLock(Table table, Key key) {
    transaction.awaitLock(table, key);
  }

  @Override
  public Set<Key> lockedByOthers(Table table, Collection<Key> keys) {
    return transaction.lockedByOthers(table, keys);
  }

  private Value next(Table table, String column, Row row) {
    List<String> rest = table.key().stream().filter(name -> !name.equals(column)).toList();
    return new Value.Int(
        1
            + select(table.withOnlyColumns(List.of()), rest, List.of(row.key(rest))).stream()
                .mapToLong(
                    sibling -> sibling.get(column) instanceof Value.Int number ? number.value() : 0)
                .max()
                .orElse(0));
  }

  @Override
  public Row insertReturning(Table table, Row row, List<String> columns) {
    return transaction.insertReturning(table, resolve(row), columns);
  }

  @Override
  public void update(Table table, List<Row> rows) {
    List<Row> resolved = rows.stream().map(this::resolve).toList();
    if (resolved.stream().anyMatch(KeyGeneratingTransaction::isPending)) {
      throw new StoreRefusedException(
          StoreRefusedException.Kind.BLOCKED,
          "its row in table "
              + table.name()
              + " refers to a row that has no key yet; it will be written once that row has been"
              + " inserted");
    }
    transaction.update(table, resolved);
  }

  @Override
  public void rekey(Table table, Key key, Row changes) {
    transaction.rekey(table, key, changes);
  }

  @Override
  public void delete(Table table, List<Key> keys) {
    transaction.delete(table, keys);
  }

  private static List<Key> known(Collection<Key> values) {
    return values.stream().filter(key -> !key.isPlaceholder()).toList();
  }

  @Override
  public List<Row> select(Table table, List<String> by, Collection<Key> values) {
    return transaction.select(table, by, known(values));
  }

  @Override
  public List<Row> selectExactly(Table table, List<String> by, Collection<Key> values) {
    return transaction.selectExactly(table, by, known(values));
  }

  @Override
  public List<Row> lock(Table table, List<String> by, Collection<Key> values) {
    return transaction.lock(table, by, known(values));
  }

  @Override
  public Set<Key> matching(Table table, Collection<Key> keys, String condition) {
    return transaction.matching(table, keys, condition);
  }

  @Override
  public void measure(
      Table table, List<String> by, Collection<Key> values, ReadSizeLimiter limiter) {
    transaction.measure(table, by, values, limiter);
  }

  @Override
  public void deferConstraints() {
    transaction.deferConstraints();
  }

  @Override
  public BatchReceipt commit(long batch, byte[] body) {
    return transaction.commit(batch, body);
  }

  @Override
  public void close() {
    transaction.close();
  }
}
