package io.twinbase.testkit;

import static io.twinbase.testkit.TestValues.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Json;
import io.twinbase.spi.MultiCollectionStore;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.Transaction;
import java.time.Instant;
import java.time.LocalDate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the behavior that the engine relies on in every document store. */
public abstract class DocumentStoreContract extends StoreContract<DocumentStore> {
  private static final Key ONE = Key.of(1);

  protected DocumentStoreContract() {}

  @Override
  protected final void provide(DocumentStore store, Dataset dataset) {}

  @Override
  protected final Dataset described(DocumentStore store, Dataset dataset) {
    return dataset;
  }

  @Override
  protected final List<Column> imaged(DocumentStore store, Dataset dataset) {
    return List.of();
  }

  @Override
  protected final Transaction stage(
      DocumentStore store, Dataset dataset, List<Key> keys, @Nullable String note) {
    DocumentStore.Writes writes = store.begin(dataset);
    writes.read(keys);
    for (Key key : keys) {
      if (note == null) {
        writes.delete(key);
      } else {
        writes.put(key, new Value.Struct(Map.of("note", new Value.Text(note))));
      }
    }
    return writes;
  }

  @Override
  protected final Optional<Value> noteOf(DocumentStore store, Dataset dataset, Key key) {
    return body(store, dataset, key).map(body -> body.find("note"));
  }

  protected static Optional<Value.Struct> body(DocumentStore store, Dataset dataset, Key key) {
    return Optional.ofNullable(store.read(dataset, List.of(key)).get(key))
        .map(readResult -> ((DocumentStore.Document) readResult).body());
  }

  @Test
  final void aPutSaysWhatAReadWillGive() {
    DocumentStore store = open("w");
    Map<String, Value> fields =
        new LinkedHashMap<>(
            json("{'big': 9007199254740993, 'exact': 0.10, 'a.b': {'$cost': [[], {}, null, true]}}")
                .fields());
    fields.put("time", new Value.Time(Instant.parse("2030-01-02T03:04:05.678901Z")));
    fields.put("day", new Value.Day(LocalDate.of(2030, 1, 2)));
    fields.put("bytes", new Value.Bytes(BODY));
    DocumentStore.Writes writes = store.begin(ITEMS);
    writes.read(List.of(ONE));
    Value.Struct held = writes.put(ONE, new Value.Struct(fields));
    commit(writes);

    assertThat(body(store, ITEMS, ONE)).contains(held);
    assertThat(held.fields().keySet())
        .containsExactly("_id", "big", "exact", "a.b", "time", "day", "bytes");
    Stream.of("big", "exact", "a.b")
        .forEach(name -> assertThat(held.find(name)).isEqualTo(fields.get(name)));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  final void writesToAJoinedCollectionShareTheFateOfTheirTransaction(boolean commits) {
    DocumentStore store = open("w");
    assumeTrue(store instanceof MultiCollectionStore, "The store commits one collection at a time");
    DocumentStore reader = open("reader");
    Key seat = Key.of(new Value.Text("a"), new Value.Int(1));

    try (DocumentStore.Writes items = store.begin(ITEMS)) {
      items.read(List.of(ONE));
      items.put(ONE, json("{'note': 'a'}"));
      try (DocumentStore.Writes seats = ((MultiCollectionStore) store).join(items, SEATS)) {
        seats.read(List.of(seat));
        seats.put(seat, json("{'note': 'a'}"));
      }
      assertThat(body(reader, SEATS, seat)).isEmpty();
      if (commits) {
        commit(items);
      }
    }

    assertThat(body(store, ITEMS, ONE).isPresent()).isEqualTo(commits);
    assertThat(body(store, SEATS, seat).isPresent()).isEqualTo(commits);
  }

  @Test
  final void aCompositeIdIsAnObjectInKeyOrder() {
    DocumentStore store = open("w");
    Key key = Key.of(new Value.Text("b"), new Value.Int(2));
    commit(stage(store, SEATS, List.of(key), "x"));
    assertThat(Json.compact(body(store, SEATS, key).orElseThrow()))
        .isEqualTo("{\"_id\":{\"hall\":\"b\",\"seat\":2},\"note\":\"x\"}");
  }

  @ParameterizedTest
  @CsvSource({"true, ours", "true,", "false, ours"})
  final void aWriteNeverOverwritesAnEditMadeSinceItsRead(boolean existed, @Nullable String ours) {
    DocumentStore store = open("w");
    DocumentStore application = open("application");
    commit(stage(application, ITEMS, List.of(Key.of(existed ? 1 : 2)), "old"));
    try (Transaction stale = stage(store, ITEMS, List.of(ONE), ours)) {
      commit(stage(application, ITEMS, List.of(ONE), "theirs"));
      try {
        assertThat(stale.commit(9, BODY).missed()).containsExactly(0);
      } catch (StoreRefusedException refusal) {
        assertThat(refusal.kind()).isEqualTo(StoreRefusedException.Kind.BUSY);
      }
    }
    assertThat(noteOf(store, ITEMS, ONE)).contains(new Value.Text("theirs"));
  }
}
