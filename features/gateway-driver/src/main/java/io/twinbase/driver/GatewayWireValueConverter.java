package io.twinbase.driver;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.io.StringWriter;
import java.lang.invoke.MethodType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Date;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.Calendar;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TimeZone;
import java.util.UUID;
import java.util.stream.Collectors;
import javax.sql.rowset.serial.SerialBlob;
import javax.sql.rowset.serial.SerialClob;
import org.jspecify.annotations.Nullable;

/**
 * Converts between JDBC's objects and the values on the wire. A date or time is sent as MySQL's
 * text, so that it loses no digits and no time zone shifts it.
 */
final class GatewayWireValueConverter {
  private static final DateTimeFormatter MOMENT =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT);
  private static final Map<Class<?>, Integer> TYPES =
      Map.ofEntries(
          Map.entry(Boolean.class, Types.BOOLEAN),
          Map.entry(Byte.class, Types.TINYINT),
          Map.entry(Short.class, Types.SMALLINT),
          Map.entry(Integer.class, Types.INTEGER),
          Map.entry(Long.class, Types.BIGINT),
          Map.entry(BigInteger.class, Types.BIGINT),
          Map.entry(BigDecimal.class, Types.DECIMAL),
          Map.entry(Float.class, Types.REAL),
          Map.entry(Double.class, Types.DOUBLE),
          Map.entry(Date.class, Types.DATE),
          Map.entry(Time.class, Types.TIME),
          Map.entry(Timestamp.class, Types.TIMESTAMP),
          Map.entry(byte[].class, Types.VARBINARY),
          Map.entry(String.class, Types.VARCHAR));
  private static final Map<String, Class<?>> CLASSES =
      TYPES.keySet().stream().collect(Collectors.toMap(Class::getName, type -> type));

  private GatewayWireValueConverter() {}

  static Class<?> classOf(String name) {
    return CLASSES.getOrDefault(name, String.class);
  }

  static int typeOf(String className) {
    return TYPES.getOrDefault(classOf(className), Types.VARCHAR);
  }

  private static ZoneId zoneOf(Optional<Calendar> calendar) {
    return calendar.map(Calendar::getTimeZone).orElseGet(TimeZone::getDefault).toZoneId();
  }

  /**
   * Converts a parameter for the wire. Of a stream, it sends at most {@code length} bytes or
   * characters.
   */
  static @Nullable Object toWire(@Nullable Object value, Optional<Calendar> calendar, int length)
      throws SQLException {
    if (value == null
        || value instanceof String
        || value instanceof byte[]
        || value instanceof BigDecimal
        || value instanceof Double
        || value instanceof Boolean) {
      return value;
    } else if (value instanceof BigInteger || value instanceof Float) {
      return new BigDecimal(value.toString());
    } else if (value instanceof Number whole) {
      return whole.longValue();
    } else if (value instanceof java.util.Date old) {
      return toMySqlText(old, calendar);
    } else if (value instanceof LocalDateTime local) {
      return MOMENT.format(local);
    } else if (value instanceof LocalTime time) {
      return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
    } else if (value instanceof Instant
        || value instanceof OffsetDateTime
        || value instanceof ZonedDateTime) {
      return MOMENT.format(Instant.from((Temporal) value).atZone(zoneOf(calendar)));
    } else if (value instanceof LocalDate || value instanceof UUID || value instanceof Character) {
      return value.toString();
    }
    try {
      if (value instanceof InputStream || value instanceof Blob) {
        return (value instanceof Blob blob ? blob.getBinaryStream() : (InputStream) value)
            .readNBytes(length);
      } else if (value instanceof Reader || value instanceof Clob) {
        StringWriter text = new StringWriter();
        (value instanceof Clob clob ? clob.getCharacterStream() : (Reader) value).transferTo(text);
        return text.getBuffer().substring(0, Math.min(length, text.getBuffer().length()));
      }
    } catch (IOException e) {
      throw new SQLException("A parameter cannot be read: " + e.getMessage(), e);
    }
    throw JdbcProxyHandler.unsupported("a parameter of " + value.getClass());
  }

  /**
   * Formats a legacy date through a calendar, because these classes use the Julian calendar for
   * early dates.
   */
  @SuppressWarnings("JavaUtilDate")
  private static String toMySqlText(java.util.Date old, Optional<Calendar> calendar) {
    Calendar fields = Calendar.getInstance(TimeZone.getTimeZone(zoneOf(calendar)), Locale.ROOT);
    fields.setTime(old);
    int micros =
        old instanceof Timestamp exact
            ? exact.getNanos() / 1000
            : 1000 * fields.get(Calendar.MILLISECOND);
    return old instanceof Date
        ? String.format(Locale.ROOT, "%tF", fields)
        : old instanceof Time
            ? String.format(Locale.ROOT, "%1$tT.%1$tL", fields)
            : String.format(Locale.ROOT, "%1$tF %1$tT.%2$06d", fields, micros);
  }

  static @Nullable Object fromWire(
      @Nullable Object value, Class<?> type, Optional<Calendar> calendar) throws SQLException {
    if (type.isPrimitive()) {
      return fromWire(
          value == null ? 0L : value, MethodType.methodType(type).wrap().returnType(), calendar);
    } else if (value == null || type.isInstance(value)) {
      return value;
    }
    String text =
        value instanceof byte[] bytes
            ? new String(bytes, UTF_8)
            : value instanceof BigDecimal exact ? exact.toPlainString() : value.toString();
    try {
      return switch (type.getSimpleName()) {
        case "String" -> text;
        case "Boolean" -> !text.matches("(?i)false|-?0(\\.0*)?");
        case "Byte" -> whole(text).byteValueExact();
        case "Short" -> whole(text).shortValueExact();
        case "Integer" -> whole(text).intValueExact();
        case "Long" -> whole(text).longValueExact();
        case "BigInteger" -> whole(text);
        case "Float" -> Float.valueOf(text);
        case "Double" -> Double.valueOf(text);
        case "BigDecimal" -> new BigDecimal(text);
        case "UUID" -> UUID.fromString(text);
        case "Reader" -> new StringReader(text);
        case "Clob" -> new SerialClob(text.toCharArray());
        case "byte[]" -> bytes(value, text);
        case "Blob" -> new SerialBlob(bytes(value, text));
        case "InputStream" -> new ByteArrayInputStream(bytes(value, text));
        default -> moment(text, type, calendar);
      };
    } catch (ArithmeticException | IllegalArgumentException | DateTimeException e) {
      throw new SQLDataException(
          "The value cannot be read as " + type.getSimpleName() + ".", "22018", e);
    }
  }

  private static BigInteger whole(String text) {
    return new BigDecimal(text).toBigInteger();
  }

  private static byte[] bytes(Object value, String text) {
    return value instanceof byte[] bytes ? bytes : text.getBytes(UTF_8);
  }

  /** Parses a date or time. The zero date becomes null, as in MariaDB's driver. */
  private static @Nullable Object moment(String text, Class<?> type, Optional<Calendar> calendar)
      throws SQLException {
    if (text.startsWith("0000-00-00")) {
      return null;
    }
    LocalDateTime local =
        LocalDateTime.parse(
            text.length() == 4
                ? text + "-01-01T00:00"
                : !text.contains(":")
                    ? text + "T00:00"
                    : !text.contains(" ") ? "1970-01-01T" + text : text.replace(' ', 'T'));
    return switch (type.getSimpleName()) {
      case "LocalDateTime" -> local;
      case "LocalDate" -> local.toLocalDate();
      case "LocalTime" -> local.toLocalTime();
      case "Instant" -> local.atZone(zoneOf(calendar)).toInstant();
      case "ZonedDateTime" -> local.atZone(zoneOf(calendar));
      case "OffsetDateTime" -> local.atZone(zoneOf(calendar)).toOffsetDateTime();
      case "Date" -> new Date(millis(local.truncatedTo(ChronoUnit.DAYS), calendar));
      case "Time" ->
          new Time(
              millis(local.with(LocalDate.EPOCH), calendar)
                  + local.get(ChronoField.MILLI_OF_SECOND));
      case "Timestamp" -> {
        Timestamp stamp = new Timestamp(millis(local, calendar));
        stamp.setNanos(local.get(ChronoField.NANO_OF_SECOND));
        yield stamp;
      }
      default -> throw JdbcProxyHandler.unsupported("reading a value as " + type.getName());
    };
  }

  /** Returns the epoch milliseconds of a local time, without its fraction of a second. */
  private static long millis(LocalDateTime local, Optional<Calendar> calendar) {
    return new Calendar.Builder()
        .setTimeZone(TimeZone.getTimeZone(zoneOf(calendar)))
        .setDate(local.getYear(), local.getMonthValue() - 1, local.getDayOfMonth())
        .setTimeOfDay(local.getHour(), local.getMinute(), local.getSecond())
        .build()
        .getTimeInMillis();
  }
}
