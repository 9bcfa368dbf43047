package io.twinbase.gateway.fault;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.Problem;
import io.twinbase.spi.Refusal;
import java.sql.SQLException;

/** Ends a statement, with a state and a number as MySQL has them. */
public final class SqlFault extends RuntimeException {
  private static final String RESTART = "40001";

  public final String state;
  public final int code;

  public SqlFault(String state, int code, String message) {
    super(message, null, false, false);
    this.state = state;
    this.code = code;
  }

  public static SqlFault of(SQLException error) {
    return new SqlFault(
        requireNonNullElse(error.getSQLState(), "HY000"),
        error.getErrorCode(),
        String.valueOf(error.getMessage()).replaceFirst("^\\(conn=-?\\d+\\) ", ""));
  }

  public static SqlFault of(Problem problem) {
    return new SqlFault("HY000", 1105, problem.getMessage());
  }

  public static SqlFault of(Refusal refusal) {
    return new SqlFault(
        refusal.kind() == Refusal.Kind.BLOCKED ? "23000" : "22000",
        1105,
        "The store does not take it: " + refusal.reason() + ".");
  }

  /** For what the gateway cannot do right. {@code what} completes "refuses...". */
  public static SqlFault refusal(String what, String fix) {
    return new SqlFault("0A000", 1235, "The gateway refuses " + what + ". " + fix);
  }

  public static SqlFault unsupported(String what) {
    return refusal(
        what + " on a switched table",
        "Write the statement another way, or switch the table back.");
  }

  /** Nothing of the statement has been done, and its transaction goes on. */
  public static SqlFault timeout(String why) {
    return new SqlFault(
        "HY000", 1205, "Lock wait timeout exceeded: " + why + ". The statement has not been run.");
  }

  /** The whole transaction is undone. */
  public static SqlFault restart(String why) {
    return new SqlFault(RESTART, 1213, why + "; try restarting transaction");
  }

  public boolean asksForRestart() {
    return state.equals(RESTART);
  }
}
