package io.twinbase.engine.sync;

import io.twinbase.core.value.Key;
import java.util.HashMap;
import java.util.Map;

/**
 * The sizes of the losses that the {@link LossGuard} is holding back on one side. They are only in
 * memory, so after a restart the held records are read again.
 */
final class HeldLosses {
  /** A loss of more records is judged by their number alone. */
  static final int MOST_RECORDS = 100_000;

  private final Map<Key, Size> sizes = new HashMap<>();

  private record Size(long rows, boolean wholeRecord) {}

  /** Takes the place of what an earlier read of the record had found. */
  void note(Key record, Loss loss) {
    if (loss.isEmpty()) {
      release(record);
    } else if (sizes.size() < MOST_RECORDS) {
      sizes.put(record, new Size(loss.rows(), loss.isWholeRecord()));
    }
  }

  void release(Key record) {
    if (!sizes.isEmpty()) {
      sizes.remove(record);
    }
  }

  void clear() {
    sizes.clear();
  }

  int records() {
    return sizes.size();
  }

  long rows() {
    return sizes.values().stream().mapToLong(Size::rows).sum();
  }

  long vanishedRecords() {
    return sizes.values().stream().filter(Size::wholeRecord).count();
  }

  boolean hasVanished(Key record) {
    Size size = sizes.get(record);
    return size != null && size.wholeRecord();
  }
}
