package io.twinbase.postgres;

import io.twinbase.core.schema.AutoIncrementKeyRange;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.jdbc.SqlConnection;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * Advances sequences past the values that Twinbase inserts, so that an application's next insert
 * does not collide with those values.
 */
final class PostgresSequenceAdvancer {
  // A serial column or a default depends on its sequence, whereas an identity's sequence depends on
  // its column.
  private static final String OF_TABLE =
      """
      SELECT attname, seqrelid::regclass::text, seqincrement, seqmin, seqmax
      FROM pg_attribute a JOIN pg_sequence ON seqrelid IN (
        SELECT refobjid FROM pg_depend JOIN pg_attrdef d ON classid = 'pg_attrdef'::regclass AND objid = d.oid
        WHERE (adrelid, adnum) = (attrelid, attnum)
        UNION SELECT objid FROM pg_depend
        WHERE refclassid = 'pg_class'::regclass AND (refobjid, refobjsubid) = (attrelid, attnum) AND deptype = 'i')
      WHERE attrelid = to_regclass(?) AND NOT seqcycle ORDER BY attnum\
      """;

  private static final int MAX_NEXTVAL_STEPS = 10_000;

  private static final Duration RECHECK_INTERVAL = Duration.ofSeconds(1);

  private final Map<String, Instant> foundNone = new HashMap<>();

  /** The sequence behind a column. {@code name} is already quoted. */
  record Sequence(String column, String name, long step, long min, long max) {}

  static List<Sequence> of(SqlConnection sql, String table) {
    return sql.query(
        OF_TABLE,
        List.of(PostgresTableName.parse(table).sql()),
        row ->
            new Sequence(
                row.getString(1),
                row.getString(2),
                row.getLong(3),
                row.getLong(4),
                row.getLong(5)));
  }

  /**
   * Returns the sequence's counter, or empty if the role may not read the sequence or the sequence
   * is exhausted.
   */
  static Optional<AutoIncrementKeyRange> counterOf(SqlConnection sql, Sequence sequence) {
    if (sql.number("SELECT has_sequence_privilege(?, 'SELECT')::integer", sequence.name()) == 0) {
      return Optional.empty();
    }
    long step = sequence.step();
    long next =
        sql.query(
                "SELECT last_value, is_called FROM " + sequence.name(),
                row -> row.getLong(1) + (row.getBoolean(2) ? step : 0))
            .get(0);
    return Optional.of(
            new AutoIncrementKeyRange(
                next, step, step > 0 ? next : sequence.min(), step > 0 ? sequence.max() : next))
        .filter(unused -> next >= sequence.min() && next <= sequence.max());
  }

  /**
   * Advances a table's sequences past the inserted rows. The sequences are looked up each time,
   * because a table swap or a new default can change them and nothing else. For a table without any
   * default, one lookup a second is enough.
   */
  void advancePast(SqlConnection sql, Table table, List<Row> inserted) {
    if (table.columns().stream().noneMatch(Column::automatic)
        && foundNone
            .getOrDefault(table.name(), Instant.EPOCH)
            .plus(RECHECK_INTERVAL)
            .isAfter(Instant.now())) {
      return;
    }
    List<Sequence> sequences = of(sql, table.name());
    if (sequences.isEmpty()) {
      foundNone.put(table.name(), Instant.now());
    }
    for (Sequence sequence : sequences) {
      // Values outside the sequence's range are ignored, because the sequence will never generate
      // them.
      LongStream values =
          inserted.stream()
              .map(row -> ColumnType.Whole.signed(64).fitOrKeep(row.get(sequence.column())))
              .filter(Value.Int.class::isInstance)
              .mapToLong(value -> ((Value.Int) value).value())
              .filter(value -> value >= sequence.min() && value <= sequence.max());
      (sequence.step() > 0 ? values.max() : values.min())
          .ifPresent(furthest -> advancePast(sql, sequence, furthest));
    }
  }

  /** Advances a sequence in whole increments, so that a sequence of odd numbers stays odd. */
  private static void advancePast(SqlConnection sql, Sequence sequence, long value) {
    BigInteger step = BigInteger.valueOf(sequence.step());
    BigInteger last =
        sql.query(
                "SELECT last_value, is_called FROM " + sequence.name(),
                row ->
                    BigInteger.valueOf(row.getLong(1))
                        .subtract(row.getBoolean(2) ? BigInteger.ZERO : step))
            .get(0);
    BigInteger steps = BigInteger.valueOf(value).subtract(last).divide(step);
    if (steps.compareTo(BigInteger.valueOf(MAX_NEXTVAL_STEPS)) > 0) {
      sql.number(
          "SELECT setval(?::regclass, ?::bigint)",
          sequence.name(),
          last.add(steps.multiply(step)).toString());
    } else if (steps.signum() > 0) {
      // Use nextval for a short distance. An application may advance the sequence further in the
      // meantime, and setval would then move it back.
      sql.number(
          "SELECT count(nextval(?::regclass)) FROM generate_series(1, ?::integer)",
          sequence.name(),
          steps.toString());
    }
  }
}
