package io.twinbase.topics;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.LocalTimeConverter;
import io.twinbase.core.schema.ValueCaster;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Decodes a row's key from a message, using the types of the key columns. Without a schema, some
 * values can be decoded in two ways, and then both candidates are returned.
 *
 * @see <a
 *     href="https://debezium.io/documentation/reference/stable/connectors/postgresql.html#postgresql-data-types">How
 *     Debezium spells values</a>
 */
final class MessageKeyDecoder {
  private static final Instant EARLIEST = Instant.parse("0001-01-01T00:00:00Z");
  private static final Instant LATEST = Instant.parse("9999-12-31T23:59:59Z");
  private static final Pattern BASE64 =
      Pattern.compile("(?=.)(?:[A-Za-z0-9+/]{4}){0,15}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?");

  private MessageKeyDecoder() {}

  /**
   * Returns the candidate keys, taking each column from the first row that has it. The result is
   * empty if a column is in none of the rows or cannot be decoded.
   */
  static Optional<List<Key>> read(Dataset table, Value... rows) {
    List<List<Value>> keys = List.of(List.of());
    for (Column column : table.key()) {
      List<Value> readings =
          Stream.of(rows)
              .flatMap(row -> cell(row, column.name()).stream())
              .limit(1)
              .flatMap(cell -> readings(cell, column.type()))
              .flatMap(reading -> cast(reading, column.type()).stream())
              .distinct()
              .toList();
      keys =
          keys.stream()
              .flatMap(
                  start ->
                      readings.stream()
                          .map(next -> Stream.concat(start.stream(), Stream.of(next)).toList()))
              .toList();
    }
    return Optional.of(keys.stream().map(Key::new).toList()).filter(found -> !found.isEmpty());
  }

  private static Optional<Value> cell(Value row, String column) {
    Map<String, Value> cells = row instanceof Value.Struct struct ? struct.fields() : Map.of();
    return Optional.ofNullable(cells.get(column))
        .or(
            () ->
                cells.entrySet().stream()
                    .filter(cell -> cell.getKey().equalsIgnoreCase(column))
                    .map(Map.Entry::getValue)
                    .findFirst())
        .filter(value -> value != NULL);
  }

  private static Stream<Value> readings(Value cell, ColumnType type) {
    boolean counts = type instanceof ColumnType.Whole || type instanceof ColumnType.Exact;
    if (counts
        && cell instanceof Value.Struct scaled
        && scaled.find("scale") instanceof Value.Int scale
        && scaled.find("value") instanceof Value.Text bytes) {
      return unscaled(bytes, (int) scale.value());
    } else if (counts && cell instanceof Value.Text text) {
      return Stream.concat(
          Stream.of(cell),
          unscaled(text, type instanceof ColumnType.Exact exact ? exact.scale() : 0));
    } else if (type instanceof ColumnType.Date
        && cell instanceof Value.Int days
        && days.value() == (int) days.value()) {
      return moments(days.value(), ChronoUnit.DAYS);
    } else if (type instanceof ColumnType.Timestamp timestamp && cell instanceof Value.Int count) {
      ChronoUnit fine =
          timestamp.digits() <= 3
              ? ChronoUnit.MILLIS
              : timestamp.digits() <= 6 ? ChronoUnit.MICROS : ChronoUnit.NANOS;
      return Stream.of(fine, ChronoUnit.MILLIS)
          .flatMap(unit -> moments(count.value(), unit))
          .map(local -> LocalTimeConverter.fromLocal(type, local));
    } else if ((type instanceof ColumnType.Timestamp || type instanceof ColumnType.Date)
        && cell instanceof Value.Text text) {
      // GoldenGate puts a colon between the date and the time.
      return Stream.of(
          new Value.Text(text.value().replaceFirst("^(\\d{4}-\\d\\d-\\d\\d)[: ]", "$1T")));
    }
    // A time of day is text in Twinbase but a number of unknown unit in the message, so it cannot
    // be decoded.
    return type instanceof ColumnType.Characters && !(cell instanceof Value.Text)
        ? Stream.empty()
        : Stream.of(cell);
  }

  private static Stream<Value> unscaled(Value.Text text, int scale) {
    return BASE64.matcher(text.value()).matches() && scale > -1000 && scale < 1000
        ? Stream.of(
            new Value.Decimal(
                new BigDecimal(new BigInteger(Base64.getDecoder().decode(text.value())), scale)))
        : Stream.empty();
  }

  private static Stream<Value> moments(long count, ChronoUnit unit) {
    return Stream.of(Instant.EPOCH.plus(count, unit))
        .filter(moment -> !moment.isBefore(EARLIEST) && !moment.isAfter(LATEST))
        .map(Value.Time::new);
  }

  private static Optional<Value> cast(Value reading, ColumnType type) {
    try {
      return Optional.of(ValueCaster.to(type, reading));
    } catch (ValueMismatchException notThisWay) {
      return Optional.empty();
    }
  }
}
