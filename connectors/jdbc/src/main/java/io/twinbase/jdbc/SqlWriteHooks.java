package io.twinbase.jdbc;

import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.spi.StoreRefusedException;
import java.util.List;

/** What a store adds to the transactions in which its rows are written. */
public interface SqlWriteHooks {
  SqlWriteHooks NONE = new SqlWriteHooks() {};

  /** Comes before rows are inserted or updated, and may throw a {@link StoreRefusedException}. */
  default void validate(SqlConnection sql, Table table, List<Row> rows) {}

  default void inserted(SqlConnection sql, Table table, List<Row> rows) {}

  /** Comes last in a transaction that has written a batch. */
  default void committing(SqlConnection sql, long batch) {}
}
