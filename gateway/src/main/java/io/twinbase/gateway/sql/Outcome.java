package io.twinbase.gateway.sql;

import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a statement gives. */
public sealed interface Outcome {
  /** With the keys that it has generated. */
  record Count(long rows, List<BigDecimal> keys) implements Outcome {
    public Count(long rows) {
      this(rows, List.of());
    }
  }

  /**
   * The rows are read as the stream is consumed, each in the forms of its headings. It must be
   * closed.
   */
  record Table(List<Heading> headings, Stream<List<@Nullable Object>> rows) implements Outcome {}
}
