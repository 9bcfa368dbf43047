package io.twinbase.core.schema;

import io.twinbase.core.value.Value;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses the forms in which stores and users write a point in time. */
final class TimestampParser {
  // This range is wider than any store's, and narrow enough to count in milliseconds.
  private static final Instant EARLIEST = Instant.parse("-9999999-01-01T00:00:00Z");
  private static final Instant END = Instant.parse("+9999999-01-01T00:00:00Z");
  private static final Pattern OFF_CALENDAR =
      Pattern.compile("-?infinity|\\d{4}-(00-\\d\\d|\\d\\d-00)( \\d\\d:\\d\\d:\\d\\d(\\.\\d+)?)?");
  private static final Pattern ZERO = Pattern.compile("0000-00-00( 00:00:00(\\.0+)?)?");
  private static final DateTimeFormatter ISO =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .append(DateTimeFormatter.ISO_LOCAL_DATE)
          .optionalStart()
          .appendLiteral('T')
          .append(DateTimeFormatter.ISO_LOCAL_TIME)
          .optionalStart()
          .parseLenient()
          .appendOffset("+HH", "Z")
          .toFormatter(Locale.ROOT)
          .withResolverStyle(ResolverStyle.STRICT);

  private TimestampParser() {}

  /**
   * Whether a value is an infinite date or has a zero month or day. Some databases hold such dates,
   * although no calendar has them.
   */
  static boolean isOffCalendar(Value value) {
    return value instanceof Value.Text text && OFF_CALENDAR.matcher(text.value()).matches();
  }

  static boolean isZero(Value value) {
    return value instanceof Value.Text text && ZERO.matcher(text.value()).matches();
  }

  /** The moment that a value stands for, or null. */
  static @Nullable Instant of(Value value) {
    OffsetDateTime time = of(value, ZoneOffset.UTC);
    return time == null ? null : time.toInstant();
  }

  /**
   * Parses a time, or returns null. Text keeps its own offset. Text without an offset gets that of
   * {@code zone}, and around a clock change it gets the offset from before the change.
   */
  static @Nullable OffsetDateTime of(Value value, ZoneId zone) {
    if (value instanceof Value.Time time) {
      return isInRange(time.value()) ? time.value().atOffset(ZoneOffset.UTC) : null;
    }
    OffsetDateTime time = null;
    if (value instanceof Value.Day day) {
      time = day.value().atStartOfDay().atOffset(ZoneOffset.UTC);
    } else if (value instanceof Value.Text text) {
      time = parse(text.value().replace(' ', 'T'), zone);
    }
    return time != null && isInRange(time.toInstant()) ? time : null;
  }

  private static boolean isInRange(Instant moment) {
    return !moment.isBefore(EARLIEST) && moment.isBefore(END);
  }

  private static @Nullable OffsetDateTime parse(String text, ZoneId zone) {
    try {
      TemporalAccessor parsed = ISO.parse(text);
      LocalTime time =
          parsed.isSupported(ChronoField.HOUR_OF_DAY) ? LocalTime.from(parsed) : LocalTime.MIDNIGHT;
      LocalDateTime local = LocalDate.from(parsed).atTime(time);
      return local.atOffset(
          parsed.isSupported(ChronoField.OFFSET_SECONDS)
              ? ZoneOffset.from(parsed)
              : zone.getRules().getOffset(local));
    } catch (DateTimeException e) {
      return null;
    }
  }
}
