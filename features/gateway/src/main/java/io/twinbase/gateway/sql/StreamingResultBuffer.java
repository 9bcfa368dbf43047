package io.twinbase.gateway.sql;

import io.twinbase.gateway.fault.RowMemoryReservation;
import io.twinbase.gateway.fault.SqlStatementException;
import io.twinbase.jdbc.SqlConnection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rest of a result that the server is still sending. Before its connection does anything else,
 * the driver would take in all of that without a limit.
 */
final class StreamingResultBuffer<T> implements AutoCloseable {
  private static final int BYTES_OF_A_ROW = 200;

  private final Statement statement;
  private final ResultSet rows;
  private final SqlConnection.RowReader<T> reader;
  private final ToLongFunction<T> scale;
  private final Deque<T> kept = new ArrayDeque<>();
  private final RowMemoryReservation reservation = new RowMemoryReservation();
  private @Nullable SqlStatementException fault;
  private boolean arriving = true;

  StreamingResultBuffer(
      Statement statement,
      ResultSet rows,
      SqlConnection.RowReader<T> reader,
      ToLongFunction<T> scale) {
    this.statement = statement;
    this.rows = rows;
    this.reader = reader;
    this.scale = scale;
  }

  /** It must be closed. */
  Stream<T> stream() {
    return Stream.generate(this::next)
        .takeWhile(Optional::isPresent)
        .map(Optional::orElseThrow)
        .onClose(this::close);
  }

  private Optional<T> next() {
    if (fault != null) {
      throw fault;
    }
    return Optional.ofNullable(kept.poll()).or(this::receive);
  }

  private Optional<T> receive() {
    try {
      arriving = arriving && rows.next();
      return arriving ? Optional.of(reader.read(rows)) : Optional.empty();
    } catch (SQLException e) {
      throw SqlStatementException.of(e);
    }
  }

  /** Frees the connection. If the rest is too much, it is this result that fails. */
  void bufferRemaining() {
    try {
      for (Optional<T> row = receive(); row.isPresent(); row = receive()) {
        reservation.reserve(BYTES_OF_A_ROW + scale.applyAsLong(row.get()));
        kept.add(row.get());
      }
    } catch (SqlStatementException e) {
      fault = e;
      close();
    }
  }

  @Override
  public void close() {
    arriving = false;
    kept.clear();
    reservation.close();
    // A result that is closed first is skipped, and not kept.
    Stream.of(rows, statement).forEach(SqlBackendConnection::closeQuietly);
  }
}
