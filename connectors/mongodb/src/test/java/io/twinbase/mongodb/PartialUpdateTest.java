package io.twinbase.mongodb;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.model.changestream.ChangeStreamDocument;
import com.mongodb.client.model.changestream.UpdateDescription;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import io.twinbase.testkit.SharedTestServers;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.bson.BsonBinaryWriter;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.RawBsonDocument;
import org.bson.io.BasicOutputBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the connector's writes leave in a document, and what a change stream sees of them. */
class PartialUpdateTest {
  private static final Dataset ITEMS =
      new Dataset("items", List.of(new Column("id", ColumnType.Whole.signed(32))));
  private static final Key ONE = Key.of(1);

  private MongoClient client;
  private MongoCollection<BsonDocument> items;
  private DocumentStore store;
  private long batch;

  @BeforeEach
  void connect() {
    String name = SharedTestServers.newDatabase();
    String url = SharedTestServers.MONGODB.url(name);
    client = MongoClients.create(url);
    items = client.getDatabase(name).getCollection("items", BsonDocument.class);
    store =
        (DocumentStore)
            new MongoConnector()
                .open(
                    new StoreSettings("docs", StoreUrl.parse(url).orElseThrow(), Path.of(""), "w"));
    store.fence();
  }

  @AfterEach
  void close() {
    if (store != null) {
      store.close();
      client.getDatabase(items.getNamespace().getDatabaseName()).drop();
      client.close();
    }
  }

  private void write(List<Key> keys, Consumer<DocumentStore.Writes> work) {
    try (DocumentStore.Writes writes = store.begin(ITEMS)) {
      writes.read(keys);
      work.accept(writes);
      writes.commit(++batch, new byte[0]);
    }
  }

  private static void put(DocumentStore.Writes writes, int id, String document) {
    writes.put(Key.of(id), BsonValueCodec.struct(BsonDocument.parse(document)));
  }

  /** This text shows every type, and the order of the fields. */
  private List<String> stored() {
    return items
        .find()
        .sort(new BsonDocument("_id", new BsonInt32(1)))
        .map(document -> document.toJson(BsonValueCodec.EXACT))
        .into(new ArrayList<>());
  }

  @Test
  void aChangeStreamSeesOnlyWhatChanged() {
    // The stored fields, the wanted ones, and the event's updated and removed fields.
    List<String[]> cases =
        """
        a: 1, b: 2 | a: 1, b: 3 | b: 3 |
        a: 1, b: 2 | b: 2, c: null | c: null | a
        a: 1 | a: NumberLong(1) | a: NumberLong(1) |
        a: NumberDecimal('1.0') | a: NumberDecimal('1.00') | a: NumberDecimal('1.00') |
        l: [{q: 1, s: 'x'}, {q: 2}] | l: [{q: 5}, {q: 2}, {q: 3}] | 'l.0.q': 5, 'l.2': {q: 3} | l.0.s
        l: [1, 2, 3] | l: [1, 3] | l: [1, 3] |
        o: {k: 1, p: {'a.b': 1}} | o: {k: 1, p: {'a.b': 2}} | 'o.p': {'a.b': 2} |
        o: {'a.b': 1, k: 1} | o: {'a.b': 1, k: 2} | 'o.k': 2 |
        o: {'2024': 1} | o: {'2024': 2} | o: {'2024': 2} |
        o: {k: 1} | o: {k: 1, z: 1, a: 1} | o: {k: 1, z: 1, a: 1} |
        r: {$ref: 'c', $id: 1} | r: {$ref: 'c', $id: 2} | r: {$ref: 'c', $id: 2} |
        k: 'text that makes the document longer than its changes' | k: 'text that makes the document longer than its changes', z: 1, a: 1 | z: 1, a: 1 |
        """
            .lines()
            .map(line -> line.split("\\|", -1))
            .toList();
    List<Integer> ids = IntStream.range(0, cases.size()).boxed().toList();
    ids.forEach(
        id -> items.insertOne(BsonDocument.parse("{_id: " + id + ", " + cases.get(id)[0] + "}")));
    try (MongoCursor<ChangeStreamDocument<BsonDocument>> events = items.watch().cursor()) {
      write(
          ids.stream().map(id -> Key.of(id)).toList(),
          writes -> {
            // A put that changes nothing must produce no event.
            ids.forEach(id -> put(writes, id, "{" + cases.get(id)[0] + "}"));
            ids.forEach(id -> put(writes, id, "{" + cases.get(id)[1] + "}"));
          });
      for (String[] each : cases) {
        ChangeStreamDocument<BsonDocument> event = events.next();
        assertThat(event.getOperationTypeString()).as(each[1]).isEqualTo("update");
        UpdateDescription changes = requireNonNull(event.getUpdateDescription());
        assertThat(changes.getUpdatedFields()).isEqualTo(BsonDocument.parse("{" + each[2] + "}"));
        assertThat(String.join(",", changes.getRemovedFields())).isEqualTo(each[3].strip());
      }
    }
  }

  @Test
  void anyRunOfPutsAndDeletesLeavesExactlyTheLastDocument() {
    long seed = Long.getLong("seed", 20);
    RandomDocumentGenerator documents = new RandomDocumentGenerator(new Random(seed));
    List<Key> keys = IntStream.range(0, 150).mapToObj(id -> Key.of(id)).toList();
    List<BsonDocument> wanted = new ArrayList<>();
    keys.forEach(key -> wanted.add(documents.object(0)));
    for (int round = 0; round < 4; round++) {
      write(
          keys,
          writes -> {
            for (int i = 0; i < keys.size(); i++) {
              if (i % 25 == 0) {
                writes.delete(keys.get(i));
              }
              for (int puts = 0; puts <= i % 2; puts++) {
                wanted.set(i, documents.edited(wanted.get(i), 0));
                writes.put(keys.get(i), BsonValueCodec.struct(wanted.get(i)));
              }
            }
          });
      List<String> stored = stored();
      for (int i = 0; i < keys.size(); i++) {
        BsonDocument whole = new BsonDocument("_id", new BsonInt32(i));
        whole.putAll(wanted.get(i));
        assertThat(stored.get(i))
            .as("Replay with -Dseed=" + seed)
            .isEqualTo(whole.toJson(BsonValueCodec.EXACT));
      }
    }
  }

  @Test
  void aConcurrentEditToAnotherFieldStillRefusesTheWrite() {
    items.insertOne(BsonDocument.parse("{_id: 1, a: 1, b: 1}"));
    assertThatThrownBy(
            () ->
                write(
                    List.of(ONE),
                    writes -> {
                      items.updateOne(new BsonDocument(), BsonDocument.parse("{$set: {b: 2}}"));
                      put(writes, 1, "{a: 2, b: 1}");
                    }))
        .isInstanceOfSatisfying(
            StoreRefusedException.class,
            refusal -> assertThat(refusal.kind()).isEqualTo(StoreRefusedException.Kind.BUSY));
    assertThat(items.find().first()).isEqualTo(BsonDocument.parse("{_id: 1, a: 1, b: 2}"));
  }

  @Test
  void aNameThatIsStoredTwiceGetsItsNewValue() {
    BasicOutputBuffer bytes = new BasicOutputBuffer();
    try (BsonBinaryWriter writer = new BsonBinaryWriter(bytes)) {
      writer.writeStartDocument();
      writer.writeInt32("_id", 1);
      writer.writeInt32("a", 1);
      writer.writeInt32("a", 2);
      writer.writeEndDocument();
    }
    items.insertOne(new RawBsonDocument(bytes.toByteArray()));
    write(List.of(ONE), writes -> put(writes, 1, "{a: 3}"));
    assertThat(items.find().first()).isEqualTo(BsonDocument.parse("{_id: 1, a: 3}"));
  }

  /** Each path repeats the long name, so the update would have 20 MB. */
  @Test
  void anUpdateThatNoCommandCouldHoldIsAReplacement() {
    String name = "n".repeat(100_000);
    items.insertOne(BsonDocument.parse("{_id: 1, " + name + ": [" + "1, ".repeat(200) + "1]}"));
    String wanted = "{_id: 1, " + name + ": [" + "2, ".repeat(200) + "2]}";
    write(List.of(ONE), writes -> put(writes, 1, wanted));
    assertThat(items.find().first()).isEqualTo(BsonDocument.parse(wanted));
  }

  @Test
  void aDocumentOfTheLargestSizeCanBeRewritten() {
    items.insertOne(BsonDocument.parse("{_id: 1, a: ''}"));
    BsonDocument largest =
        new BsonDocument(
            "a", new BsonString("x".repeat(MongoUpdateOrReplacePlanner.MAX_BYTES - 22)));
    write(List.of(ONE), writes -> writes.put(ONE, BsonValueCodec.struct(largest)));
    assertThat(
            MongoUpdateOrReplacePlanner.sizeOf(
                requireNonNull(items.find(RawBsonDocument.class).first())))
        .isEqualTo(MongoUpdateOrReplacePlanner.MAX_BYTES);
  }
}
