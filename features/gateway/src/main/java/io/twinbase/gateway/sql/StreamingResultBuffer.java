package io.twinbase.gateway.sql;

import io.twinbase.gateway.fault.GatewayStatementException;
import io.twinbase.gateway.fault.QueryMemoryReservation;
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
 * Streams a result that the server is still sending, and buffers the rest within the memory limit
 * when the connection is needed for something else. The driver would otherwise buffer the rest
 * itself, without any limit.
 */
final class StreamingResultBuffer<T> implements AutoCloseable {
  private static final int BYTES_OF_A_ROW = 200;

  private final Statement statement;
  private final ResultSet rows;
  private final SqlConnection.RowReader<T> reader;
  private final ToLongFunction<T> sizeOf;
  private final Deque<T> kept = new ArrayDeque<>();
  private final QueryMemoryReservation reservation = new QueryMemoryReservation();
  private @Nullable GatewayStatementException fault;
  private boolean arriving = true;

  StreamingResultBuffer(
      Statement statement,
      ResultSet rows,
      SqlConnection.RowReader<T> reader,
      ToLongFunction<T> sizeOf) {
    this.statement = statement;
    this.rows = rows;
    this.reader = reader;
    this.sizeOf = sizeOf;
  }

  /** Streams the rows. The caller must close the stream. */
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
      throw GatewayStatementException.of(e);
    }
  }

  /**
   * Reads the remaining rows into memory to free the connection. If they exceed the memory limit,
   * this result fails rather than the next statement.
   */
  void bufferRemaining() {
    try {
      for (Optional<T> row = receive(); row.isPresent(); row = receive()) {
        reservation.reserve(BYTES_OF_A_ROW + sizeOf.applyAsLong(row.get()));
        kept.add(row.get());
      }
    } catch (GatewayStatementException e) {
      fault = e;
      close();
    }
  }

  @Override
  public void close() {
    arriving = false;
    kept.clear();
    reservation.close();
    // The result set is closed first, so that the driver skips its rows instead of buffering them.
    Stream.of(rows, statement).forEach(SqlBackendConnection::closeQuietly);
  }
}
