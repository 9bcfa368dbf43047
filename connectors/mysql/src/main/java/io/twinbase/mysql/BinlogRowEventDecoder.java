package io.twinbase.mysql;

import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.DeleteRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer.CompatibilityMode;
import com.github.shyiko.mysql.binlog.event.deserialization.UpdateRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.WriteRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Serializable;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Decodes row events, giving dates and times as the text that a select returns. By default the
 * binlog client turns a zero date into NULL, uses the Julian calendar for early dates, and corrupts
 * a negative time.
 */
final class BinlogRowEventDecoder {
  /** The types of row events whose header has a part of variable length. */
  static final Set<EventType> EXTENDED =
      EnumSet.of(EventType.EXT_WRITE_ROWS, EventType.EXT_UPDATE_ROWS, EventType.EXT_DELETE_ROWS);

  private final Map<Long, TableMapEventData> tables = new HashMap<>();
  private final EventDeserializer all = new EventDeserializer();

  /**
   * A date or time cell that is compared by its bits, and formatted only when a key or a row image
   * needs its text.
   */
  interface TemporalCell extends Serializable {
    String text();
  }

  BinlogRowEventDecoder() {
    for (boolean extended : List.of(false, true)) {
      all.setEventDataDeserializer(
          extended ? EventType.EXT_WRITE_ROWS : EventType.WRITE_ROWS,
          new WriteRowsDeserializer(tables).setMayContainExtraInformation(extended));
      all.setEventDataDeserializer(
          extended ? EventType.EXT_UPDATE_ROWS : EventType.UPDATE_ROWS,
          new UpdateRowsDeserializer(tables).setMayContainExtraInformation(extended));
      all.setEventDataDeserializer(
          extended ? EventType.EXT_DELETE_ROWS : EventType.DELETE_ROWS,
          new DeleteRowsDeserializer(tables).setMayContainExtraInformation(extended));
    }
    all.setCompatibilityMode(
        CompatibilityMode.CHAR_AND_BINARY_AS_BYTE_ARRAY,
        CompatibilityMode.DATE_AND_TIME_AS_LONG_MICRO);
  }

  /** Decodes an insert, update or delete of rows in {@code table}. */
  EventData decode(UndecodedBinlogEvent event, TableMapEventData table) throws IOException {
    if (!EventType.isRowMutation(event.type())) {
      throw new IOException("An event of type " + event.type() + " cannot be decoded.");
    }
    tables.clear();
    tables.put(table.getTableId(), table);
    return all.getEventDataDeserializer(event.type())
        .deserialize(BinlogDecompressor.plainBody(event));
  }

  private record PackedDate(int packed) implements TemporalCell {
    @Override
    public String text() {
      return String.format(
          Locale.ROOT, "%04d-%02d-%02d", packed >> 9, (packed >> 5) & 15, packed & 31);
    }
  }

  /** A DATETIME whose bits hold year * 13 + month, then the day, then the time. */
  private record PackedDatetime(long packed, long fraction, int digits) implements TemporalCell {
    @Override
    public String text() {
      long months = packed >> 22;
      return String.format(
          Locale.ROOT,
          "%04d-%02d-%02d %s",
          months / 13,
          months % 13,
          (packed >> 17) & 31,
          clock(packed & 0x1ffff, fraction, digits));
    }
  }

  private record PackedTime(long packed, int fractionBits, int digits) implements TemporalCell {
    @Override
    public String text() {
      long size = Math.abs(packed);
      return (packed < 0 ? "-" : "")
          + clock(size >> fractionBits, size & ((1L << fractionBits) - 1), digits);
    }
  }

  private static TemporalCell date(ByteArrayInputStream in) throws IOException {
    return new PackedDate(in.readInteger(3));
  }

  /** Reads a DATETIME, dropping the first bit, which is a sign. */
  private static TemporalCell datetime(int digits, ByteArrayInputStream in) throws IOException {
    long packed = bigEndian(in, 5) & ((1L << 39) - 1);
    return new PackedDatetime(packed, bigEndian(in, (digits + 1) / 2), digits);
  }

  /**
   * Reads a TIME. It is stored with its fraction as one number, offset so that zero is in the
   * middle of the range.
   */
  private static TemporalCell time(int digits, ByteArrayInputStream in) throws IOException {
    int fractionBits = Byte.SIZE * ((digits + 1) / 2);
    return new PackedTime(
        bigEndian(in, 3 + (digits + 1) / 2) - (0x800000L << fractionBits), fractionBits, digits);
  }

  private static long bigEndian(ByteArrayInputStream in, int bytes) throws IOException {
    return bytes == 0
        ? 0
        : Long.reverseBytes(in.readLong(bytes)) >>> (Long.SIZE - Byte.SIZE * bytes);
  }

  /** Formats a time of day. The fraction is stored with two decimal digits in each byte. */
  private static String clock(long packed, long fraction, int digits) {
    String whole =
        String.format(Locale.ROOT, "%02d:%02d:%02d", packed >> 12, (packed >> 6) & 63, packed & 63);
    return digits == 0
        ? whole
        : whole
            + "."
            + String.format(
                Locale.ROOT, "%0" + digits + "d", digits % 2 == 0 ? fraction : fraction / 10);
  }

  private static final class WriteRowsDeserializer extends WriteRowsEventDataDeserializer {
    WriteRowsDeserializer(Map<Long, TableMapEventData> tables) {
      super(tables);
    }

    @Override
    protected Serializable deserializeDate(ByteArrayInputStream in) throws IOException {
      return date(in);
    }

    @Override
    protected Serializable deserializeDatetimeV2(int digits, ByteArrayInputStream in)
        throws IOException {
      return datetime(digits, in);
    }

    @Override
    protected Serializable deserializeTimeV2(int digits, ByteArrayInputStream in)
        throws IOException {
      return time(digits, in);
    }
  }

  private static final class UpdateRowsDeserializer extends UpdateRowsEventDataDeserializer {
    UpdateRowsDeserializer(Map<Long, TableMapEventData> tables) {
      super(tables);
    }

    @Override
    protected Serializable deserializeDate(ByteArrayInputStream in) throws IOException {
      return date(in);
    }

    @Override
    protected Serializable deserializeDatetimeV2(int digits, ByteArrayInputStream in)
        throws IOException {
      return datetime(digits, in);
    }

    @Override
    protected Serializable deserializeTimeV2(int digits, ByteArrayInputStream in)
        throws IOException {
      return time(digits, in);
    }
  }

  private static final class DeleteRowsDeserializer extends DeleteRowsEventDataDeserializer {
    DeleteRowsDeserializer(Map<Long, TableMapEventData> tables) {
      super(tables);
    }

    @Override
    protected Serializable deserializeDate(ByteArrayInputStream in) throws IOException {
      return date(in);
    }

    @Override
    protected Serializable deserializeDatetimeV2(int digits, ByteArrayInputStream in)
        throws IOException {
      return datetime(digits, in);
    }

    @Override
    protected Serializable deserializeTimeV2(int digits, ByteArrayInputStream in)
        throws IOException {
      return time(digits, in);
    }
  }
}
