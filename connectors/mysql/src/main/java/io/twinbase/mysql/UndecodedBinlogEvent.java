package io.twinbase.mysql;

import com.github.shyiko.mysql.binlog.event.ByteArrayEventData;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.deserialization.ByteArrayEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;

/**
 * One binlog event whose body is not yet decoded.
 *
 * <p>By default the binlog client decodes every event of every database straight from the socket,
 * and mistakes an unexpectedly short body for a broken connection. Here the client only splits the
 * stream into events. So every client error is a connection error, and {@link
 * BinlogToFeedEventConverter} decodes only the events that it needs.
 */
final class UndecodedBinlogEvent {
  private static final int ARTIFICIAL_FLAG = 0x20;
  private static final int IGNORABLE_FLAG = 0x80;
  private static final int MARIADB_START_ENCRYPTION = 164;

  /** The types that MariaDB logs under {@code log_bin_compress}, each with its plain type. */
  private static final Map<Integer, EventType> COMPRESSED_TYPES =
      Map.of(
          165, EventType.QUERY,
          166, EventType.WRITE_ROWS,
          167, EventType.UPDATE_ROWS,
          168, EventType.DELETE_ROWS,
          169, EventType.EXT_WRITE_ROWS,
          170, EventType.EXT_UPDATE_ROWS,
          171, EventType.EXT_DELETE_ROWS);

  private final Header header;
  private final byte[] body;

  /**
   * Wraps an event from {@link #splitter}, which must not be a rotation or a format description.
   */
  UndecodedBinlogEvent(Event event) {
    header = event.getHeader();
    body = event.<ByteArrayEventData>getData().getData();
  }

  /**
   * Returns a deserializer that decodes only rotations and format descriptions, which the client
   * itself needs.
   */
  static EventDeserializer splitter() {
    return new EventDeserializer(Header::read, new ByteArrayEventDataDeserializer());
  }

  /** The type of the event, or of the event that MariaDB has compressed into this one. */
  EventType type() {
    return COMPRESSED_TYPES.getOrDefault(header.code, header.loggedType());
  }

  boolean isCompressed() {
    return COMPRESSED_TYPES.containsKey(header.code);
  }

  /** Whether the server says that a reader who does not know the type may skip the event. */
  boolean isIgnorable() {
    return (header.getFlags() & IGNORABLE_FLAG) != 0 || header.code == MARIADB_START_ENCRYPTION;
  }

  /**
   * Whether the event advances the read position. False for an event that the server adds to the
   * stream, or repeats from the start of the file.
   */
  boolean isAtReadPosition() {
    return type() != EventType.HEARTBEAT
        && type() != EventType.HEARTBEAT_V2
        && (header.getFlags() & ARTIFICIAL_FLAG) == 0
        && (header.code != MARIADB_START_ENCRYPTION || header.getNextPosition() > 0);
  }

  /**
   * The offset at which the event ends, given the offset at which the previous event ended.
   *
   * <p>The header has only the low 32 bits of the offset. From version 11.4, MariaDB leaves even
   * those at 0 in the events inside a transaction, so the lengths of the events are added up.
   */
  long endAfter(long previousEnd) {
    long counted = previousEnd + header.getEventLength();
    long stated = header.getNextPosition();
    return stated == 0 ? counted : counted + (int) (stated - counted);
  }

  Instant timestamp() {
    return Instant.ofEpochMilli(header.getTimestamp());
  }

  ByteArrayInputStream body() {
    return new ByteArrayInputStream(new UnsynchronizedBytes(body));
  }

  /** The client reads a row byte by byte, and the JDK's stream takes a lock for each byte. */
  @SuppressWarnings({"UnsynchronizedOverridesSynchronized", "InputStreamSlowMultibyteRead"})
  private static final class UnsynchronizedBytes extends java.io.ByteArrayInputStream {
    UnsynchronizedBytes(byte[] bytes) {
      super(bytes);
    }

    @Override
    public int read() {
      return pos < count ? buf[pos++] & 0xff : -1;
    }

    @Override
    public int available() {
      return count - pos;
    }
  }

  /** A copy of the first bytes of the body. */
  byte[] head(int length) throws IOException {
    return body().read(length);
  }

  private static final class Header extends EventHeaderV4 {
    private static final long serialVersionUID = 1;
    private int code;

    static Header read(ByteArrayInputStream in) throws IOException {
      Header header = new Header();
      header.setTimestamp(in.readLong(4) * 1000);
      header.code = in.readInteger(1);
      header.setServerId(in.readLong(4));
      header.setEventLength(in.readLong(4));
      header.setNextPosition(in.readLong(4));
      header.setFlags(in.readInteger(2));
      EventType type = header.loggedType();
      header.setEventType(
          type == EventType.ROTATE || type == EventType.FORMAT_DESCRIPTION
              ? type
              : EventType.UNKNOWN);
      return header;
    }

    EventType loggedType() {
      return Objects.requireNonNullElse(EventType.byEventNumber(code), EventType.UNKNOWN);
    }
  }
}
