package io.twinbase.jdbc;

import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.spi.StoreRefusedException;
import java.util.List;

/** Callbacks with which a store adds its own steps to each transaction that writes rows. */
public interface SqlWriteHooks {
  SqlWriteHooks NONE = new SqlWriteHooks() {};

  /** Runs before rows are inserted or updated, and may throw a {@link StoreRefusedException}. */
  default void validate(SqlConnection sql, Table table, List<Row> rows) {}

  default void inserted(SqlConnection sql, Table table, List<Row> rows) {}

  /** Runs just before a transaction that has written a batch commits. */
  default void committing(SqlConnection sql, long batch) {}
}
