package io.twinbase.mysql;

import com.github.luben.zstd.ZstdInputStream;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;

/**
 * Decompresses the events, transactions and column values that the servers compress in the binlog.
 */
final class BinlogDecompressor {
  // The first byte of MariaDB's compressed data has the algorithm in its high four bits.
  private static final int ZLIB = 8;
  private static final int NO_ZLIB_WRAPPER = 0x08;
  private static final int LENGTH_BYTES = 0x07;

  // The fields in the header of MySQL's compressed transaction.
  private static final int END_OF_HEADER = 0;
  private static final int ALGORITHM_FIELD = 2;
  private static final int ZSTD = 0;
  private static final int UNCOMPRESSED = 255;

  private BinlogDecompressor() {}

  /** Returns an event's body, decompressed if MariaDB's {@code log_bin_compress} compressed it. */
  static ByteArrayInputStream plainBody(UndecodedBinlogEvent event) throws IOException {
    if (!event.isCompressed()) {
      return event.body();
    }
    ByteArrayInputStream in = event.body();
    if (event.type() == EventType.QUERY) {
      skipToStatement(in);
    } else {
      skipToRows(in, event.type());
    }
    ByteArrayOutputStream plain = new ByteArrayOutputStream();
    plain.write(event.head(in.getPosition()));
    plain.write(inflate(in));
    return new ByteArrayInputStream(plain.toByteArray());
  }

  /** Decompresses the value of a MariaDB column that is declared {@code COMPRESSED}. */
  static byte[] plainValue(byte[] stored) throws IOException {
    if (stored.length == 0) {
      return stored;
    }
    // A first byte of 0 marks a value that was not worth compressing.
    return stored[0] == 0
        ? Arrays.copyOfRange(stored, 1, stored.length)
        : inflate(new ByteArrayInputStream(stored));
  }

  /** Streams the events of a transaction under MySQL's {@code binlog_transaction_compression}. */
  static void forEachEvent(UndecodedBinlogEvent payload, Consumer<UndecodedBinlogEvent> action)
      throws IOException {
    ByteArrayInputStream in = payload.body();
    int algorithm = UNCOMPRESSED;
    for (int field = in.readPackedInteger();
        field != END_OF_HEADER;
        field = in.readPackedInteger()) {
      byte[] value = in.read(in.readPackedInteger());
      if (field == ALGORITHM_FIELD) {
        algorithm = new ByteArrayInputStream(value).readPackedInteger();
      }
    }
    if (algorithm != ZSTD && algorithm != UNCOMPRESSED) {
      throw new IOException("The transaction has the unknown compression type " + algorithm + ".");
    }
    EventDeserializer splitter = UndecodedBinlogEvent.splitter();
    try (ByteArrayInputStream events =
        algorithm == ZSTD ? new ByteArrayInputStream(zstd(in)) : in) {
      while (events.peek() != -1) {
        action.accept(nextEvent(splitter, events));
      }
    }
  }

  private static UndecodedBinlogEvent nextEvent(
      EventDeserializer splitter, ByteArrayInputStream events) throws IOException {
    try {
      return new UndecodedBinlogEvent(splitter.nextEvent(events));
    } catch (RuntimeException e) {
      throw new IOException("The transaction holds a malformed event.", e);
    }
  }

  private static InputStream zstd(InputStream compressed) throws IOException {
    try {
      return new BufferedInputStream(new ZstdInputStream(compressed));
    } catch (LinkageError e) {
      throw new IOException("The native library for zstd cannot be loaded.", e);
    }
  }

  private static void skipToStatement(ByteArrayInputStream in) throws IOException {
    // Skip the thread ID, the duration, the length of the database name and the error code.
    in.skipNBytes(11);
    // Skip the status variables and the database name.
    in.skipNBytes(in.readInteger(2));
    in.readZeroTerminatedString();
  }

  private static void skipToRows(ByteArrayInputStream in, EventType type) throws IOException {
    // Skip the table ID and the flags.
    in.skipNBytes(8);
    if (BinlogRowEventDecoder.EXTENDED.contains(type)) {
      in.skipNBytes(in.readInteger(2) - 2L);
    }
    long bitmapBytes = (in.readPackedInteger() + 7L) / Byte.SIZE;
    in.skipNBytes(EventType.isUpdate(type) ? 2 * bitmapBytes : bitmapBytes);
  }

  private static byte[] inflate(ByteArrayInputStream in) throws IOException {
    int header = in.read();
    if (header >> 4 != ZLIB) {
      throw new IOException("The data has the unknown compression type " + (header >> 4) + ".");
    }
    in.skipNBytes(header & LENGTH_BYTES);
    Inflater inflater = new Inflater((header & NO_ZLIB_WRAPPER) != 0);
    try (InputStream plain = new InflaterInputStream(in, inflater)) {
      return plain.readAllBytes();
    } finally {
      inflater.end();
    }
  }
}
