package io.twinbase.sqlserver;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Values;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlWriteHooks;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Advances the sequences of column defaults past the inserted values. The server does this itself
 * for identity columns.
 */
final class SqlServerSequenceAdvancer implements SqlWriteHooks {
  @Override
  public void inserted(SqlConnection sql, Table table, List<Row> rows) {
    for (Column column : table.columns()) {
      if (column.automatic() && SqlServerDeclaredType.of(column).keyGenerator().startsWith("[")) {
        rows.stream()
            .flatMap(row -> Stream.ofNullable(Values.number(row.get(column.name()))))
            .max(Comparator.naturalOrder())
            .ifPresent(
                highest ->
                    advancePast(sql, SqlServerDeclaredType.of(column).keyGenerator(), highest));
      }
    }
  }

  // Until a sequence is first used, its current value is the next value that it will return.
  // https://learn.microsoft.com/sql/relational-databases/system-stored-procedures/sp-sequence-get-range-transact-sql
  private static void advancePast(SqlConnection sql, String sequence, BigDecimal value) {
    sql
        .query(
            "SELECT CAST(current_value AS decimal(38,0)), CAST(increment AS decimal(38,0)) FROM"
                + " sys.sequences WHERE object_id = OBJECT_ID(?) AND is_cycling = 0 AND"
                + " CAST(increment AS decimal(38,0)) > 0 AND CAST(maximum_value AS decimal(38,0)) >"
                + " ?",
            List.of(sequence, value),
            row ->
                value
                        .subtract(row.getBigDecimal(1))
                        .divide(row.getBigDecimal(2), 0, RoundingMode.FLOOR)
                        .longValue()
                    + 1)
        .stream()
        .filter(steps -> steps > 0)
        .forEach(
            steps ->
                sql.update(
                    "DECLARE @first sql_variant; EXEC sys.sp_sequence_get_range ?, ?, @first"
                        + " OUTPUT",
                    List.of(sequence, steps)));
  }
}
