package io.twinbase.gateway.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.value.Scalar.Approximate;
import io.twinbase.gateway.value.Scalar.Exact;
import io.twinbase.gateway.value.Scalar.Many;
import io.twinbase.gateway.value.Scalar.Moment;
import io.twinbase.gateway.value.Scalar.Octets;
import io.twinbase.gateway.value.Scalar.Opaque;
import io.twinbase.gateway.value.Scalar.Text;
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
 * Every operator and function that a statement on a switched table can use. The server has checked
 * the number of their arguments.
 */
public final class Functions {
  private static final Map<String, Operation> ALL = new HashMap<>();

  /** One of them. */
  public interface Operation {
    Scalar apply(List<Scalar> arguments, Rules rules);
  }

  static {
    comparisons();
    choices();
    numbers();
    texts();
    dates();
  }

  private Functions() {}

  /** By its name in upper case. */
  public static Optional<Operation> find(String name) {
    return Optional.ofNullable(ALL.get(name));
  }

  /** One that gives NULL for any NULL. Its names stand between commas. */
  private static void strict(String names, Operation operation) {
    Stream.of(names.split(",", -1))
        .forEach(
            name ->
                ALL.put(
                    name,
                    (of, rules) ->
                        of.contains(Scalar.NULL) ? Scalar.NULL : operation.apply(of, rules)));
  }

  private static void comparisons() {
    strict("<>", (of, rules) -> Scalar.of(!rules.same(of.get(0), of.get(1))));
    strict("<", (of, rules) -> Scalar.of(rules.compare(of.get(0), of.get(1)) < 0));
    strict("<=", (of, rules) -> Scalar.of(rules.compare(of.get(0), of.get(1)) <= 0));
    strict(">", (of, rules) -> Scalar.of(rules.compare(of.get(0), of.get(1)) > 0));
    strict(">=", (of, rules) -> Scalar.of(rules.compare(of.get(0), of.get(1)) >= 0));
    ALL.put(
        "<=>",
        (of, rules) ->
            Scalar.of(
                of.contains(Scalar.NULL)
                    ? of.get(0) == of.get(1)
                    : rules.same(of.get(0), of.get(1))));
    ALL.put("IN", Functions::among);
    strict(
        "LIKE",
        (of, rules) ->
            Scalar.of(
                Strings.matches(
                    Coercions.text(of.get(0)),
                    Coercions.text(of.get(1)),
                    of.size() > 2
                        ? Coercions.text(of.get(2)).codePoints().findFirst().orElse('\\')
                        : '\\',
                    rules.collationFor(of))));
  }

  /** With the members of each list in its place. */
  public static List<Scalar> flat(List<Scalar> values) {
    return values.size() == 1 && values.get(0) instanceof Many many ? many.all() : values;
  }

  private static Scalar among(List<Scalar> of, Rules rules) {
    Scalar sought = of.get(0);
    List<Scalar> list = flat(of.subList(1, of.size()));
    boolean found =
        sought != Scalar.NULL
            && list.stream()
                .anyMatch(member -> member != Scalar.NULL && rules.same(sought, member));
    return found || (sought != Scalar.NULL && !list.contains(Scalar.NULL))
        ? Scalar.of(found)
        : Scalar.NULL;
  }

  private static void choices() {
    Operation first =
        (of, rules) ->
            unified(
                of.stream().filter(value -> value != Scalar.NULL).findFirst().orElse(Scalar.NULL),
                of);
    ALL.put("COALESCE", first);
    ALL.put("IFNULL", first);
    ALL.put("IF", Functions::choose);
    ALL.put(
        "NULLIF",
        (of, rules) ->
            !of.contains(Scalar.NULL) && rules.same(of.get(0), of.get(1))
                ? Scalar.NULL
                : of.get(0));
    strict("GREATEST", (of, rules) -> unified(Collections.max(ofOneKind(of), rules::compare), of));
    strict("LEAST", (of, rules) -> unified(Collections.min(ofOneKind(of), rules::compare), of));
  }

  private static List<Scalar> ofOneKind(List<Scalar> values) {
    if (values.stream().map(value -> value instanceof Text).distinct().count() > 1) {
      throw SqlFault.unsupported("GREATEST or LEAST of text and other values");
    }
    return values;
  }

  /** Conditions and their results in turn, and last the result for none. */
  private static Scalar choose(List<Scalar> of, Rules rules) {
    int last = of.size() - 1;
    int chosen =
        IntStream.iterate(0, place -> place < last, place -> place + 2)
                .filter(place -> of.get(place) != Scalar.NULL && Coercions.truth(of.get(place)))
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

  /** A choice has one type, which holds each of its results. */
  private static Scalar unified(Scalar chosen, List<Scalar> results) {
    List<Scalar> given = results.stream().filter(result -> result != Scalar.NULL).toList();
    if (chosen == Scalar.NULL
        || chosen instanceof Octets
        || given.stream().allMatch(Opaque.class::isInstance)) {
      return chosen;
    } else if (chosen instanceof Exact exact && given.stream().allMatch(Exact.class::isInstance)) {
      return new Exact(
          exact.value(),
          given.stream().mapToInt(each -> ((Exact) each).scale()).max().orElseThrow());
    } else if (given.stream()
        .allMatch(each -> each instanceof Exact || each instanceof Approximate)) {
      return new Approximate(Coercions.real(chosen));
    } else if (chosen instanceof Moment moment
        && given.stream().allMatch(Moment.class::isInstance)) {
      return new Moment(
          moment.full(),
          given.stream().mapToInt(each -> ((Moment) each).length()).max().orElseThrow());
    }
    return Strings.like(given, Coercions.text(chosen));
  }

  private static void numbers() {
    strict("+", (of, rules) -> Arithmetic.plus(of.get(0), of.get(1)));
    strict(
        "-",
        (of, rules) ->
            of.size() == 1
                ? Arithmetic.minus(Scalar.of(0), of.get(0))
                : Arithmetic.minus(of.get(0), of.get(1)));
    strict("*", (of, rules) -> Arithmetic.times(of.get(0), of.get(1)));
    strict("/", (of, rules) -> Arithmetic.divide(of.get(0), of.get(1)));
    strict("%,MOD", (of, rules) -> Arithmetic.remainder(of.get(0), of.get(1)));
    strict("ABS", (of, rules) -> Arithmetic.abs(of.get(0)));
    strict(
        "ROUND",
        (of, rules) ->
            Arithmetic.round(
                of.get(0), of.size() > 1 ? Coercions.whole(of.get(1)) : 0, RoundingMode.HALF_UP));
    strict("FLOOR", (of, rules) -> Arithmetic.round(of.get(0), 0, RoundingMode.FLOOR));
    strict("CEIL,CEILING", (of, rules) -> Arithmetic.round(of.get(0), 0, RoundingMode.CEILING));
  }

  private static void texts() {
    text("CONCAT", of -> of.stream().map(Coercions::text).collect(joining()));
    text("UPPER,UCASE", of -> Strings.mapped(of.get(0), Character::toUpperCase));
    text("LOWER,LCASE", of -> Strings.mapped(of.get(0), Character::toLowerCase));
    text(
        "SUBSTRING,SUBSTR",
        of ->
            Strings.substring(
                of.get(0),
                Coercions.whole(of.get(1)),
                of.size() > 2 ? Coercions.whole(of.get(2)) : Integer.MAX_VALUE));
    text("LEFT", of -> Strings.substring(of.get(0), 1, Coercions.whole(of.get(1))));
    text("RIGHT", of -> Strings.right(of.get(0), Coercions.whole(of.get(1))));
    text("TRIM", of -> Strings.trimmed(of.get(0)));
    text(
        "REPLACE",
        of ->
            Coercions.text(of.get(1)).isEmpty()
                ? Coercions.text(of.get(0))
                : Coercions.text(of.get(0))
                    .replace(Coercions.text(of.get(1)), Coercions.text(of.get(2))));
    strict("CHAR_LENGTH", (of, rules) -> Scalar.of(Strings.length(of.get(0))));
    strict(
        "LENGTH",
        (of, rules) -> {
          if (!rules.collationFor(of).name.startsWith("utf8")) {
            throw SqlFault.unsupported("LENGTH of text that is not in UTF-8");
          }
          return Scalar.of(
              (of.get(0) instanceof Octets
                      ? Coercions.bytes(of.get(0))
                      : Coercions.text(of.get(0)).getBytes(UTF_8))
                  .length);
        });
    ALL.put(
        "CONCAT_WS",
        (of, rules) ->
            of.get(0) == Scalar.NULL
                ? Scalar.NULL
                : Strings.like(
                    of,
                    of.stream()
                        .skip(1)
                        .filter(value -> value != Scalar.NULL)
                        .map(Coercions::text)
                        .collect(joining(Coercions.text(of.get(0))))));
  }

  private static void text(String names, Function<List<Scalar>, String> function) {
    strict(names, (of, rules) -> Strings.like(of, function.apply(of)));
  }

  private static void dates() {
    Map.of("YEAR", 0, "MONTH", 5, "DAY,DAYOFMONTH", 8, "HOUR", 11, "MINUTE", 14, "SECOND", 17)
        .forEach(
            (names, start) ->
                strict(
                    names,
                    (of, rules) ->
                        Scalar.of(
                            Integer.parseInt(
                                Coercions.moment(of.get(0)).full(),
                                start,
                                start == 0 ? 4 : start + 2,
                                10))));
    strict(
        "DATE",
        (of, rules) ->
            Moment.parse(Coercions.moment(of.get(0)).full().substring(0, Moment.DATE))
                .orElseThrow());
    strict(
        "DATEDIFF",
        (of, rules) ->
            Coercions.moment(of.get(0))
                .onCalendar()
                .flatMap(
                    later ->
                        Coercions.moment(of.get(1))
                            .onCalendar()
                            .map(
                                earlier ->
                                    Scalar.of(
                                        ChronoUnit.DAYS.between(
                                            earlier.toLocalDate(), later.toLocalDate()))))
                .orElse(Scalar.NULL));
    for (String unit : List.of("YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND")) {
      strict(
          "INTERVAL " + unit,
          (of, rules) ->
              shifted(
                  Coercions.moment(of.get(0)),
                  Coercions.decimal(of.get(1)),
                  ChronoUnit.valueOf(unit + "S")));
    }
  }

  private static Scalar shifted(Moment moment, BigDecimal amount, ChronoUnit unit) {
    if (amount.stripTrailingZeros().scale() > 0
        || amount.abs().compareTo(BigDecimal.valueOf(100_000_000)) > 0) {
      throw SqlFault.unsupported("an INTERVAL of " + amount);
    }
    return moment
        .onCalendar()
        .map(time -> time.plus(amount.longValue(), unit))
        .filter(time -> time.getYear() >= 1 && time.getYear() <= 9999)
        .<Scalar>map(
            time ->
                new Moment(
                    time, Math.max(moment.length(), unit.isTimeBased() ? Moment.lengthOf(0) : 0)))
        .orElse(Scalar.NULL);
  }
}
