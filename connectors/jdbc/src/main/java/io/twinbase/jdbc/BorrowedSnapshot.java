package io.twinbase.jdbc;

import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.spi.ReadSizeLimiter;
import io.twinbase.spi.TableStore;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/** Reads in a snapshot that somebody else holds, and so leaves that snapshot open when closed. */
record BorrowedSnapshot(TableStore.Reader held) implements TableStore.Snapshot {
  @Override
  public List<Row> select(Table table, List<String> by, Collection<Key> values) {
    return held.select(table, by, values);
  }

  @Override
  public List<Row> selectExactly(Table table, List<String> by, Collection<Key> values) {
    return held.selectExactly(table, by, values);
  }

  @Override
  public Set<Key> matching(Table table, Collection<Key> keys, String condition) {
    return held.matching(table, keys, condition);
  }

  @Override
  public void measure(
      Table table, List<String> by, Collection<Key> values, ReadSizeLimiter limiter) {
    held.measure(table, by, values, limiter);
  }

  @Override
  public void close() {}
}
