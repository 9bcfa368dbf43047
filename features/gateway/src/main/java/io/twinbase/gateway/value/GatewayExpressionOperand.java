package io.twinbase.gateway.value;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A value as MySQL computes with it. */
public sealed interface GatewayExpressionOperand {
  GatewayExpressionOperand NULL = Null.NULL;

  /** SQL's NULL. */
  enum Null implements GatewayExpressionOperand {
    NULL
  }

  /**
   * An integer or a decimal. After a division it has more digits than the {@code scale} that it
   * shows.
   */
  record Exact(BigDecimal value, int scale) implements GatewayExpressionOperand {
    public Exact(BigDecimal value) {
      this(value, Math.max(0, value.scale()));
    }

    public BigDecimal shown() {
      return value.setScale(scale, RoundingMode.HALF_UP);
    }
  }

  record Approximate(double value) implements GatewayExpressionOperand {}

  /**
   * A string with the collation by which it compares.
   *
   * @param collation null for a literal, which takes the collation of the other operand
   * @param rank the sort position of an ENUM label; negative for other text
   */
  record Text(String value, @Nullable MySqlCollation collation, int rank)
      implements GatewayExpressionOperand {
    public Text(String value, @Nullable MySqlCollation collation) {
      this(value, collation, -1);
    }
  }

  record Octets(Value.Bytes value) implements GatewayExpressionOperand {}

  /**
   * A date, or a date with a time of day. The date may be invalid, such as the zero date.
   *
   * @param full the value with all digits, as in 2030-01-31 00:00:00.000000
   * @param length how many characters of {@code full} are shown
   */
  record DateTime(String full, int length) implements GatewayExpressionOperand {
    public static final int DATE = 10;
    private static final Pattern SPELLING =
        Pattern.compile(
            "(\\d{4})-(\\d\\d?)-(\\d\\d?)(?:["
                + " T](\\d\\d?):(\\d\\d?)(?::(\\d\\d?)(?:\\.(\\d{1,6})\\d*+)?)?)?");
    private static final DateTimeFormatter FULL =
        DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT);

    public DateTime(LocalDateTime time, int length) {
      this(FULL.format(time), length);
    }

    /** Returns the length of a date and time that has the given number of fractional digits. */
    public static int lengthOf(int digits) {
      return digits <= 0 ? 19 : 20 + Math.min(digits, 6);
    }

    public static Optional<DateTime> parse(String text) {
      Matcher parts = SPELLING.matcher(text);
      if (!parts.matches()) {
        return Optional.empty();
      }
      StringBuilder full = new StringBuilder(parts.group(1));
      for (int part = 2; part <= 6; part++) {
        String digits = requireNonNullElse(parts.group(part), "0");
        full.append("-- ::".charAt(part - 2))
            .append(digits.length() == 1 ? "0" : "")
            .append(digits);
      }
      String fraction = requireNonNullElse(parts.group(7), "");
      return Optional.of(
          new DateTime(
              full + "." + fraction + "0".repeat(6 - fraction.length()),
              parts.group(4) == null ? DATE : lengthOf(fraction.length())));
    }

    public Optional<LocalDateTime> onCalendar() {
      try {
        return Optional.of(LocalDateTime.parse(full.replace(' ', 'T')));
      } catch (DateTimeException e) {
        return Optional.empty();
      }
    }
  }

  /**
   * A value of a type with its own rules, such as TIME. The gateway supports only the operations
   * whose result follows from the value's text.
   */
  record Opaque(String value, String type) implements GatewayExpressionOperand {}

  /** The list of values on the right of IN. */
  record InList(List<GatewayExpressionOperand> all) implements GatewayExpressionOperand {}

  static GatewayExpressionOperand of(long number) {
    return new Exact(BigDecimal.valueOf(number), 0);
  }

  static GatewayExpressionOperand of(boolean truth) {
    return of(truth ? 1 : 0);
  }

  /** Converts a parameter, or another value that has no column type to interpret it. */
  static GatewayExpressionOperand of(Value value) {
    if (value instanceof Value.Real real) {
      return new Approximate(real.value());
    } else if (value instanceof Value.Bool bool) {
      return of(bool.value());
    } else if (value instanceof Value.Bytes bytes) {
      return new Octets(bytes);
    }
    BigDecimal number = Values.number(value);
    return number != null
        ? new Exact(number)
        : value == Value.Null.NULL ? NULL : new Text(Values.text(value), null);
  }
}
