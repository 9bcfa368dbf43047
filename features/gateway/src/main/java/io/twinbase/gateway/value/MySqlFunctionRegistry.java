package io.twinbase.gateway.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.twinbase.gateway.fault.GatewayStatementException;
import io.twinbase.gateway.value.GatewayExpressionOperand.Approximate;
import io.twinbase.gateway.value.GatewayExpressionOperand.DateTime;
import io.twinbase.gateway.value.GatewayExpressionOperand.Exact;
import io.twinbase.gateway.value.GatewayExpressionOperand.InList;
import io.twinbase.gateway.value.GatewayExpressionOperand.Octets;
import io.twinbase.gateway.value.GatewayExpressionOperand.Opaque;
import io.twinbase.gateway.value.GatewayExpressionOperand.Text;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Defines every operator and function that a statement on a switched table can use. The server has
 * already checked the number of arguments.
 */
public final class MySqlFunctionRegistry {
  private static final Map<String, Operation> ALL = new HashMap<>();

  /** The implementation of one operator or function. */
  public interface Operation {
    GatewayExpressionOperand apply(
        List<GatewayExpressionOperand> arguments, MySqlComparisonRules rules);
  }

  static {
    comparisons();
    choices();
    numbers();
    texts();
    dates();
  }

  private MySqlFunctionRegistry() {}

  /** Finds an operator or function by its name in upper case. */
  public static Optional<Operation> find(String name) {
    return Optional.ofNullable(ALL.get(name));
  }

  /**
   * Registers a function that returns NULL if any argument is NULL, under comma-separated names.
   */
  private static void strict(String names, Operation operation) {
    Stream.of(names.split(",", -1))
        .forEach(
            name ->
                ALL.put(
                    name,
                    (of, rules) ->
                        of.contains(GatewayExpressionOperand.NULL)
                            ? GatewayExpressionOperand.NULL
                            : operation.apply(of, rules)));
  }

  private static void comparisons() {
    strict("<>", (of, rules) -> GatewayExpressionOperand.of(!rules.same(of.get(0), of.get(1))));
    strict(
        "<", (of, rules) -> GatewayExpressionOperand.of(rules.compare(of.get(0), of.get(1)) < 0));
    strict(
        "<=", (of, rules) -> GatewayExpressionOperand.of(rules.compare(of.get(0), of.get(1)) <= 0));
    strict(
        ">", (of, rules) -> GatewayExpressionOperand.of(rules.compare(of.get(0), of.get(1)) > 0));
    strict(
        ">=", (of, rules) -> GatewayExpressionOperand.of(rules.compare(of.get(0), of.get(1)) >= 0));
    ALL.put(
        "<=>",
        (of, rules) ->
            GatewayExpressionOperand.of(
                of.contains(GatewayExpressionOperand.NULL)
                    ? of.get(0) == of.get(1)
                    : rules.same(of.get(0), of.get(1))));
    ALL.put("IN", MySqlFunctionRegistry::among);
    strict(
        "LIKE",
        (of, rules) ->
            GatewayExpressionOperand.of(
                MySqlStringFunctions.matches(
                    MySqlTypeCoercions.text(of.get(0)),
                    MySqlTypeCoercions.text(of.get(1)),
                    of.size() > 2
                        ? MySqlTypeCoercions.text(of.get(2)).codePoints().findFirst().orElse('\\')
                        : '\\',
                    rules.collationFor(of))));
  }

  /** Returns the members of the IN list if {@code values} is one such list, and else the values. */
  public static List<GatewayExpressionOperand> flat(List<GatewayExpressionOperand> values) {
    return values.size() == 1 && values.get(0) instanceof InList many ? many.all() : values;
  }

  private static GatewayExpressionOperand among(
      List<GatewayExpressionOperand> of, MySqlComparisonRules rules) {
    GatewayExpressionOperand sought = of.get(0);
    List<GatewayExpressionOperand> list = flat(of.subList(1, of.size()));
    boolean found =
        sought != GatewayExpressionOperand.NULL
            && list.stream()
                .anyMatch(
                    member ->
                        member != GatewayExpressionOperand.NULL && rules.same(sought, member));
    return found
            || (sought != GatewayExpressionOperand.NULL
                && !list.contains(GatewayExpressionOperand.NULL))
        ? GatewayExpressionOperand.of(found)
        : GatewayExpressionOperand.NULL;
  }

  private static void choices() {
    Operation first =
        (of, rules) ->
            unified(
                of.stream()
                    .filter(value -> value != GatewayExpressionOperand.NULL)
                    .findFirst()
                    .orElse(GatewayExpressionOperand.NULL),
                of);
    ALL.put("COALESCE", first);
    ALL.put("IFNULL", first);
    ALL.put("IF", MySqlFunctionRegistry::choose);
    ALL.put(
        "NULLIF",
        (of, rules) ->
            !of.contains(GatewayExpressionOperand.NULL) && rules.same(of.get(0), of.get(1))
                ? GatewayExpressionOperand.NULL
                : of.get(0));
    strict("GREATEST", (of, rules) -> unified(Collections.max(ofOneKind(of), rules::compare), of));
    strict("LEAST", (of, rules) -> unified(Collections.min(ofOneKind(of), rules::compare), of));
  }

  private static List<GatewayExpressionOperand> ofOneKind(List<GatewayExpressionOperand> values) {
    if (values.stream().map(value -> value instanceof Text).distinct().count() > 1) {
      throw GatewayStatementException.unsupported("GREATEST or LEAST of text and other values");
    }
    return values;
  }

  /**
   * Evaluates IF or CASE. The arguments are pairs of a condition and a result, then the default.
   */
  private static GatewayExpressionOperand choose(
      List<GatewayExpressionOperand> of, MySqlComparisonRules rules) {
    int last = of.size() - 1;
    int chosen =
        IntStream.iterate(0, place -> place < last, place -> place + 2)
                .filter(
                    place ->
                        of.get(place) != GatewayExpressionOperand.NULL
                            && MySqlTypeCoercions.truth(of.get(place)))
                .findFirst()
                .orElse(last - 1)
            + 1;
    return unified(
        of.get(chosen),
        IntStream.rangeClosed(0, last)
            .filter(place -> place % 2 == 1 || place == last)
            .mapToObj(of::get)
            .toList());
  }

  /** Converts the chosen value to a type that can hold every possible result, as MySQL does. */
  private static GatewayExpressionOperand unified(
      GatewayExpressionOperand chosen, List<GatewayExpressionOperand> results) {
    List<GatewayExpressionOperand> given =
        results.stream().filter(result -> result != GatewayExpressionOperand.NULL).toList();
    if (chosen == GatewayExpressionOperand.NULL
        || chosen instanceof Octets
        || given.stream().allMatch(Opaque.class::isInstance)) {
      return chosen;
    } else if (chosen instanceof Exact exact && given.stream().allMatch(Exact.class::isInstance)) {
      return new Exact(
          exact.value(),
          given.stream().mapToInt(each -> ((Exact) each).scale()).max().orElseThrow());
    } else if (given.stream()
        .allMatch(each -> each instanceof Exact || each instanceof Approximate)) {
      return new Approximate(MySqlTypeCoercions.real(chosen));
    } else if (chosen instanceof DateTime moment
        && given.stream().allMatch(DateTime.class::isInstance)) {
      return new DateTime(
          moment.full(),
          given.stream().mapToInt(each -> ((DateTime) each).length()).max().orElseThrow());
    }
    return MySqlStringFunctions.withCollationOf(given, MySqlTypeCoercions.text(chosen));
  }

  private static void numbers() {
    strict("+", (of, rules) -> MySqlArithmetic.plus(of.get(0), of.get(1)));
    strict(
        "-",
        (of, rules) ->
            of.size() == 1
                ? MySqlArithmetic.minus(GatewayExpressionOperand.of(0), of.get(0))
                : MySqlArithmetic.minus(of.get(0), of.get(1)));
    strict("*", (of, rules) -> MySqlArithmetic.times(of.get(0), of.get(1)));
    strict("/", (of, rules) -> MySqlArithmetic.divide(of.get(0), of.get(1)));
    strict("%,MOD", (of, rules) -> MySqlArithmetic.remainder(of.get(0), of.get(1)));
    strict("ABS", (of, rules) -> MySqlArithmetic.abs(of.get(0)));
    strict(
        "ROUND",
        (of, rules) ->
            MySqlArithmetic.round(
                of.get(0),
                of.size() > 1 ? MySqlTypeCoercions.whole(of.get(1)) : 0,
                RoundingMode.HALF_UP));
    strict("FLOOR", (of, rules) -> MySqlArithmetic.round(of.get(0), 0, RoundingMode.FLOOR));
    strict(
        "CEIL,CEILING", (of, rules) -> MySqlArithmetic.round(of.get(0), 0, RoundingMode.CEILING));
  }

  private static void texts() {
    text("CONCAT", of -> of.stream().map(MySqlTypeCoercions::text).collect(joining()));
    text("UPPER,UCASE", of -> MySqlStringFunctions.mapped(of.get(0), Character::toUpperCase));
    text("LOWER,LCASE", of -> MySqlStringFunctions.mapped(of.get(0), Character::toLowerCase));
    text(
        "SUBSTRING,SUBSTR",
        of ->
            MySqlStringFunctions.substring(
                of.get(0),
                MySqlTypeCoercions.whole(of.get(1)),
                of.size() > 2 ? MySqlTypeCoercions.whole(of.get(2)) : Integer.MAX_VALUE));
    text(
        "LEFT",
        of -> MySqlStringFunctions.substring(of.get(0), 1, MySqlTypeCoercions.whole(of.get(1))));
    text("RIGHT", of -> MySqlStringFunctions.right(of.get(0), MySqlTypeCoercions.whole(of.get(1))));
    text("TRIM", of -> MySqlStringFunctions.trimmed(of.get(0)));
    text(
        "REPLACE",
        of ->
            MySqlTypeCoercions.text(of.get(1)).isEmpty()
                ? MySqlTypeCoercions.text(of.get(0))
                : MySqlTypeCoercions.text(of.get(0))
                    .replace(
                        MySqlTypeCoercions.text(of.get(1)), MySqlTypeCoercions.text(of.get(2))));
    strict(
        "CHAR_LENGTH",
        (of, rules) -> GatewayExpressionOperand.of(MySqlStringFunctions.length(of.get(0))));
    strict(
        "LENGTH",
        (of, rules) -> {
          if (!rules.collationFor(of).name.startsWith("utf8")) {
            throw GatewayStatementException.unsupported("LENGTH of text that is not in UTF-8");
          }
          return GatewayExpressionOperand.of(
              (of.get(0) instanceof Octets
                      ? MySqlTypeCoercions.bytes(of.get(0))
                      : MySqlTypeCoercions.text(of.get(0)).getBytes(UTF_8))
                  .length);
        });
    ALL.put(
        "CONCAT_WS",
        (of, rules) ->
            of.get(0) == GatewayExpressionOperand.NULL
                ? GatewayExpressionOperand.NULL
                : MySqlStringFunctions.withCollationOf(
                    of,
                    of.stream()
                        .skip(1)
                        .filter(value -> value != GatewayExpressionOperand.NULL)
                        .map(MySqlTypeCoercions::text)
                        .collect(joining(MySqlTypeCoercions.text(of.get(0))))));
  }

  private static void text(
      String names, Function<List<GatewayExpressionOperand>, String> function) {
    strict(names, (of, rules) -> MySqlStringFunctions.withCollationOf(of, function.apply(of)));
  }

  private static void dates() {
    Map.of("YEAR", 0, "MONTH", 5, "DAY,DAYOFMONTH", 8, "HOUR", 11, "MINUTE", 14, "SECOND", 17)
        .forEach(
            (names, start) ->
                strict(
                    names,
                    (of, rules) ->
                        GatewayExpressionOperand.of(
                            Integer.parseInt(
                                MySqlTypeCoercions.moment(of.get(0)).full(),
                                start,
                                start == 0 ? 4 : start + 2,
                                10))));
    strict(
        "DATE",
        (of, rules) ->
            DateTime.parse(MySqlTypeCoercions.moment(of.get(0)).full().substring(0, DateTime.DATE))
                .orElseThrow());
    strict(
        "DATEDIFF",
        (of, rules) ->
            MySqlTypeCoercions.moment(of.get(0))
                .onCalendar()
                .flatMap(
                    later ->
                        MySqlTypeCoercions.moment(of.get(1))
                            .onCalendar()
                            .map(
                                earlier ->
                                    GatewayExpressionOperand.of(
                                        ChronoUnit.DAYS.between(
                                            earlier.toLocalDate(), later.toLocalDate()))))
                .orElse(GatewayExpressionOperand.NULL));
    for (String unit : List.of("YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND")) {
      strict(
          "INTERVAL " + unit,
          (of, rules) ->
              shifted(
                  MySqlTypeCoercions.moment(of.get(0)),
                  MySqlTypeCoercions.decimal(of.get(1)),
                  ChronoUnit.valueOf(unit + "S")));
    }
  }

  private static GatewayExpressionOperand shifted(
      DateTime moment, BigDecimal amount, ChronoUnit unit) {
    if (amount.stripTrailingZeros().scale() > 0
        || amount.abs().compareTo(BigDecimal.valueOf(100_000_000)) > 0) {
      throw GatewayStatementException.unsupported("an INTERVAL of " + amount);
    }
    return moment
        .onCalendar()
        .map(time -> time.plus(amount.longValue(), unit))
        .filter(time -> time.getYear() >= 1 && time.getYear() <= 9999)
        .<GatewayExpressionOperand>map(
            time ->
                new DateTime(
                    time, Math.max(moment.length(), unit.isTimeBased() ? DateTime.lengthOf(0) : 0)))
        .orElse(GatewayExpressionOperand.NULL);
  }
}
