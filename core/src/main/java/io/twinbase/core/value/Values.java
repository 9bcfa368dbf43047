package io.twinbase.core.value;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Arithmetic, comparison and display of values. */
public final class Values {
  private static final Pattern TIME_WITH_FRACTION =
      Pattern.compile("-?\\d{2,3}:\\d\\d:\\d\\d\\.\\d{1,9}");

  private static final int SHOWN_CHARACTERS = 60;
  private static final int NEAR_ULPS = 4;

  private Values() {}

  /** The number that a value stands for, or null if it is none. */
  public static @Nullable BigDecimal number(Value value) {
    if (value instanceof Value.Int whole) {
      return BigDecimal.valueOf(whole.value());
    }
    if (value instanceof Value.Real real) {
      return Double.isFinite(real.value()) ? BigDecimal.valueOf(real.value()) : null;
    }
    return value instanceof Value.Decimal decimal ? decimal.value() : null;
  }

  /**
   * Converts an integer of any size to a value, which is a decimal if the integer exceeds 64 bits.
   */
  public static Value whole(BigInteger number) {
    return number.bitLength() < Long.SIZE
        ? new Value.Int(number.longValue())
        : new Value.Decimal(new BigDecimal(number));
  }

  public static boolean isUuid(String text) {
    boolean fits = text.length() == 36;
    for (int i = 0; fits && i < text.length(); i++) {
      fits =
          (i == 8 || i == 13 || i == 18 || i == 23)
              ? text.charAt(i) == '-'
              : HexFormat.isHexDigit(text.charAt(i));
    }
    return fits;
  }

  /** False for text with half of a surrogate pair, which JSON can spell and UTF-8 cannot. */
  public static boolean isUnicode(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))
          && !(++i < text.length()
              && Character.isSurrogatePair(text.charAt(i - 1), text.charAt(i)))) {
        return false;
      }
    }
    return true;
  }

  /** Whether two values are equal, or the same number in different types. */
  public static boolean same(Value a, Value b) {
    return a.equals(b) || compare(a, b).equals(Optional.of(0));
  }

  /** The order of two numbers, times, dates, texts or booleans. It is empty for any other pair. */
  public static Optional<Integer> compare(Value a, Value b) {
    BigDecimal first = number(a);
    BigDecimal second = number(b);
    if (first != null && second != null) {
      return Optional.of(first.compareTo(second));
    } else if (a instanceof Value.Time x && b instanceof Value.Time y) {
      return Optional.of(x.value().compareTo(y.value()));
    } else if (a instanceof Value.Day x && b instanceof Value.Day y) {
      return Optional.of(x.value().compareTo(y.value()));
    } else if (a instanceof Value.Text x && b instanceof Value.Text y) {
      return Optional.of(x.value().compareTo(y.value()));
    }
    return a instanceof Value.Bool x && b instanceof Value.Bool y
        ? Optional.of(Boolean.compare(x.value(), y.value()))
        : Optional.empty();
  }

  /** Whether two values are equal, or one is the other with less precision in its fraction. */
  public static boolean alike(Value a, Value b) {
    return matches(a, b, (x, y) -> isNear(x, y) || isCoarser(x, y) || isCoarser(y, x));
  }

  /**
   * Whether two values are equal but for the last bits of their doubles, which some JSON parsers do
   * not get right, or for the zeros with which MySQL pads a time of day.
   */
  public static boolean nearlyEqual(Value a, Value b) {
    return matches(a, b, Values::isNear);
  }

  private static boolean matches(Value a, Value b, BiPredicate<Value, Value> leaves) {
    if (a instanceof Value.Array these && b instanceof Value.Array those) {
      int size = these.elements().size();
      return size == those.elements().size()
          && IntStream.range(0, size)
              .allMatch(i -> matches(these.elements().get(i), those.elements().get(i), leaves));
    } else if (a instanceof Value.Struct these && b instanceof Value.Struct those) {
      return these.fields().keySet().equals(those.fields().keySet())
          && these.fields().entrySet().stream()
              .allMatch(
                  field ->
                      matches(
                          field.getValue(), requireNonNull(those.find(field.getKey())), leaves));
    }
    return a.equals(b) || leaves.test(a, b);
  }

  private static String withoutPadding(String text) {
    return TIME_WITH_FRACTION.matcher(text).matches() ? text.replaceFirst("\\.?0+$", "") : text;
  }

  private static boolean isNear(Value a, Value b) {
    if (a instanceof Value.Text x && b instanceof Value.Text y) {
      return withoutPadding(x.value()).equals(withoutPadding(y.value()));
    }
    return a instanceof Value.Real x
        && b instanceof Value.Real y
        && Double.isFinite(x.value())
        && Math.abs(x.value() - y.value()) <= NEAR_ULPS * Math.ulp(x.value());
  }

  private static boolean isCoarser(Value coarse, Value fine) {
    if (coarse instanceof Value.Time rough && fine instanceof Value.Time exact) {
      return Stream.of(ChronoUnit.SECONDS, ChronoUnit.MILLIS, ChronoUnit.MICROS)
          .anyMatch(unit -> exact.value().truncatedTo(unit).equals(rough.value()));
    }
    return fine instanceof Value.Real exact && coarse.equals(single(exact.value()));
  }

  /** Passes every value in a tree of arrays and objects through a function. */
  public static Value mapLeaves(Value value, UnaryOperator<Value> leaf) {
    if (value instanceof Value.Array array) {
      return new Value.Array(
          array.elements().stream().map(element -> mapLeaves(element, leaf)).toList());
    } else if (value instanceof Value.Struct struct) {
      Map<String, Value> fields = new LinkedHashMap<>();
      struct.fields().forEach((name, field) -> fields.put(name, mapLeaves(field, leaf)));
      return new Value.Struct(fields);
    }
    return leaf.apply(value);
  }

  /** The nearest 32-bit float, as the double that prints the same. */
  public static Value.Real single(double number) {
    return new Value.Real(Double.parseDouble(Float.toString((float) number)));
  }

  /** A scalar as plain text, in the form that files and keys use. */
  public static String text(Value value) {
    if (value instanceof Value.Text text) {
      return text.value();
    } else if (value instanceof Value.Int whole) {
      return Long.toString(whole.value());
    } else if (value instanceof Value.Decimal decimal) {
      BigDecimal number = decimal.value();
      // An absurd exponent would spell out as gigabytes of zeros.
      return Math.abs((long) number.scale()) > 1000 ? number.toString() : number.toPlainString();
    } else if (value instanceof Value.Real real) {
      return Double.toString(real.value());
    } else if (value instanceof Value.NonFinite special) {
      return Double.toString(special.real());
    } else if (value instanceof Value.Bool bool) {
      return Boolean.toString(bool.value());
    } else if (value instanceof Value.Bytes bytes) {
      return Base64.getEncoder().encodeToString(bytes.value());
    } else if (value instanceof Value.Day day) {
      return day.value().toString();
    } else if (value instanceof Value.Time time) {
      return time.value().toString();
    } else if (value instanceof Value.Verbatim verbatim) {
      return text(verbatim.held());
    } else if (value instanceof Value.Invalid invalid) {
      return invalid.raw();
    } else if (value instanceof Value.Pending) {
      return "new";
    } else if (value instanceof Value.Array array) {
      return array.elements().stream().map(Values::quoted).collect(joining(", ", "[", "]"));
    } else if (value instanceof Value.Struct struct) {
      return struct.fields().entrySet().stream()
          .map(field -> field.getKey() + ": " + quoted(field.getValue()))
          .collect(joining(", ", "{", "}"));
    }
    return value instanceof Value.Foreign foreign ? foreign.notation() : "null";
  }

  /** A value for a message: on one line, and cut short if long. */
  public static String brief(Value value) {
    String text = quoted(value);
    String shown =
        text.length() > SHOWN_CHARACTERS ? text.substring(0, SHOWN_CHARACTERS) + "..." : text;
    return shown.replaceAll("\\p{Cntrl}", " ");
  }

  /**
   * Names the kind of a value, as in "a string". A message uses this for a value that stands where
   * an object or an array is expected, because such a value may be one of the excluded or masked
   * values.
   */
  public static String kindOf(Value value) {
    if (value instanceof Value.Verbatim verbatim) {
      return kindOf(verbatim.held());
    } else if (value instanceof Value.Struct) {
      return "an object";
    } else if (value instanceof Value.Array) {
      return "an array";
    } else if (value instanceof Value.Text) {
      return "a string";
    } else if (value instanceof Value.Bool) {
      return "a boolean";
    } else if (value instanceof Value.Day || value instanceof Value.Time) {
      return "a date";
    } else if (value instanceof Value.NonFinite || number(value) != null) {
      return "a number";
    }
    return value == Value.Null.NULL ? "null" : "a single value";
  }

  private static String quoted(Value value) {
    if (value instanceof Value.Verbatim verbatim) {
      return quoted(verbatim.held());
    }
    return value instanceof Value.Text text ? '"' + text.value() + '"' : text(value);
  }

  /** About how many bytes of memory a value takes. */
  public static long estimatedBytes(Value value) {
    if (value instanceof Value.Struct struct) {
      return 64 + struct.fields().values().stream().mapToLong(Values::estimatedBytes).sum();
    } else if (value instanceof Value.Array array) {
      return 64 + array.elements().stream().mapToLong(Values::estimatedBytes).sum();
    }
    return 64L
        + (value instanceof Value.Text text
            ? text.value().length()
            : value instanceof Value.Bytes bytes ? bytes.value().length : 0);
  }
}
