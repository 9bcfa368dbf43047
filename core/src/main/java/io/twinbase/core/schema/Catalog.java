package io.twinbase.core.schema;

import java.util.List;
import java.util.Optional;

/** The tables of one SQL store. */
public interface Catalog {
  /** The names of the user's tables, sorted. */
  List<String> names();

  Optional<Table> describe(String table);

  /** The foreign keys, of any table, that point at this one. */
  List<ForeignKey> referencesTo(String table);
}
