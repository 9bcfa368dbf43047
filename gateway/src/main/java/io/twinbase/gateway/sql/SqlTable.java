package io.twinbase.gateway.sql;

import io.twinbase.core.schema.Casts;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.LocalTimes;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.gateway.query.Source;
import io.twinbase.gateway.value.Coercions;
import io.twinbase.gateway.value.Collation;
import io.twinbase.gateway.value.Datum;
import io.twinbase.gateway.value.Rules;
import io.twinbase.gateway.value.Scalar;
import io.twinbase.spi.Json;
import io.twinbase.spi.Query;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table as its SQL store defines it, and what its values are to a statement.
 *
 * @param references the foreign keys that point at it
 */
public record SqlTable(
    Table table, List<ForeignKey> references, Function<String, Optional<Collation>> collations) {
  private static final Pattern OPAQUE = Pattern.compile("(time|set|uuid|inet4|inet6)\\b");

  public String name() {
    return table.name();
  }

  /** Whether its values are moments that each session shows in its own zone. */
  public static boolean isZoned(Column column) {
    return column.declared().startsWith("timestamp");
  }

  public static boolean isOpaque(Column column) {
    return column.type() instanceof ColumnType.Characters
        && OPAQUE.matcher(column.declared()).lookingAt();
  }

  /** Empty for a type with which the gateway can compute. */
  public static Optional<String> whyStrange(Column column) {
    boolean strange =
        column.type() instanceof ColumnType.Geometry
            || column.declared().contains("zerofill")
            || (column.declared().startsWith("bit") && !(column.type() instanceof ColumnType.Truth))
            || (column.type() instanceof ColumnType.Binary
                && !column.declared().matches(".*(binary|blob).*"));
    return Optional.of("column " + column.name() + " is of type " + column.declared())
        .filter(unused -> strange);
  }

  public Stream<Collation> collationsOf(Predicate<String> wanted) {
    return table.columnNames().stream()
        .filter(wanted)
        .flatMap(column -> collations.apply(column).stream());
  }

  /**
   * A TIMESTAMP comes out in UTC, and a DATETIME as its column would hold it. A value that is not
   * of the column's type, as a document may have, stays what it is.
   */
  public Scalar scalarOf(Column column, Value value) {
    ColumnType type = column.type();
    if (value == Value.Null.NULL) {
      return Scalar.NULL;
    } else if (type instanceof ColumnType.JsonTree) {
      return new Scalar.Opaque(Json.compact(value), "json");
    } else if (type instanceof ColumnType.Date || type instanceof ColumnType.Timestamp) {
      int length =
          type instanceof ColumnType.Timestamp timestamp
              ? Scalar.Moment.lengthOf(timestamp.digits())
              : Scalar.Moment.DATE;
      Value local = LocalTimes.toLocal(type, value);
      return (local instanceof Value.Text text
              ? Scalar.Moment.parse(text.value())
                  .map(moment -> new Scalar.Moment(moment.full(), length))
              : Casts.moment(local)
                  .map(
                      time ->
                          new Scalar.Moment(LocalDateTime.ofInstant(time, ZoneOffset.UTC), length)))
          .<Scalar>map(moment -> moment)
          .orElseGet(() -> Scalar.of(value));
    } else if (value instanceof Value.Text text && type instanceof ColumnType.Characters) {
      return isOpaque(column)
          ? new Scalar.Opaque(text.value(), column.declared().replaceFirst("(?s)\\W.*", ""))
          : new Scalar.Text(
              text.value(),
              collations.apply(column.name()).orElse(null),
              column.declared().startsWith("enum")
                  ? Math.max(
                      0, column.declared().indexOf("'" + text.value().replace("'", "''") + "'"))
                  : -1);
    }
    return value instanceof Value.Real real && type.equals(new ColumnType.Floating(true))
        ? new Scalar.Approximate((float) real.value())
        : Scalar.of(value);
  }

  /** Equal for the values of some columns that an index takes for the same. */
  public List<@Nullable Datum> identity(List<String> columns, Key values, Collation usual) {
    return IntStream.range(0, columns.size())
        .<@Nullable Datum>mapToObj(
            place ->
                Datum.of(
                    scalarOf(table.column(columns.get(place)), values.parts().get(place)),
                    new Rules(usual, collations.apply(columns.get(place)).orElse(usual)),
                    null))
        .toList();
  }

  /**
   * A bound in the column's own values, unless a store could not decide it by those. Of text, it is
   * only ever a list.
   */
  public Optional<Query.Condition> conditionOf(Source.Bound bound) {
    Column column = table.columns().get(bound.column());
    boolean among = bound.relation() == Query.Relation.AMONG;
    List<Value> values = new ArrayList<>();
    for (Scalar scalar : bound.values().stream().filter(each -> each != Scalar.NULL).toList()) {
      Optional<Value> value =
          valueOf(column, scalar).filter(found -> among || !(found instanceof Value.Text));
      boolean fits =
          value
              .filter(column.type()::holds)
              .filter(
                  found ->
                      !(found instanceof Value.Time)
                          || Casts.moment(column.type().fit(found)).equals(Casts.moment(found)))
              .isPresent();
      if (value.isEmpty() || (!fits && (!among || value.get() instanceof Value.Text))) {
        return Optional.empty();
      } else if (fits) {
        values.add(column.type().fit(value.get()));
      }
    }
    return Optional.of(
        new Query.Condition(
            column.name(),
            table.key().contains(column.name()),
            bound.relation(),
            values.stream().distinct().toList()));
  }

  private Optional<Value> valueOf(Column column, Scalar scalar) {
    ColumnType type = column.type();
    boolean plainText = scalar instanceof Scalar.Text text && text.rank() < 0;
    if ((type instanceof ColumnType.Whole || type instanceof ColumnType.Exact)
        && !column.declared().startsWith("year")) {
      boolean exact =
          scalar instanceof Scalar.Exact
              || plainText
              || (scalar instanceof Scalar.Approximate real
                  && type instanceof ColumnType.Whole
                  && Math.abs(real.value()) < 1e15);
      return exact ? Optional.of(new Value.Decimal(Coercions.decimal(scalar))) : Optional.empty();
    } else if ((type instanceof ColumnType.Date || type instanceof ColumnType.Timestamp)
        && !isZoned(column)
        && (plainText || scalar instanceof Scalar.Moment)) {
      return Coercions.moment(scalar)
          .onCalendar()
          // Around a change of the clocks, moments are not in the order of their local times.
          .filter(time -> LocalTimes.zoneOf(type).getRules().getTransition(time) == null)
          .map(time -> new Value.Time(time.atZone(LocalTimes.zoneOf(type)).toInstant()));
    } else if (type instanceof ColumnType.Binary
        && (scalar instanceof Scalar.Octets || plainText)) {
      return Optional.of(new Value.Bytes(Coercions.bytes(scalar)));
    } else if (column.declared().equals("uuid") && (scalar instanceof Scalar.Opaque || plainText)) {
      return Optional.of(Coercions.text(scalar).toLowerCase(Locale.ROOT))
          .filter(Values::isUuid)
          .map(Value.Text::new);
    }
    Optional<Collation> own = collations.apply(column.name());
    return type instanceof ColumnType.Characters
            && !isOpaque(column)
            && scalar instanceof Scalar.Text text
            && (text.collation() == null
                || own.filter(its -> its.isBinary() || its.equals(text.collation())).isPresent())
        ? Optional.of(new Value.Text(text.value()))
        : Optional.empty();
  }
}
