package io.twinbase.mysql;

import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import com.github.shyiko.mysql.binlog.event.deserialization.TableMapEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.BitSet;
import java.util.Map;

/** A table map event, which gives the row events that follow it their table and column types. */
record BinlogTableMapEvent(
    long id, String database, String table, UndecodedBinlogEvent event, int columnsOffset) {
  /** Maps MariaDB's types of {@code COMPRESSED} columns to the plain types with the same layout. */
  private static final Map<Integer, ColumnType> COMPRESSED_TYPES =
      Map.of(140, ColumnType.BLOB, 141, ColumnType.VARCHAR);

  /** The columns of a table, as the event describes them. */
  record Columns(TableMapEventData data, BitSet compressed) {}

  /** Reads only the names, since nothing more is needed for a table that is not watched. */
  static BinlogTableMapEvent of(UndecodedBinlogEvent event) throws IOException {
    ByteArrayInputStream in = event.body();
    long id = idOf(in);
    // Skip the flags.
    in.skipNBytes(2);
    String database = name(in);
    String table = name(in);
    return new BinlogTableMapEvent(id, database, table, event, in.getPosition());
  }

  /** Reads the table ID, with which both a table map event and a row event begin. */
  static long idOf(ByteArrayInputStream body) throws IOException {
    return body.readLong(6);
  }

  private static String name(ByteArrayInputStream in) throws IOException {
    String name = in.readLengthEncodedString();
    in.skipNBytes(1);
    return name;
  }

  Columns columns() throws IOException {
    byte[] body = event.body().readAllBytes();
    ByteArrayInputStream in = new ByteArrayInputStream(body);
    in.skipNBytes(columnsOffset);
    int count = in.readPackedInteger();
    BitSet compressed = new BitSet();
    for (int column = 0; column < count; column++) {
      int offset = in.getPosition() + column;
      ColumnType plain = COMPRESSED_TYPES.get(Byte.toUnsignedInt(body[offset]));
      if (plain != null) {
        body[offset] = (byte) plain.getCode();
        compressed.set(column);
      }
    }
    return new Columns(
        new TableMapEventDataDeserializer().deserialize(new ByteArrayInputStream(body)),
        compressed);
  }
}
