package io.twinbase.gateway.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.gateway.fault.GatewayStatementException;
import io.twinbase.jdbc.JdbcStore;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs an application's write on a temporary copy of its table that holds only the affected rows.
 * The server itself therefore evaluates defaults, conversions, checks and every function in SET or
 * VALUES, with the session's settings, while the real table stays untouched.
 */
public final class TempTableWriteEvaluator {
  public static final int MOST_ROWS = 10_000;
  // These settings match the form of the connector's values. The lenient sql_mode lets existing
  // rows load whatever they hold.
  private static final String USE_CONNECTOR_SETTINGS =
      "SET @twinbase_zone = @@time_zone, @twinbase_mode = @@sql_mode, time_zone = '+00:00',"
          + " sql_mode = 'NO_AUTO_VALUE_ON_ZERO'";
  private static final String RESTORE_SETTINGS =
      "SET time_zone = @twinbase_zone, sql_mode = @twinbase_mode";

  private final SqlBackendConnection backend;
  private final Map<String, TempTable> tempTables = new HashMap<>();

  private record TempTable(GatewayTableDefinition original, Table copy) {}

  /** The update count of a write, and the rows of the temporary table after it. */
  public record Result(GatewayStatementResult.UpdateCount count, List<Row> rows) {}

  public TempTableWriteEvaluator(SqlBackendConnection backend) {
    this.backend = backend;
  }

  /**
   * Returns the temporary copy of a table, creating it if necessary. Throws a {@link
   * GatewayStatementException} if the server refuses to create it.
   */
  public Table tempTableFor(GatewayTableDefinition original) {
    TempTable known = tempTables.get(original.name());
    if (known == null || !known.original().equals(original)) {
      Table table = original.table();
      String name =
          JdbcStore.PREFIX
              + "try_"
              + UUID.nameUUIDFromBytes(table.name().getBytes(UTF_8)).toString().substring(24);
      backend.run("DROP TEMPORARY TABLE IF EXISTS " + name);
      backend.run(
          "CREATE TEMPORARY TABLE " + name + " LIKE " + backend.dialect().quote(table.name()));
      known =
          new TempTable(
              original, new Table(name, table.columns(), table.key(), List.of(), List.of()));
      tempTables.put(table.name(), known);
    }
    return known.copy();
  }

  /**
   * Runs a write on a temporary table, and returns the rows that it leaves.
   *
   * @param statement builds the write, given the name of the table to run it on
   * @param nextKey the first AUTO_INCREMENT key to generate; null if the write generates none
   */
  public Result evaluate(
      GatewayTableDefinition original,
      List<Row> before,
      UnaryOperator<String> statement,
      List<Value> parameters,
      @Nullable BigDecimal nextKey) {
    Table copy = tempTableFor(original);
    try {
      if (!before.isEmpty()) {
        withConnectorSettings(
            () -> {
              backend.rowWriter().insert(copy, before);
              return before;
            });
      }
      Optional.ofNullable(nextKey).ifPresent(key -> backend.run("SET insert_id = " + key));
      GatewayStatementResult outcome = backend.execute(statement.apply(copy.name()), parameters);
      if (outcome instanceof GatewayStatementResult.ResultRows table) {
        table.rows().close();
        throw GatewayStatementException.unsupported("RETURNING");
      } else if (((GatewayStatementResult.UpdateCount) outcome).rows() > 2L * MOST_ROWS) {
        // A row that is replaced counts twice.
        throw GatewayStatementException.unsupported("a write of more than " + MOST_ROWS + " rows");
      }
      return new Result(
          (GatewayStatementResult.UpdateCount) outcome,
          copy.columns().stream().anyMatch(GatewayTableDefinition::isZoned)
              ? withConnectorSettings(() -> backend.rowReader().all(copy))
              : backend.rowReader().all(copy));
    } catch (GatewayStatementException fault) {
      throw new GatewayStatementException(
          fault.state,
          fault.code,
          String.valueOf(fault.getMessage()).replace(copy.name(), original.name()));
    } finally {
      // An unused insert_id would apply to the next insert into any table.
      Optional.ofNullable(nextKey).ifPresent(key -> backend.run("SET insert_id = 0"));
      backend.run("DELETE FROM " + copy.name());
    }
  }

  private List<Row> withConnectorSettings(Supplier<List<Row>> work) {
    backend.run(USE_CONNECTOR_SETTINGS);
    try {
      return work.get();
    } finally {
      backend.run(RESTORE_SETTINGS);
    }
  }
}
