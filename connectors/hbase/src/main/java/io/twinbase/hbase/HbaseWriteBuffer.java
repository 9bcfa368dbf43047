package io.twinbase.hbase;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.GatewayCapableDocumentStore;
import io.twinbase.spi.ReadSizeLimiter;
import io.twinbase.spi.StoreRefusedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.apache.hadoop.hbase.client.Result;
import org.jspecify.annotations.Nullable;

/** Collects the writes to one table, together with the rows that they were computed from. */
final class HbaseWriteBuffer {
  // A delete hides every put of the same millisecond, even a later one.
  private static final Duration TICK = Duration.ofMillis(1);

  private final HbaseConnection connection;
  private final HbaseDocumentCodec form;
  private final Map<Key, Result> read = new HashMap<>();
  private final List<HbaseConditionalRowWrite> changes = new ArrayList<>();
  private long readAt;

  HbaseWriteBuffer(HbaseConnection connection, HbaseDocumentCodec form) {
    this.connection = connection;
    this.form = form;
  }

  Map<Key, DocumentStore.ReadResult> read(Collection<Key> keys) {
    Map<Key, Result> rows = new HbaseTableReader(connection, form).get(keys, get -> get);
    readAt = System.nanoTime();
    read.putAll(rows);
    return new HbaseTableReader(connection, form).documents(rows, new ReadSizeLimiter(keys.size()));
  }

  /**
   * Adds a write of a document, or throws {@link ValueMismatchException} if the table cannot hold
   * it.
   */
  Value.Struct put(Key key, Value.Struct body) {
    HbaseDocumentCodec.Edit edit =
        form.edit(key, read.getOrDefault(key, Result.EMPTY_RESULT), body);
    add(key, edit.cells());
    return edit.result();
  }

  void delete(Key key) {
    add(key, null);
  }

  private void add(Key key, @Nullable Map<String, byte @Nullable []> cells) {
    byte[] row =
        form.keys
            .rowOf(key)
            .orElseThrow(
                () ->
                    new ValueMismatchException(
                        "the key "
                            + Values.brief(new Value.Text(key.toString()))
                            + " is empty or too long, or has a zero byte before its last part"));
    changes.add(
        new HbaseConditionalRowWrite(
            form.family, new Value.Bytes(row), read.getOrDefault(key, Result.EMPTY_RESULT), cells));
  }

  /**
   * The writes. If one adds a cell, this first waits until the millisecond of the read has passed.
   */
  List<HbaseConditionalRowWrite> awaitSendableChanges() {
    while (System.nanoTime() - readAt < TICK.toNanos()
        && changes.stream().anyMatch(HbaseConditionalRowWrite::addsMissingCell)) {
      LockSupport.parkNanos(TICK.toNanos() / 10);
    }
    return changes;
  }

  /** Adds the swaps' writes, and returns false if a row is no longer as the caller read it. */
  boolean swap(List<GatewayCapableDocumentStore.Swap> swaps) {
    read.putAll(
        new HbaseTableReader(connection, form)
            .get(swaps.stream().map(GatewayCapableDocumentStore.Swap::key).toList(), get -> get));
    readAt = System.nanoTime();
    for (GatewayCapableDocumentStore.Swap swap : swaps) {
      Value.Struct after = swap.after();
      if (!form.documentOf(read.getOrDefault(swap.key(), Result.EMPTY_RESULT))
          .equals(
              Optional.ofNullable(swap.before())
                  .map(body -> new DocumentStore.Document(body, null)))) {
        return false;
      }
      try {
        if (after == null) {
          delete(swap.key());
        } else {
          put(swap.key(), after);
        }
      } catch (ValueMismatchException e) {
        throw new StoreRefusedException(e);
      }
    }
    return true;
  }
}
