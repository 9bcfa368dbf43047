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
    long id, String database, String table, BinlogEvent event, int columnsOffset) {
  /** MariaDB's types of {@code COMPRESSED} columns, each with the type that is laid out alike. */
  private static final Map<Integer, ColumnType> COMPRESSED_TYPES =
      Map.of(140, ColumnType.BLOB, 141, ColumnType.VARCHAR);

  /** The columns of a table, as the event describes them. */
  record Columns(TableMapEventData data, BitSet compressed) {}

  /** Reads only the names, which is all that is needed of a table that is not followed. */
  static BinlogTableMapEvent of(BinlogEvent event) throws IOException {
    ByteArrayInputStream in = event.body();
    long id = idOf(in);
    // The flags.
    in.skipNBytes(2);
    String database = name(in);
    String table = name(in);
    return new BinlogTableMapEvent(id, database, table, event, in.getPosition());
  }

  /** A table map and a row event both begin with the table's id. */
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
