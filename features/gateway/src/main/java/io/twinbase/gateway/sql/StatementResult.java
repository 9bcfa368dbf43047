package io.twinbase.gateway.sql;

import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The result of a statement: an update count or rows. */
public sealed interface StatementResult {
  /** The number of rows that a statement changed, and the keys that it generated. */
  record UpdateCount(long rows, List<BigDecimal> keys) implements StatementResult {
    public UpdateCount(long rows) {
      this(rows, List.of());
    }
  }

  /**
   * The rows of a query, in the wire formats of their columns. Rows are read as the stream is
   * consumed, and the caller must close the stream.
   */
  record ResultRows(List<ResultColumn> resultColumns, Stream<List<@Nullable Object>> rows)
      implements StatementResult {}
}
