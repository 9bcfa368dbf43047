package io.twinbase.spi;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableBlueprint;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A store of flat rows. The engine, and not the store, nests rows into records. */
public non-sealed interface TableStore extends Store, TableCatalog {
  /** Opens a read in which every select from these tables sees the same moment. */
  Snapshot snapshot(List<String> tables);

  Writes begin();

  /** Whether {@link Writes#attempt} can undo refused statements and keep the transaction open. */
  default boolean hasSavepoints() {
    return false;
  }

  /** The highest key of a table whose key is one integer, or 0 if it has no row. */
  default long lastKey(Table table) {
    KeyScan scan = scan(table.dataset(), null);
    return Stream.generate(() -> scan.next(1000))
        .takeWhile(page -> !page.isEmpty())
        .flatMap(List::stream)
        .mapToLong(key -> ((Value.Int) key.parts().get(0)).value())
        .max()
        .orElse(0);
  }

  /** Creates a table with the given columns and key, in the nearest types that hold every value. */
  void create(TableBlueprint table);

  /** Adds nullable columns to a table. */
  void addColumns(String table, List<Column> columns);

  /** The statements that a start would run to create these tables, capture and receipts. */
  List<String> setup(List<TableBlueprint> missing, SyncedDatasets usage);

  /**
   * Reserves values from the counter of a table's key, so that no insert is given them. The list is
   * empty if the table has no such counter.
   */
  default List<Long> reserveKeys(Table table, int count) {
    return List.of();
  }

  /**
   * Turns off foreign key checks and actions in this writer's transactions. Returns false if the
   * store cannot do that.
   */
  default boolean waiveForeignKeys() {
    return false;
  }

  /**
   * Whether a column's value may drift without any change in the feed, because the user has asked
   * for it to be computed again only at set times.
   */
  default boolean computesOnSchedule(String table, String column) {
    return false;
  }

  /** How a store holds the date {@code 0000-00-00}. */
  enum ZeroDates {
    NOT_AT_ALL,
    AS_TEXT,
    /** As a value of its date types, which applications use for "no date". */
    AS_DATES
  }

  /** Returns how the store holds zero dates. This method does not query the store. */
  @UsesNoConnection
  default ZeroDates zeroDates() {
    return ZeroDates.NOT_AT_ALL;
  }

  /** Whether applications may write a zero date. This is known once a transaction has begun. */
  default boolean permitsZeroDates() {
    return false;
  }

  /** Whether the feed also announces the rows that a foreign key's action changes. */
  @UsesNoConnection
  boolean announcesCascades();

  /**
   * Reads rows. A {@link StoreRefusedException} says that the table is locked, or that some row
   * cannot be read.
   */
  interface Reader {
    /** The rows whose {@code by} columns match one of the values, by the store's own equality. */
    List<Row> select(Table table, List<String> by, Collection<Key> values);

    /**
     * Like {@link #select}, for a copy that an insert can put back byte for byte. A value that its
     * column's type would normalise, such as the text of JSON, comes as a {@link Value.Verbatim}.
     * Columns of a key, a unique index or a foreign key are read as usual.
     */
    default List<Row> selectExactly(Table table, List<String> by, Collection<Key> values) {
      return select(table, by, values);
    }

    /** Returns the keys whose rows meet a condition in the store's own SQL. */
    Set<Key> matching(Table table, Collection<Key> keys, String condition);

    /**
     * Adds the size of what {@link #select} would return to the limiter, without fetching the rows.
     */
    void measure(Table table, List<String> by, Collection<Key> values, ReadSizeLimiter limiter);
  }

  /** A consistent read. */
  interface Snapshot extends Reader, AutoCloseable {
    @Override
    void close();
  }

  /** A transaction on rows. Any call may throw a {@link StoreRefusedException}. */
  interface Writes extends Reader, Transaction {
    /**
     * Like {@link #select}, and also locks the rows against other writers. If another transaction
     * holds a lock, this transaction gives way.
     */
    List<Row> lock(Table table, List<String> by, Collection<Key> values);

    /**
     * Returns those of some existing rows' keys that cannot be locked now, and may lock the other
     * rows. A store that cannot tell without failing returns no keys.
     */
    default Set<Key> lockedByOthers(Table table, Collection<Key> keys) {
      return Set.of();
    }

    /**
     * Queues for the lock of one row, which a row that is never free can be given in no other way.
     * This must come first in the transaction, so that the wait cannot be part of a deadlock. A
     * store may also do nothing.
     */
    default void awaitLock(Table table, Key key) {}

    /**
     * Runs writes under a savepoint. If the store refuses their values, only these writes are
     * undone and the refusal is returned.
     *
     * @throws StoreRefusedException if the transaction cannot go on: the store is busy, has rolled
     *     everything back, or {@linkplain TableStore#hasSavepoints has no savepoints}
     */
    default Optional<StoreRefusedException> attempt(Runnable writes) {
      writes.run();
      return Optional.empty();
    }

    /** Columns missing from a row take their defaults. */
    void insert(Table table, List<Row> rows);

    /**
     * Inserts one row, and returns the values that the store generated for some of its {@linkplain
     * Column#automatic automatic} columns.
     */
    Row insertReturning(Table table, Row row, List<String> columns);

    /**
     * Like {@link #insertReturning}, for several rows. The results are in the order of the rows.
     */
    default List<Row> insertAllReturning(Table table, List<Row> rows, List<String> columns) {
      return rows.stream().map(row -> insertReturning(table, row, columns)).toList();
    }

    /** Updates columns of one row, which may include its key columns. */
    void rekey(Table table, Key key, Row changes);

    /** Updates rows. Each given row holds its key and the columns to set. */
    void update(Table table, List<Row> rows);

    void delete(Table table, List<Key> keys);

    /** Defers constraint checks until the commit, as far as the store allows that. */
    default void deferConstraints() {}
  }
}
