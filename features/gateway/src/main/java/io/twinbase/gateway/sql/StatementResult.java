package io.twinbase.gateway.sql;

import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a statement gives. */
public sealed interface StatementResult {
  /** With the keys that it has generated. */
  record UpdateCount(long rows, List<BigDecimal> keys) implements StatementResult {
    public UpdateCount(long rows) {
      this(rows, List.of());
    }
  }

  /**
   * The rows are read as the stream is consumed, each in the forms of its headings. It must be
   * closed.
   */
  record ResultRows(List<ResultColumn> resultColumns, Stream<List<@Nullable Object>> rows)
      implements StatementResult {}
}
