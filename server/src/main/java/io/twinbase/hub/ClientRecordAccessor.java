package io.twinbase.hub;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.Transaction;
import java.util.Collection;
import java.util.Map;
import java.util.function.Supplier;

/**
 * One table or collection of an open store, with each record as its fields. Any call may throw a
 * {@link StoreRefusedException}.
 */
interface ClientRecordAccessor {
  Map<Key, Value.Struct> read(Collection<Key> keys);

  RecordTransaction begin();

  /**
   * For a read that comes before the filter. The store's words may be about a record that the
   * client may not see.
   */
  static <T> T withRedactedErrors(Supplier<T> reading) {
    try {
      return reading.get();
    } catch (StoreRefusedException refusal) {
      throw new StoreRefusedException(
          refusal.kind(),
          refusal.kind() == StoreRefusedException.Kind.BUSY
              ? "it is locked"
              : "it is too large, or the server cannot read it");
    }
  }

  /** A transaction. A value that does not fit is a {@link ValueMismatchException}. */
  interface RecordTransaction extends Transaction {
    /** The commit fails if another has changed them since. */
    Map<Key, Value.Struct> lock(Collection<Key> keys);

    /** Returns the record as the store has made it, as {@link #update} does. */
    Value.Struct insert(Key key, Map<String, Value> fields);

    Value.Struct update(Key key, Value.Struct old, Map<String, Value> changes);

    void delete(Key key);
  }
}
