package io.twinbase.hbase;

import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.HConstants;

/**
 * Converts between a table's keys and its row keys. A row key that encodes no valid key becomes a
 * <em>stray key</em>, which has a single part of text or bytes.
 */
record HbaseRowKeyCodec(Dataset dataset, HbaseCellCodec cellCodec) {
  /** The row key for a key, or empty if no row can have that key. */
  Optional<byte[]> rowOf(Key key) {
    try {
      byte[] row =
          dataset.fits(key)
              ? startOf(key.parts())
              : new HbaseTextCellCodec().encode(key.parts().get(0), new ColumnType.Untyped());
      return Optional.of(row)
          .filter(
              bytes ->
                  bytes.length > 0
                      && bytes.length <= HConstants.MAX_ROW_LENGTH
                      && keyOf(bytes).equals(key));
    } catch (ValueMismatchException e) {
      return Optional.empty();
    }
  }

  /** The common prefix of the row keys whose key has these leading parts. */
  byte[] startOf(List<Value> parts) {
    ByteArrayOutputStream row = new ByteArrayOutputStream();
    for (int i = 0; i < parts.size(); i++) {
      row.writeBytes(cellCodec.encode(parts.get(i), typeOf(i)));
      if (i < dataset.key().size() - 1 && cellCodec.width(typeOf(i)).isEmpty()) {
        row.write(HbaseCellCodec.SEPARATOR);
      }
    }
    return row.toByteArray();
  }

  ColumnType typeOf(int part) {
    return dataset.key().get(part).type();
  }

  /** Only the canonical encoding decodes to a key, because 7 and 007 are different rows. */
  Key keyOf(byte[] row) {
    try {
      Key key = split(row);
      if (dataset.fits(key) && Arrays.equals(startOf(key.parts()), row)) {
        return key;
      }
    } catch (ValueMismatchException stray) {
      // The row gets a stray key, like a row whose encoding is not canonical.
    }
    Key text =
        Key.of(
            new HbaseTextCellCodec().decode(row, new ColumnType.Characters(ColumnType.UNLIMITED)));
    return dataset.fits(text) ? Key.of(new Value.Bytes(row)) : text;
  }

  private Key split(byte[] row) {
    List<Value> parts = new ArrayList<>();
    int start = 0;
    for (int i = 0; i < dataset.key().size() && start <= row.length; i++) {
      OptionalInt width = cellCodec.width(typeOf(i));
      int end =
          i == dataset.key().size() - 1
              ? row.length
              : width.isPresent() ? start + width.getAsInt() : separatorFrom(row, start);
      parts.add(cellCodec.decode(Arrays.copyOfRange(row, start, end), typeOf(i)));
      start = width.isPresent() ? end : end + 1;
    }
    return new Key(parts);
  }

  private static int separatorFrom(byte[] row, int start) {
    return IntStream.range(start, row.length)
        .filter(at -> row[at] == HbaseCellCodec.SEPARATOR)
        .findFirst()
        .orElse(row.length);
  }
}
