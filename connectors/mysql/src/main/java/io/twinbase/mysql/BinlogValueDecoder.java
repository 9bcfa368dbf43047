package io.twinbase.mysql;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.github.shyiko.mysql.binlog.event.deserialization.json.JsonBinary;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.LocalTimeConverter;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import io.twinbase.jdbc.SqlValueConverter;
import java.io.IOException;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Decodes the values in the binlog's rows into the form that a select returns. */
final class BinlogValueDecoder {
  private static final Map<String, Charset> CHARSETS =
      Map.of(
          "utf8",
          UTF_8,
          "utf8mb3",
          UTF_8,
          "utf8mb4",
          UTF_8,
          "ascii",
          UTF_8,
          "latin1",
          Charset.forName("windows-1252"));

  private BinlogValueDecoder() {}

  /** Whether the column's values can be decoded at all. */
  static boolean canDecode(Column column) {
    return !(column.type() instanceof ColumnType.Characters)
        || column.declared().equals("uuid")
        || MysqlLossyValueChecker.isTime(column)
        || MysqlLossyValueChecker.isEnumOrSet(column)
        || charsetOf(column) != null;
  }

  private static @Nullable Charset charsetOf(Column column) {
    return CHARSETS.get(column.declared().substring(column.declared().lastIndexOf(' ') + 1));
  }

  /**
   * Decodes a cell. Returns null if that is impossible, for example because the column's type has
   * changed since the event.
   */
  static @Nullable Value decode(Serializable cell, Column column) {
    ColumnType type = column.type();
    try {
      if (cell instanceof BigDecimal decimal && type instanceof ColumnType.Exact) {
        return type.fitOrKeep(new Value.Decimal(decimal));
      } else if ((cell instanceof Float || cell instanceof Double)
          && type instanceof ColumnType.Floating) {
        return type.fitOrKeep(new Value.Real(((Number) cell).doubleValue()));
      } else if (cell instanceof BinlogRowEventDecoder.TemporalCell temporalCell
          && (type instanceof ColumnType.Date
              || type instanceof ColumnType.Timestamp
              || MysqlLossyValueChecker.isTime(column))) {
        return SqlValueConverter.ofText(temporalCell.text(), type);
      } else if (cell instanceof BitSet bits && column.declared().startsWith("bit")) {
        return type.fitOrKeep(
            Values.whole(
                new BigInteger(Long.toUnsignedString(bits.isEmpty() ? 0 : bits.toLongArray()[0]))));
      } else if (cell instanceof byte[] bytes) {
        return decodeBytes(bytes, column);
      }
      return cell instanceof Integer || cell instanceof Long
          ? decodeNumber(((Number) cell).longValue(), column)
          : null;
    } catch (IOException | ValueMismatchException e) {
      return null;
    }
  }

  private static @Nullable Value decodeNumber(long number, Column column) {
    ColumnType type = column.type();
    String declared = column.declared();
    if (type instanceof ColumnType.Whole whole) {
      // The binlog does not say whether an integer is unsigned. Years count from 1900, so the year
      // zero arrives as 1900.
      return declared.startsWith("year") && number == 1900
          ? new Value.Int(0)
          : number >= 0 || whole.min().signum() < 0
              ? new Value.Int(number)
              : Values.whole(BigInteger.valueOf(number).and(whole.max().toBigInteger()));
    } else if (type instanceof ColumnType.Timestamp timestamp) {
      // A DATETIME comes as a number if it is in the format from before MySQL 5.6.
      return number == 0 && declared.startsWith("timestamp")
          ? new Value.Text(
              "0000-00-00 00:00:00"
                  + (timestamp.digits() == 0 ? "" : "." + "0".repeat(timestamp.digits())))
          : type.fitOrKeep(
              LocalTimeConverter.fromLocal(
                  type, new Value.Time(Instant.EPOCH.plus(number, ChronoUnit.MICROS))));
    } else if (!MysqlLossyValueChecker.isEnumOrSet(column)) {
      return null;
    }
    List<String> labels = MysqlLossyValueChecker.labels(column);
    if (declared.startsWith("enum")) {
      return number < 0 || number > labels.size()
          ? null
          : new Value.Text(number == 0 ? "" : labels.get((int) number - 1));
    }
    BitSet members = BitSet.valueOf(new long[] {number});
    return members.length() > labels.size()
        ? null
        : new Value.Text(members.stream().mapToObj(labels::get).collect(joining(",")));
  }

  private static @Nullable Value decodeBytes(byte[] bytes, Column column) throws IOException {
    String declared = column.declared();
    if (column.type() instanceof ColumnType.Binary binary) {
      // The binlog drops the zero bytes that pad a fixed-length BINARY value.
      return new Value.Bytes(
          declared.startsWith("binary") ? Arrays.copyOf(bytes, binary.length()) : bytes);
    } else if (column.type() instanceof ColumnType.Geometry) {
      return MysqlGeometryCodec.read(bytes);
    } else if (declared.equals("uuid")) {
      ByteBuffer halves = ByteBuffer.wrap(Arrays.copyOf(bytes, 16));
      return new Value.Text(new UUID(halves.getLong(), halves.getLong()).toString());
    } else if (declared.equals("json")) {
      return bytes.length == 0
          ? NULL
          : SqlValueConverter.ofText(JsonBinary.parseAsString(bytes), column.type());
    }
    Charset charset = charsetOf(column);
    return charset == null
        ? null
        : SqlValueConverter.ofText(
            charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString(), column.type());
  }
}
