package io.twinbase.mysql;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads keys out of the binlog's row images. */
final class BinlogRowKeyExtractor {
  // The binlog does not give the length of fractional seconds in MariaDB's old format, so the cells
  // after such a cell would be misread. The exception is DATETIME(6), which has the same length as
  // a DATETIME without a fraction.
  private static final Pattern UNKNOWN_LENGTH =
      Pattern.compile("(time(stamp)?\\([1-6]\\)|datetime\\([1-5]\\)).*mariadb-5\\.3.*");

  private final Dataset dataset;
  private final boolean decodable;
  private final List<Integer> positions;
  private final List<String> names;

  BinlogRowKeyExtractor(Dataset dataset, Table table) {
    this.dataset = dataset;
    names = table.columnNames();
    positions = dataset.keyNames().stream().map(names::indexOf).toList();
    decodable =
        table.columns().stream()
            .noneMatch(column -> UNKNOWN_LENGTH.matcher(column.declared()).matches());
  }

  boolean isDecodable() {
    return decodable;
  }

  /**
   * Returns the key in a row image, or empty if the key cannot be determined.
   *
   * @param included which columns the image has
   * @param unchanged the key before an update, for an image that has only the changed columns
   */
  Optional<Key> keyOf(Serializable[] image, BitSet included, Optional<Key> unchanged) {
    List<Value> parts = new ArrayList<>();
    for (int position : positions) {
      Value part = null;
      if (position >= 0 && included.get(position)) {
        part =
            decode(
                image[
                    included.nextClearBit(0) > position
                        ? position
                        : included.get(0, position).cardinality()],
                dataset.key().get(parts.size()));
      } else if (position >= 0 && unchanged.isPresent()) {
        part = unchanged.get().parts().get(parts.size());
      }
      if (part == null) {
        return Optional.empty();
      }
      parts.add(part);
    }
    return Optional.of(new Key(parts));
  }

  /**
   * Returns the columns that an update changed, without converting any cell. A column that only the
   * after image has counts as changed. The result is null if the table has lost columns since the
   * update.
   */
  @Nullable List<String> changedColumns(
      Serializable[] before, BitSet inBefore, Serializable[] after, BitSet inAfter) {
    if (inAfter.length() > names.size()) {
      return null;
    }
    List<String> changed = new ArrayList<>(2);
    for (int position = 0, old = 0, now = 0; position < inAfter.length(); position++) {
      if (inAfter.get(position)
          && !(inBefore.get(position) && Objects.deepEquals(before[old], after[now]))) {
        changed.add(names.get(position));
      }
      old += inBefore.get(position) ? 1 : 0;
      now += inAfter.get(position) ? 1 : 0;
    }
    return changed;
  }

  private static @Nullable Value decode(@Nullable Serializable cell, Column column) {
    return cell == null ? null : BinlogValueDecoder.decode(cell, column);
  }
}
