package io.twinbase.gateway.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.gateway.fault.SqlStatementException;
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
 * Runs an application's write on a temporary copy of its table, which holds only the rows at stake.
 * So defaults, conversions, checks and every function of a SET or a VALUES are the server's own,
 * with the session's settings, and the table itself is not touched.
 */
public final class TempTableWriteEvaluator {
  public static final int MOST_ROWS = 10_000;
  // The form of the connector's values. Rows that are there already must load, whatever they hold.
  private static final String ENTER =
      "SET @twinbase_zone = @@time_zone, @twinbase_mode = @@sql_mode, time_zone = '+00:00',"
          + " sql_mode = 'NO_AUTO_VALUE_ON_ZERO'";
  private static final String LEAVE = "SET time_zone = @twinbase_zone, sql_mode = @twinbase_mode";

  private final SqlBackendConnection backend;
  private final Map<String, TempTable> tempTables = new HashMap<>();

  private record TempTable(SqlTableDefinition original, Table copy) {}

  /** What a write has said, and the rows as it has left them. */
  public record Result(StatementResult.UpdateCount count, List<Row> rows) {}

  public TempTableWriteEvaluator(SqlBackendConnection backend) {
    this.backend = backend;
  }

  /** Throws a {@link SqlStatementException} if the server will make no such copy. */
  public Table tempTableFor(SqlTableDefinition original) {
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
   * Runs a write on a temporary table, and gives the rows that it leaves.
   *
   * @param statement makes the write for a table's name
   * @param nextKey the first that it is to generate; null if it cannot
   */
  public Result evaluate(
      SqlTableDefinition original,
      List<Row> before,
      UnaryOperator<String> statement,
      List<Value> parameters,
      @Nullable BigDecimal nextKey) {
    Table copy = tempTableFor(original);
    try {
      if (!before.isEmpty()) {
        inOwnForm(
            () -> {
              backend.rowAccessor().insert(copy, before);
              return before;
            });
      }
      Optional.ofNullable(nextKey).ifPresent(key -> backend.run("SET insert_id = " + key));
      StatementResult outcome = backend.execute(statement.apply(copy.name()), parameters);
      if (outcome instanceof StatementResult.ResultRows table) {
        table.rows().close();
        throw SqlStatementException.unsupported("RETURNING");
      } else if (((StatementResult.UpdateCount) outcome).rows() > 2L * MOST_ROWS) {
        // A row that is replaced counts twice.
        throw SqlStatementException.unsupported("a write of more than " + MOST_ROWS + " rows");
      }
      return new Result(
          (StatementResult.UpdateCount) outcome,
          copy.columns().stream().anyMatch(SqlTableDefinition::isZoned)
              ? inOwnForm(() -> backend.rowAccessor().all(copy))
              : backend.rowAccessor().all(copy));
    } catch (SqlStatementException fault) {
      throw new SqlStatementException(
          fault.state,
          fault.code,
          String.valueOf(fault.getMessage()).replace(copy.name(), original.name()));
    } finally {
      // One that was not used would go to the next insert into any table.
      Optional.ofNullable(nextKey).ifPresent(key -> backend.run("SET insert_id = 0"));
      backend.run("DELETE FROM " + copy.name());
    }
  }

  private List<Row> inOwnForm(Supplier<List<Row>> work) {
    backend.run(ENTER);
    try {
      return work.get();
    } finally {
      backend.run(LEAVE);
    }
  }
}
