package io.twinbase.mysql;

import io.twinbase.core.schema.AutoIncrementKeyRange;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Values;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlWriteHooks;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Advances the sequence behind a MariaDB column's {@code DEFAULT NEXTVAL} past the values that
 * Twinbase inserts, so that an application's next insert does not collide with those values.
 */
final class MariaDbSequenceAdvancer implements SqlWriteHooks {
  private static final String NAME = "`(?:[^`]|``)++`";
  private static final Pattern NEXTVAL =
      Pattern.compile("nextval\\((" + NAME + "(?:\\." + NAME + ")?)\\)");
  private static final Duration RECHECK = Duration.ofSeconds(1);

  private final Map<String, Instant> foundNoneAt = new HashMap<>();

  /** A column that takes its default from a sequence. The sequence's name is already quoted. */
  record Default(String column, String sequence) {}

  /** The state of a sequence. {@code next} is its first value that is not yet cached. */
  private record State(BigDecimal next, BigDecimal min, BigDecimal max, BigDecimal step) {}

  static List<Default> defaultsOf(SqlConnection sql, String table) {
    return sql
        .query(
            "SELECT column_name, column_default FROM information_schema.columns WHERE table_schema"
                + " = DATABASE() AND table_name = ? AND column_default LIKE 'nextval(%'",
            List.of(table),
            row -> {
              Matcher call = NEXTVAL.matcher(row.getString(2));
              return call.matches()
                  ? Optional.of(new Default(row.getString(1), call.group(1)))
                  : Optional.<Default>empty();
            })
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }

  /**
   * Advances the table's sequences. Defaults can change at any time, so they are looked up on each
   * call, but only once a second for a table that had none.
   */
  @Override
  public void inserted(SqlConnection sql, Table table, List<Row> rows) {
    Instant now = Instant.now();
    if (rows.isEmpty()
        || foundNoneAt.getOrDefault(table.name(), Instant.EPOCH).plus(RECHECK).isAfter(now)) {
      return;
    }
    List<Default> defaults = defaultsOf(sql, table.name());
    if (defaults.isEmpty()) {
      foundNoneAt.put(table.name(), now);
    }
    for (Default found : defaults) {
      List<BigDecimal> values =
          rows.stream()
              .flatMap(row -> Stream.ofNullable(Values.number(row.get(found.column()))))
              .toList();
      stateOf(sql, found.sequence())
          .forEach(state -> advancePast(sql, found.sequence(), state, values));
    }
  }

  static Optional<AutoIncrementKeyRange> counterOf(SqlConnection sql, String sequence) {
    BigDecimal most = BigDecimal.valueOf(Long.MAX_VALUE);
    return stateOf(sql, sequence).stream()
        .map(
            state ->
                new AutoIncrementKeyRange(
                    state.next().longValue(),
                    state.step().longValue(),
                    state.min().longValue(),
                    state.max().min(most).longValue()))
        .findFirst();
  }

  /**
   * Reads a sequence's state. The result is empty for a sequence that cycles, because it repeats
   * its values anyway.
   */
  private static List<State> stateOf(SqlConnection sql, String sequence) {
    return sql.query(
        "SELECT next_not_cached_value, minimum_value, maximum_value, increment FROM "
            + sequence
            + " WHERE NOT cycle_option",
        row ->
            new State(
                row.getBigDecimal(1),
                row.getBigDecimal(2),
                row.getBigDecimal(3),
                // With an increment of 0, the server aligns the values by auto_increment_increment.
                row.getLong(4) == 0 ? BigDecimal.ONE : row.getBigDecimal(4)));
  }

  /**
   * Advances a sequence past the values in whole increments, so that a sequence of odd numbers
   * stays odd. {@code SETVAL} never moves a sequence back, so it is safe if an application advances
   * the sequence first.
   */
  private static void advancePast(
      SqlConnection sql, String sequence, State state, List<BigDecimal> values) {
    values.stream()
        .filter(value -> value.compareTo(state.min()) >= 0 && value.compareTo(state.max()) <= 0)
        .map(value -> value.subtract(state.next()).divide(state.step(), 0, RoundingMode.FLOOR))
        .max(Comparator.naturalOrder())
        .map(steps -> state.next().add(steps.multiply(state.step())))
        .ifPresent(last -> sql.execute("DO SETVAL(" + sequence + ", " + last.toBigInteger() + ")"));
  }
}
