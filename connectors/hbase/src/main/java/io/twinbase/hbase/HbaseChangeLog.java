package io.twinbase.hbase;

import io.twinbase.core.value.Value;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.LongStream;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * The row to which {@code ChangeEndpoint}, in the region servers, appends one sync's changes. That
 * class describes the format.
 */
record HbaseChangeLog(HbaseConnection connection, String writer) {
  static final String BARRIER = "_twinbase_barrier ";
  private static final byte[] LAST = Bytes.toBytes("last");
  private static final byte[] HISTORY = Bytes.toBytes("history");
  private static final int AT_A_TIME = 8;

  /** A change to a row. If {@code barrier} is not empty, it is a barrier and no real change. */
  record LoggedChange(
      String table, Instant at, boolean removesRow, Value.Bytes row, String barrier) {}

  /**
   * Consecutive entries of the log, by their numbers.
   *
   * @param history an id that changes whenever changes may have gone unlogged; empty if there is no
   *     log
   */
  record Page(String history, long last, NavigableMap<Long, List<LoggedChange>> entries) {}

  String rowName() {
    return "log " + writer;
  }

  private byte[] row() {
    return Bytes.toBytes(rowName());
  }

  void beginHistory() {
    connection.write(
        HbaseTableAdmin.OWN,
        table -> {
          table.incrementColumnValue(row(), HbaseTableAdmin.STATE, LAST, 1);
          table.put(
              new Put(row())
                  .addColumn(
                      HbaseTableAdmin.STATE, HISTORY, Bytes.toBytes(UUID.randomUUID().toString())));
        });
  }

  Page after(long entry) {
    Get get = new Get(row()).addFamily(HbaseTableAdmin.STATE);
    LongStream.rangeClosed(entry + 1, entry + AT_A_TIME)
        .forEach(number -> get.addColumn(HbaseTableAdmin.ENTRIES, Bytes.toBytes(number)));
    Result row =
        connection.read(HbaseTableAdmin.OWN, table -> table.get(get)).orElse(Result.EMPTY_RESULT);
    NavigableMap<Long, List<LoggedChange>> entries = new TreeMap<>();
    if (!row.containsColumn(HbaseTableAdmin.STATE, HISTORY)) {
      return new Page("", 0, entries);
    }
    row.getFamilyMap(HbaseTableAdmin.ENTRIES)
        .forEach((number, lines) -> entries.put(Bytes.toLong(number), linesOf(lines)));
    return new Page(
        Bytes.toString(row.getValue(HbaseTableAdmin.STATE, HISTORY)),
        Bytes.toLong(row.getValue(HbaseTableAdmin.STATE, LAST)),
        entries);
  }

  private static List<LoggedChange> linesOf(byte[] entry) {
    List<LoggedChange> loggedChanges = new ArrayList<>();
    try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(entry))) {
      while (in.available() > 0) {
        loggedChanges.add(
            new LoggedChange(
                in.readUTF(),
                Instant.ofEpochMilli(in.readLong()),
                in.readBoolean(),
                new Value.Bytes(in.readNBytes(in.readUnsignedShort())),
                in.readUTF()));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return loggedChanges;
  }

  void prune(long after, long through) {
    Delete delete = new Delete(row());
    LongStream.rangeClosed(after + 1, through)
        .forEach(number -> delete.addColumns(HbaseTableAdmin.ENTRIES, Bytes.toBytes(number)));
    if (!delete.isEmpty()) {
      connection.write(HbaseTableAdmin.OWN, table -> table.delete(delete));
    }
  }

  /** Deletes the log, and returns whether there was one. */
  boolean remove() {
    boolean exists = !after(0).history().isEmpty();
    if (exists) {
      connection.write(HbaseTableAdmin.OWN, table -> table.delete(new Delete(row())));
    }
    return exists;
  }
}
