package io.twinbase.gateway.sql;

import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The result of a statement: an update count or rows. */
public sealed interface GatewayStatementResult {
  /** The number of rows that a statement changed, and the keys that it generated. */
  record UpdateCount(long rows, List<BigDecimal> keys) implements GatewayStatementResult {
    public UpdateCount(long rows) {
      this(rows, List.of());
    }
  }

  /**
   * The rows of a query, in the wire formats of their columns. Rows are read as the stream is
   * consumed, and the caller must close the stream.
   */
  record ResultRows(List<GatewayResultColumn> columns, Stream<List<@Nullable Object>> rows)
      implements GatewayStatementResult {}
}
