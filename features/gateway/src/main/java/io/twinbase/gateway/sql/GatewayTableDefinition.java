package io.twinbase.gateway.sql;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.LocalTimeConverter;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.ValueCaster;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.gateway.query.QueryRowSource;
import io.twinbase.gateway.value.CalciteValueWrapper;
import io.twinbase.gateway.value.GatewayExpressionOperand;
import io.twinbase.gateway.value.MySqlCollation;
import io.twinbase.gateway.value.MySqlComparisonRules;
import io.twinbase.gateway.value.MySqlTypeCoercions;
import io.twinbase.spi.GatewayDocumentQuery;
import io.twinbase.spi.Json;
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
 * A table as its SQL store defines it, with the conversions between its column values and the
 * values that a statement computes with.
 *
 * @param references the foreign keys that refer to this table
 */
public record GatewayTableDefinition(
    Table table,
    List<ForeignKey> references,
    Function<String, Optional<MySqlCollation>> collations) {
  private static final Pattern OPAQUE = Pattern.compile("(time|set|uuid|inet4|inet6)\\b");

  public String name() {
    return table.name();
  }

  /** Returns whether the column is a TIMESTAMP, which each session sees in its own time zone. */
  public static boolean isZoned(Column column) {
    return column.declared().startsWith("timestamp");
  }

  public static boolean isOpaque(Column column) {
    return column.type() instanceof ColumnType.Characters
        && OPAQUE.matcher(column.declared()).lookingAt();
  }

  /** Returns why the gateway cannot compute with the column's type, or empty if it can. */
  public static Optional<String> whyUnsupported(Column column) {
    boolean unsupported =
        column.type() instanceof ColumnType.Geometry
            || column.declared().contains("zerofill")
            || (column.declared().startsWith("bit") && !(column.type() instanceof ColumnType.Truth))
            || (column.type() instanceof ColumnType.Binary
                && !column.declared().matches(".*(binary|blob).*"));
    return Optional.of("column " + column.name() + " is of type " + column.declared())
        .filter(unused -> unsupported);
  }

  public Stream<MySqlCollation> collationsOf(Predicate<String> wanted) {
    return table.columnNames().stream()
        .filter(wanted)
        .flatMap(column -> collations.apply(column).stream());
  }

  /**
   * Converts a column value to a MySQL value. A TIMESTAMP is returned in UTC, and a DATETIME as its
   * column would store it. A document may hold a value that is not of the column's type, and such a
   * value keeps its own type.
   */
  public GatewayExpressionOperand scalarOf(Column column, Value value) {
    ColumnType type = column.type();
    if (value == Value.Null.NULL) {
      return GatewayExpressionOperand.NULL;
    } else if (type instanceof ColumnType.JsonTree) {
      return new GatewayExpressionOperand.Opaque(Json.compact(value), "json");
    } else if (type instanceof ColumnType.Date || type instanceof ColumnType.Timestamp) {
      int length =
          type instanceof ColumnType.Timestamp timestamp
              ? GatewayExpressionOperand.DateTime.lengthOf(timestamp.digits())
              : GatewayExpressionOperand.DateTime.DATE;
      Value local = LocalTimeConverter.toLocal(type, value);
      return (local instanceof Value.Text text
              ? GatewayExpressionOperand.DateTime.parse(text.value())
                  .map(moment -> new GatewayExpressionOperand.DateTime(moment.full(), length))
              : ValueCaster.moment(local)
                  .map(
                      time ->
                          new GatewayExpressionOperand.DateTime(
                              LocalDateTime.ofInstant(time, ZoneOffset.UTC), length)))
          .<GatewayExpressionOperand>map(moment -> moment)
          .orElseGet(() -> GatewayExpressionOperand.of(value));
    } else if (value instanceof Value.Text text && type instanceof ColumnType.Characters) {
      return isOpaque(column)
          ? new GatewayExpressionOperand.Opaque(
              text.value(), column.declared().replaceFirst("(?s)\\W.*", ""))
          : new GatewayExpressionOperand.Text(
              text.value(),
              collations.apply(column.name()).orElse(null),
              column.declared().startsWith("enum")
                  ? Math.max(
                      0, column.declared().indexOf("'" + text.value().replace("'", "''") + "'"))
                  : -1);
    }
    return value instanceof Value.Real real && type.equals(new ColumnType.Floating(true))
        ? new GatewayExpressionOperand.Approximate((float) real.value())
        : GatewayExpressionOperand.of(value);
  }

  /**
   * Returns a key that is equal for exactly the values that an index on the columns treats as
   * equal.
   */
  public List<@Nullable CalciteValueWrapper> identity(
      List<String> columns, Key values, MySqlCollation usual) {
    return IntStream.range(0, columns.size())
        .<@Nullable CalciteValueWrapper>mapToObj(
            place ->
                CalciteValueWrapper.of(
                    scalarOf(table.column(columns.get(place)), values.parts().get(place)),
                    new MySqlComparisonRules(
                        usual, collations.apply(columns.get(place)).orElse(usual)),
                    null))
        .toList();
  }

  /**
   * Converts a bound to a condition in the column's own type, or returns empty if a store could not
   * evaluate it in that type. On text, only a list of values is converted, and never a range.
   */
  public Optional<GatewayDocumentQuery.Condition> conditionOf(QueryRowSource.ColumnBound bound) {
    Column column = table.columns().get(bound.column());
    boolean among = bound.relation() == GatewayDocumentQuery.Relation.AMONG;
    List<Value> values = new ArrayList<>();
    for (GatewayExpressionOperand scalar :
        bound.values().stream().filter(each -> each != GatewayExpressionOperand.NULL).toList()) {
      Optional<Value> value =
          valueOf(column, scalar).filter(found -> among || !(found instanceof Value.Text));
      boolean fits =
          value
              .filter(column.type()::holds)
              .filter(
                  found ->
                      !(found instanceof Value.Time)
                          || ValueCaster.moment(column.type().fit(found))
                              .equals(ValueCaster.moment(found)))
              .isPresent();
      if (value.isEmpty() || (!fits && (!among || value.get() instanceof Value.Text))) {
        return Optional.empty();
      } else if (fits) {
        values.add(column.type().fit(value.get()));
      }
    }
    return Optional.of(
        new GatewayDocumentQuery.Condition(
            column.name(),
            table.key().contains(column.name()),
            bound.relation(),
            values.stream().distinct().toList()));
  }

  private Optional<Value> valueOf(Column column, GatewayExpressionOperand scalar) {
    ColumnType type = column.type();
    boolean plainText = scalar instanceof GatewayExpressionOperand.Text text && text.rank() < 0;
    if ((type instanceof ColumnType.Whole || type instanceof ColumnType.Exact)
        && !column.declared().startsWith("year")) {
      boolean exact =
          scalar instanceof GatewayExpressionOperand.Exact
              || plainText
              || (scalar instanceof GatewayExpressionOperand.Approximate real
                  && type instanceof ColumnType.Whole
                  && Math.abs(real.value()) < 1e15);
      return exact
          ? Optional.of(new Value.Decimal(MySqlTypeCoercions.decimal(scalar)))
          : Optional.empty();
    } else if ((type instanceof ColumnType.Date || type instanceof ColumnType.Timestamp)
        && !isZoned(column)
        && (plainText || scalar instanceof GatewayExpressionOperand.DateTime)) {
      return MySqlTypeCoercions.moment(scalar)
          .onCalendar()
          // Around a daylight saving change, instants are not in the order of their local times.
          .filter(time -> LocalTimeConverter.zoneOf(type).getRules().getTransition(time) == null)
          .map(time -> new Value.Time(time.atZone(LocalTimeConverter.zoneOf(type)).toInstant()));
    } else if (type instanceof ColumnType.Binary
        && (scalar instanceof GatewayExpressionOperand.Octets || plainText)) {
      return Optional.of(new Value.Bytes(MySqlTypeCoercions.bytes(scalar)));
    } else if (column.declared().equals("uuid")
        && (scalar instanceof GatewayExpressionOperand.Opaque || plainText)) {
      return Optional.of(MySqlTypeCoercions.text(scalar).toLowerCase(Locale.ROOT))
          .filter(Values::isUuid)
          .map(Value.Text::new);
    }
    Optional<MySqlCollation> own = collations.apply(column.name());
    return type instanceof ColumnType.Characters
            && !isOpaque(column)
            && scalar instanceof GatewayExpressionOperand.Text text
            && (text.collation() == null
                || own.filter(its -> its.isBinary() || its.equals(text.collation())).isPresent())
        ? Optional.of(new Value.Text(text.value()))
        : Optional.empty();
  }
}
