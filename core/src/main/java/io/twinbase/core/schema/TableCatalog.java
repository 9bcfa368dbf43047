package io.twinbase.core.schema;

import io.twinbase.core.Problem;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Describes the tables of one SQL store. */
public interface TableCatalog {
  TableCatalog EMPTY =
      new TableCatalog() {
        @Override
        public List<String> names() {
          return List.of();
        }

        @Override
        public Optional<Table> describe(String table) {
          return Optional.empty();
        }

        @Override
        public List<ForeignKey> referencesTo(String table) {
          return List.of();
        }
      };

  /** The names of the user's tables, sorted. */
  List<String> names();

  /** Views and other relations that cannot be synced, each with its kind, such as "a view". */
  default Map<String, String> otherRelations() {
    return Map.of();
  }

  Optional<Table> describe(String table);

  /** The foreign keys, of any table, that point at this table. */
  List<ForeignKey> referencesTo(String table);

  /** A table's indexes on plain columns, except its primary key. */
  default List<Index> indexes(String table) {
    return describe(table).stream()
        .flatMap(found -> found.unique().stream())
        .map(columns -> new Index(columns, true))
        .toList();
  }

  /**
   * Returns an id for each column name. A rename keeps the id, and no other column of any table
   * ever gets it. The map is empty if the store has no such ids.
   */
  default Map<String, String> columnIds(String table) {
    return Map.of();
  }

  /** The columns that an insert must give a value: NOT NULL, without a default, not generated. */
  default List<String> requiredColumns(String table) {
    return describe(table).stream()
        .flatMap(found -> found.columns().stream())
        .filter(column -> !column.nullable() && !column.generated() && !column.automatic())
        .map(Column::name)
        .toList();
  }

  /** The columns that are described as text, and that a constraint keeps to valid JSON. */
  default List<String> jsonTextColumns(String table) {
    return List.of();
  }

  /**
   * Returns the store's reason for rejecting a SQL condition on a table's rows, or empty if the
   * condition is valid.
   */
  default Optional<String> whyInvalid(String table, String condition) {
    return Optional.empty();
  }

  /** Returns the reason why a change feed cannot capture a table, if there is one. */
  default Optional<Problem> whyUnwatchable(String table) {
    return Optional.empty();
  }

  /**
   * Whether this store's generated columns come from code that no other store has, so that a mirror
   * table must copy their values.
   */
  default boolean computesForOthers() {
    return false;
  }
}
