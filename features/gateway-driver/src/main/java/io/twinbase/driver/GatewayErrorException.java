package io.twinbase.driver;

import java.sql.BatchUpdateException;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.sql.SQLInvalidAuthorizationSpecException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLSyntaxErrorException;
import java.sql.SQLTransactionRollbackException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Carries an error from the gateway through Avatica, which would otherwise reword it. */
final class GatewayErrorException extends RuntimeException {
  private final String state;
  private final int code;
  private final List<String> counts;

  /**
   * {@code counts} holds the update counts of the statements that a failed batch had already run.
   */
  GatewayErrorException(
      String message, String state, int code, List<String> counts, @Nullable Throwable cause) {
    super(message, cause);
    this.state = state;
    this.code = code;
    this.counts = counts;
  }

  private static Optional<GatewayErrorException> in(Throwable fault) {
    return Stream.iterate(fault, Objects::nonNull, Throwable::getCause)
        .filter(GatewayErrorException.class::isInstance)
        .map(GatewayErrorException.class::cast)
        .findFirst();
  }

  static SQLException of(Throwable fault) {
    return in(fault)
        .map(GatewayErrorException::exception)
        .orElseGet(
            () ->
                fault instanceof SQLException own
                    ? own
                    : new SQLException(fault.toString(), fault));
  }

  static SQLException ofBatch(Throwable fault) {
    SQLException cause = of(fault);
    return new BatchUpdateException(
        cause.getMessage(),
        cause.getSQLState(),
        cause.getErrorCode(),
        in(fault).stream()
            .flatMap(failure -> failure.counts.stream())
            .mapToInt(Integer::parseInt)
            .toArray(),
        cause);
  }

  private SQLException exception() {
    SQLException exception =
        switch (state.substring(0, Math.min(2, state.length()))) {
          case "08" -> new SQLNonTransientConnectionException(getMessage(), state, code);
          case "0A" -> new SQLFeatureNotSupportedException(getMessage(), state, code);
          case "22" -> new SQLDataException(getMessage(), state, code);
          case "23" -> new SQLIntegrityConstraintViolationException(getMessage(), state, code);
          case "28" -> new SQLInvalidAuthorizationSpecException(getMessage(), state, code);
          case "40" -> new SQLTransactionRollbackException(getMessage(), state, code);
          case "42" -> new SQLSyntaxErrorException(getMessage(), state, code);
          default -> new SQLException(getMessage(), state, code);
        };
    exception.initCause(this);
    return exception;
  }
}
