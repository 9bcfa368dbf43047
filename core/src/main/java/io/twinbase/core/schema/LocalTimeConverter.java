package io.twinbase.core.schema;

import io.twinbase.core.value.Value;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.zone.ZoneOffsetTransition;

/**
 * Converts between moments and the local times that a column without a zone holds. A local time
 * travels as the {@link Value.Time} that it would be in UTC, so that no driver applies a zone.
 *
 * <p>Summer time makes two exceptions. A local time that occurs twice is read as the earlier
 * moment, so the column is coarser than a moment there. A local time that the clocks skip is read
 * as text with the offset from before the gap, such as {@code 2025-03-30T02:30:00+01:00}. That text
 * names a moment to every other store, and still leads back to its own row if it is a key.
 */
public final class LocalTimeConverter {
  private LocalTimeConverter() {}

  /**
   * Returns the time zone of a timestamp column or an array of timestamps, and UTC for any other
   * column.
   */
  public static ZoneId zoneOf(ColumnType type) {
    return type instanceof ColumnType.ArrayOf array
        ? zoneOf(array.element())
        : type instanceof ColumnType.Timestamp timestamp ? timestamp.zone() : ZoneOffset.UTC;
  }

  /** The same type with its timestamps in another zone. */
  public static ColumnType inZone(ColumnType type, ZoneId zone) {
    if (type instanceof ColumnType.ArrayOf array) {
      return new ColumnType.ArrayOf(inZone(array.element(), zone));
    }
    return type instanceof ColumnType.Timestamp timestamp
        ? new ColumnType.Timestamp(timestamp.digits(), timestamp.ticks(), zone)
        : type;
  }

  /** What a stored local time stands for. Any other value stays as it is. */
  public static Value fromLocal(ColumnType type, Value stored) {
    if (zoneOf(type).equals(ZoneOffset.UTC)) {
      return stored;
    } else if (type instanceof ColumnType.ArrayOf array) {
      return ColumnType.ArrayOf.mapElements(stored, each -> fromLocal(array.element(), each));
    }
    return stored instanceof Value.Time time
        ? type.fitOrKeep(
            new Value.Text(LocalDateTime.ofInstant(time.value(), ZoneOffset.UTC).toString()))
        : stored;
  }

  /**
   * Returns the local time to store for a value. A value that is not a time is returned unchanged.
   */
  public static Value toLocal(ColumnType type, Value value) {
    ZoneId zone = zoneOf(type);
    if (zone.equals(ZoneOffset.UTC)) {
      return value;
    } else if (type instanceof ColumnType.ArrayOf array) {
      return ColumnType.ArrayOf.mapElements(value, each -> toLocal(array.element(), each));
    }
    OffsetDateTime time = TimestampParser.of(value, zone);
    if (time == null) {
      return value;
    }
    return new Value.Time(
        (value instanceof Value.Text && isSkipped(time, zone)
                ? time.toLocalDateTime()
                : LocalDateTime.ofInstant(time.toInstant(), zone))
            .toInstant(ZoneOffset.UTC));
  }

  /** Returns the canonical form of a time for a column in this zone. */
  static Value canonical(OffsetDateTime time, ZoneId zone, boolean isText) {
    if (zone instanceof ZoneOffset) {
      return new Value.Time(time.toInstant());
    } else if (isText && isSkipped(time, zone)) {
      return new Value.Text(DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time));
    }
    Instant earlier = time.atZoneSameInstant(zone).withEarlierOffsetAtOverlap().toInstant();
    return new Value.Time(earlier);
  }

  private static boolean isSkipped(OffsetDateTime time, ZoneId zone) {
    ZoneOffsetTransition change = zone.getRules().getTransition(time.toLocalDateTime());
    return change != null && change.isGap() && change.getOffsetBefore().equals(time.getOffset());
  }
}
