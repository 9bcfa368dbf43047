package io.twinbase.gateway.protocol;

import io.twinbase.gateway.sql.GatewayStatementResult;
import io.twinbase.gateway.text.TokenizedStatement;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.calcite.avatica.Meta;
import org.jspecify.annotations.Nullable;

/**
 * Holds one statement of a client: its SQL if it is prepared, and the generated keys and unsent
 * rows of its last execution.
 */
final class GatewayClientStatement implements AutoCloseable {
  private static final int MAX_FRAME_ROWS = 1000;
  private static final int TARGET_FRAME_BYTES = 1 << 20;

  final TokenizedStatement prepared;
  final List<BigDecimal> keys = new ArrayList<>();
  private Stream<List<@Nullable Object>> rows = Stream.empty();
  private Iterator<List<@Nullable Object>> rest = Collections.emptyIterator();
  private long sent;

  GatewayClientStatement(String sql) {
    prepared = new TokenizedStatement(sql);
  }

  void open(GatewayStatementResult.ResultRows table) {
    rows = table.rows();
    rest = rows.iterator();
    sent = 0;
  }

  /** Returns the next frame of rows. If reading a row fails, the result is closed. */
  Meta.Frame next() {
    List<Object> frame = new ArrayList<>();
    boolean more = false;
    try {
      for (long bytes = 0;
          frame.size() < MAX_FRAME_ROWS && bytes < TARGET_FRAME_BYTES && rest.hasNext(); ) {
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
