package io.twinbase.core.schema;

import io.twinbase.core.Problem;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The tables of one SQL store. */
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

  /** The foreign keys, of any table, that point at this one. */
  List<ForeignKey> referencesTo(String table);

  /** A table's indexes on plain columns, but for its primary key. */
  default List<Index> indexes(String table) {
    return describe(table).stream()
        .flatMap(found -> found.unique().stream())
        .map(columns -> new Index(columns, true))
        .toList();
  }

  /**
   * By column, an id that a rename keeps and that no other column of any table is ever given. It is
   * empty if the store has no such ids.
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

  /** What the store has against a condition on a table's rows, if anything. */
  default Optional<String> whyInvalid(String table, String condition) {
    return Optional.empty();
  }

  /** What it is about a table that keeps a feed from following it, if anything. */
  default Optional<Problem> whyUnwatchable(String table) {
    return Optional.empty();
  }

  /**
   * Whether its generated columns come from code that no other store has, so that a mirror takes
   * their values.
   */
  default boolean computesForOthers() {
    return false;
  }
}
