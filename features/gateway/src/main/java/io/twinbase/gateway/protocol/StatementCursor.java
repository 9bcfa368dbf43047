package io.twinbase.gateway.protocol;

import io.twinbase.gateway.sql.StatementResult;
import io.twinbase.gateway.text.TokenizedStatement;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.calcite.avatica.Meta;
import org.jspecify.annotations.Nullable;

/** One statement of a client: its text if it is prepared, and what is left of its last outcome. */
final class StatementCursor implements AutoCloseable {
  private static final int MOST_ROWS = 1000;
  private static final int ENOUGH_BYTES = 1 << 20;

  final TokenizedStatement prepared;
  final List<BigDecimal> keys = new ArrayList<>();
  private Stream<List<@Nullable Object>> rows = Stream.empty();
  private Iterator<List<@Nullable Object>> rest = Collections.emptyIterator();
  private long sent;

  StatementCursor(String sql) {
    prepared = new TokenizedStatement(sql);
  }

  void open(StatementResult.ResultRows table) {
    rows = table.rows();
    rest = rows.iterator();
    sent = 0;
  }

  /** A row that cannot be made ends the result. */
  Meta.Frame next() {
    List<Object> frame = new ArrayList<>();
    boolean more = false;
    try {
      for (long bytes = 0; frame.size() < MOST_ROWS && bytes < ENOUGH_BYTES && rest.hasNext(); ) {
        List<@Nullable Object> row = rest.next();
        bytes +=
            row.stream()
                .mapToLong(
                    cell ->
                        cell instanceof String text
                            ? text.length()
                            : cell instanceof byte[] data ? data.length : Long.BYTES)
                .sum();
        frame.add(row);
      }
      more = rest.hasNext();
    } finally {
      if (!more) {
        close();
      }
    }
    sent += frame.size();
    return Meta.Frame.create(sent - frame.size(), !more, frame);
  }

  @Override
  public void close() {
    rows.close();
    rest = Collections.emptyIterator();
  }
}
