package io.twinbase.https;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.DocumentStore;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Collects the writes of a transaction, and sends them as one request. Each write states the values
 * that it expects to find on the server.
 */
final class HttpsWriteTransaction implements DocumentStore.Writes {
  private final Dataset dataset;
  private final List<String> counters;
  private final Function<Collection<Key>, Map<Key, DocumentStore.ReadResult>> reader;
  private final BiConsumer<Value, BatchReceipt> sender;
  private final Map<Key, DocumentStore.ReadResult> readResult = new HashMap<>();
  private final Map<Key, Value> writes = new LinkedHashMap<>();

  HttpsWriteTransaction(
      Dataset dataset,
      List<String> counters,
      Function<Collection<Key>, Map<Key, DocumentStore.ReadResult>> reader,
      BiConsumer<Value, BatchReceipt> sender) {
    this.dataset = dataset;
    this.counters = counters;
    this.reader = reader;
    this.sender = sender;
  }

  @Override
  public Map<Key, DocumentStore.ReadResult> read(Collection<Key> keys) {
    Map<Key, DocumentStore.ReadResult> read = reader.apply(keys);
    readResult.putAll(read);
    return read;
  }

  @Override
  public Value.Struct put(Key key, Value.Struct body) {
    writes.put(
        key,
        readResult.get(key) instanceof DocumentStore.Document old
            ? update(key, fieldsOf(old.body()), fieldsOf(body))
            : write("insert", key, Map.of("set", fieldsOf(body))));
    return DocumentStore.withId(dataset, key, body);
  }

  /**
   * Builds an update. A counter is sent as a difference and its old value is not checked, so that
   * many clients can change it concurrently.
   */
  private Value update(Key key, Map<String, Value> old, Map<String, Value> wanted) {
    Map<String, Value> set = new LinkedHashMap<>();
    Map<String, Value> add = new LinkedHashMap<>();
    for (String name :
        Stream.concat(old.keySet().stream(), wanted.keySet().stream()).distinct().toList()) {
      Value before = old.getOrDefault(name, NULL);
      Value after = wanted.getOrDefault(name, NULL);
      BigDecimal from = before == NULL ? BigDecimal.ZERO : Values.number(before);
      BigDecimal to = Values.number(after);
      if (before.equals(after)) {
        continue;
      }
      if (counters.contains(name) && from != null && to != null) {
        add.put(name, new Value.Decimal(to.subtract(from)));
      } else {
        set.put(name, after);
      }
    }
    Map<String, Value> expect = new LinkedHashMap<>(old);
    set.keySet().forEach(name -> expect.putIfAbsent(name, NULL));
    expect
        .keySet()
        .removeIf(name -> set.isEmpty() || (counters.contains(name) && !set.containsKey(name)));
    return write("update", key, Map.of("expect", expect, "set", set, "add", add));
  }

  @Override
  public void delete(Key key) {
    writes.put(
        key,
        write(
            "delete",
            key,
            Map.of(
                "expect",
                fieldsOf(((DocumentStore.Document) requireNonNull(readResult.get(key))).body()))));
  }

  private Value write(String action, Key key, Map<String, Map<String, Value>> parts) {
    Map<String, Value> write =
        new LinkedHashMap<>(Map.of("do", new Value.Text(action), "id", dataset.idOf(key)));
    parts.forEach((name, fields) -> write.put(name, new Value.Struct(fields)));
    return new Value.Struct(write);
  }

  private static Map<String, Value> fieldsOf(Value.Struct document) {
    Map<String, Value> fields = new LinkedHashMap<>(document.fields());
    fields.remove(DocumentStore.ID);
    return fields;
  }

  @Override
  public BatchReceipt commit(long batch, byte[] body) {
    BatchReceipt receipt = new BatchReceipt(batch, body);
    sender.accept(new Value.Array(List.copyOf(writes.values())), receipt);
    return receipt;
  }

  @Override
  public void close() {
    writes.clear();
  }
}
