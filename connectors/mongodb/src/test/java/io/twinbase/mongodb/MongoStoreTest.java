package io.twinbase.mongodb;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import io.twinbase.core.Problem;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.GatewayCapableDocumentStore;
import io.twinbase.spi.GatewayDocumentQuery;
import io.twinbase.spi.KeyScan;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import io.twinbase.spi.SyncedDatasets;
import io.twinbase.spi.Transaction;
import io.twinbase.testkit.DocumentStoreContract;
import io.twinbase.testkit.FeedEventCollector;
import io.twinbase.testkit.SharedTestServers;
import io.twinbase.testkit.TestValues;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The connector on MongoDB 7.0. Subclasses run the same tests on other versions. */
class MongoStoreTest extends DocumentStoreContract {
  private static final Key ONE = Key.of(1);

  private final String name = SharedTestServers.newDatabase();
  private MongoDatabase database;
  private MongoCollection<BsonDocument> items;

  SharedTestServers server() {
    return SharedTestServers.MONGODB;
  }

  @Override
  protected boolean sendsHeartbeats() {
    return true;
  }

  @BeforeEach
  void connectAsApplication() {
    MongoClient client = closeLater(MongoClients.create(server().url(name)));
    database = client.getDatabase(name);
    items = database.getCollection("items", BsonDocument.class);
    closeLater(database::drop);
  }

  @Override
  protected DocumentStore connect(String writer) {
    return connect(server().url(name), writer);
  }

  private static DocumentStore connect(String url, String writer) {
    return (DocumentStore)
        new MongoConnector()
            .open(
                new StoreSettings("docs", StoreUrl.parse(url).orElseThrow(), Path.of(""), writer));
  }

  /** A write gets the cluster time at which a stream starts only if both fall in one second. */
  @Test
  void aBarrierWaitsForTheFirstWriteAfterTheStreamHasOpened() {
    DocumentStore store = open("w");
    for (int id = 0; id < 10; id += 2) {
      items.insertOne(BsonDocument.parse("{_id: " + id + "}"));
      try (ChangeFeed feed = store.watch(List.of(ITEMS), null)) {
        List<FeedEvent> events = new ArrayList<>();
        feed.awaitEvents(events::add);
        items.insertOne(BsonDocument.parse("{_id: " + (id + 1) + "}"));
        BooleanSupplier barrier = feed.barrier();
        while (!barrier.getAsBoolean()) {
          feed.awaitEvents(events::add);
        }
        assertThat(FeedEventCollector.keys(events)).contains(Key.of(id + 1));
      }
    }
  }

  @Test
  void everyBsonTypeIsWrittenBackAsItWasRead() {
    BsonDocument original =
        BsonDocument.parse(
            """
            {_id: {$numberLong: "1"}, long: {$numberLong: "2"}, nan: NaN, zero: {$numberDecimal: "-0"}, price: {$numberDecimal: "1.50"},
             oid: {$oid: "507f1f77bcf86cd799439011"}, uuid: {$binary: {base64: "c//SZESzTGmQ6OfR38A11A==", subType: "04"}},
             stamp: {$timestamp: {t: 1, i: 2}}, min: {$minKey: 1}, re: {$regularExpression: {pattern: "^a", options: "i"}},
             nested: [{far: {$date: {$numberLong: "253402300800000"}}}]}\
            """);
    items.insertOne(original);
    DocumentStore store = open("w");
    DocumentStore.Writes writes = store.begin(ITEMS);
    Value.Struct read = ((DocumentStore.Document) writes.read(List.of(ONE)).get(ONE)).body();
    writes.put(
        ONE, new Value.Struct(new Row(read.fields()).with("note", new Value.Text("x")).values()));
    commit(writes);
    assertThat(items.find().first()).isEqualTo(original.append("note", new BsonString("x")));
  }

  @Test
  void anUpdateNamesThePathsThatItChanged() {
    items.insertOne(BsonDocument.parse("{_id: 1, note: 'a', lines: [{qty: 1}, {qty: 2}]}"));
    FeedEventCollector collector = listen(open("w"), null, ITEMS);
    items.updateOne(
        new BsonDocument(), BsonDocument.parse("{$set: {'lines.1.qty': 3}, $unset: {note: 1}}"));
    items.replaceOne(new BsonDocument(), BsonDocument.parse("{note: 'b'}"));
    assertThat(collector.catchUp())
        .map(event -> ((FeedEvent.Change) event).columns())
        .containsExactly(List.of("lines.1.qty", "note"), null);
  }

  @Test
  void aScanCrossesIdsOfEveryType() {
    Stream.of("1", "2.5", "'1'", "{a: 1}", "ObjectId('507f1f77bcf86cd799439011')", "true")
        .forEach(id -> items.insertOne(BsonDocument.parse("{_id: " + id + "}")));
    DocumentStore store = open("w");
    KeyScan scan = store.scan(ITEMS, null);
    List<Key> keys = Stream.generate(() -> scan.next(1)).limit(9).flatMap(List::stream).toList();
    assertThat(store.read(ITEMS, keys)).hasSize(6);
  }

  @Test
  void aUniqueIndexBlocksAndAValidatorParks() {
    database.runCommand(BsonDocument.parse("{create: 'items', validator: {note: {$ne: 'bad'}}}"));
    items.createIndex(BsonDocument.parse("{note: 1}"), new IndexOptions().unique(true));
    DocumentStore store = open("w");
    assertThatThrownBy(() -> commit(stage(store, ITEMS, List.of(ONE, Key.of(2)), "same")))
        .isInstanceOfSatisfying(
            StoreRefusedException.class,
            refusal -> assertThat(refusal.kind()).isEqualTo(StoreRefusedException.Kind.BLOCKED));
    assertThatThrownBy(() -> commit(stage(store, ITEMS, List.of(ONE), "bad")))
        .isInstanceOfSatisfying(
            StoreRefusedException.class,
            refusal -> assertThat(refusal.kind()).isEqualTo(StoreRefusedException.Kind.MISFIT));
    assertThat(items.countDocuments()).isZero();
  }

  @Test
  void whatMongoDbCannotHoldIsAMisfit() {
    try (DocumentStore.Writes writes = open("w").begin(ITEMS)) {
      for (Value value :
          List.of(
              new Value.Text("a".repeat(17_000_000)),
              TestValues.decimal("1234567890123456789012345678901234567.891"))) {
        assertThatThrownBy(() -> writes.put(ONE, new Value.Struct(Map.of("v", value))))
            .isInstanceOf(ValueMismatchException.class);
      }
    }
  }

  @Test
  void theFenceEndsATransactionThatWasLeftOpen() {
    DocumentStore killed = open("w");
    commit(stage(killed, ITEMS, List.of(ONE), "a"));
    Transaction abandoned = stage(killed, ITEMS, List.of(ONE), "b");
    assertThat(
            database
                .runCommand(BsonDocument.parse("{serverStatus: 1}"), BsonDocument.class)
                .getDocument("transactions")
                .getNumber("currentOpen")
                .intValue())
        .isEqualTo(1);
    open("w");
    assertThat(
            database
                .runCommand(BsonDocument.parse("{serverStatus: 1}"), BsonDocument.class)
                .getDocument("transactions")
                .getNumber("currentOpen")
                .intValue())
        .isZero();
    assertThatThrownBy(() -> commit(abandoned)).isInstanceOf(Problem.class);
  }

  @Test
  void aDropIsAWipeAndTheStreamGoesOn() {
    items.insertOne(BsonDocument.parse("{_id: 1}"));
    FeedEventCollector collector = listen(open("w"), null, ITEMS);
    database.drop();
    items.insertOne(BsonDocument.parse("{_id: 2}"));
    List<FeedEvent> heard = collector.catchUp();
    assertThat(heard).first().isEqualTo(new FeedEvent.DatasetWiped("items"));
    assertThat(FeedEventCollector.keys(heard)).containsExactly(Key.of(2));
  }

  @Test
  void aUserWhoMayOnlyReadIsToldSo() {
    database.runCommand(
        BsonDocument.parse("{createUser: 'reader', pwd: 'p@ss/w:rd', roles: ['read']}"));
    closeLater(() -> database.runCommand(BsonDocument.parse("{dropUser: 'reader'}")));
    String url = server().url(name).replace("//", "//reader:p@ss/w:rd@");
    DocumentStore store = closeLater(connect(url, "w"));
    assertThat(store.check(new SyncedDatasets(List.of(ITEMS), List.of()))).isEmpty();
    assertThat(store.check(new SyncedDatasets(List.of(), List.of(ITEMS))))
        .singleElement()
        .satisfies(problem -> assertThat(problem.fix()).contains("readWrite"));
    assertThatThrownBy(() -> connect(url.replace("w:rd", "wrong"), "w"))
        .hasMessageContaining("refused the login")
        .hasMessageNotContaining("p@ss");
  }

  @Test
  void aMutedFeedLeavesOutOnlyThisWritersOwnChanges() {
    DocumentStore store = open("w");
    DocumentStore other = open("other");
    store.ignoreOwnWrites();
    FeedEventCollector collector = listen(store, null, ITEMS);
    commit(stage(store, ITEMS, List.of(Key.of(1)), "muted"));
    commit(stage(other, ITEMS, List.of(Key.of(2)), "another's"));
    commit(stage(store, ITEMS, List.of(Key.of(3)), "muted"));
    assertThat(FeedEventCollector.keys(collector.catchUp())).containsExactly(Key.of(2));
    assertThat(collector.feed().sendHeartbeat()).isTrue();
    assertThat(collector.catchUp()).containsExactly(new FeedEvent.Heartbeat());
  }

  @Test
  void aHeartbeatDisturbsNeitherAnOpenTransactionNorAnotherWritersFeed() {
    DocumentStore store = open("w");
    FeedEventCollector collector = listen(store, null, ITEMS);
    FeedEventCollector other = listen(open("other"), null, ITEMS);
    Transaction open = stage(store, ITEMS, List.of(ONE), "a");
    assertThat(collector.feed().sendHeartbeat()).isTrue();
    commit(open);
    assertThat(other.catchUp()).hasExactlyElementsOfTypes(FeedEvent.Change.class);
    assertThat(database.getCollection(MongoBatchCommitSession.COLLECTION).countDocuments())
        .isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          viewOn: 'other', pipeline: []  | is a view                    | true
          timeseries: {timeField: 'at'}  | is a time series collection | true
          capped: true, size: 4096       | is a capped collection       | false
          """)
  void aCollectionThatCannotBeSyncedIsRefusedByName(
      String options, String reason, boolean asSource) {
    database.runCommand(BsonDocument.parse("{create: 'items', " + options + "}"));
    DocumentStore store = closeLater(connect("w"));
    assertThat(store.check(new SyncedDatasets(List.of(), List.of(ITEMS))))
        .singleElement()
        .satisfies(problem -> assertThat(problem.reason()).contains("docs.items " + reason));
    assertThat(store.check(new SyncedDatasets(List.of(ITEMS), List.of())))
        .hasSize(asSource ? 1 : 0);
  }

  @Test
  void anEvictionFromACappedCollectionIsADelete() {
    database.runCommand(BsonDocument.parse("{create: 'items', capped: true, size: 4096, max: 1}"));
    items.insertOne(BsonDocument.parse("{_id: 1}"));
    FeedEventCollector collector = listen(closeLater(connect("w")), null, ITEMS);
    items.insertOne(BsonDocument.parse("{_id: 2}"));
    assertThat(FeedEventCollector.keys(collector.catchUp()))
        .containsExactlyInAnyOrder(ONE, Key.of(2));
  }

  @Test
  void anOldServerAndAnInternalDatabaseAreRefused() {
    StoreSettings settings =
        new StoreSettings(
            "docs", StoreUrl.parse(server().url(name)).orElseThrow(), Path.of(""), "w");
    SyncedDatasets usage = new SyncedDatasets(List.of(ITEMS), List.of());
    BsonDocument hello44 = BsonDocument.parse("{maxWireVersion: 9, setName: 'rs0'}");
    assertThat(
            new MongoPreflightChecker(settings, database, new MongoErrorTranslator(settings))
                .check(usage, hello44)
                .get(0))
        .hasMessageContaining("older than MongoDB 5.0");
    assertThat(closeLater(connect(server().url("admin"), "w")).check(usage).get(0))
        .hasMessageContaining("internal database admin");
  }

  @Test
  void aCollectionsCollationHidesNoDocumentAndNoEdit() {
    database.runCommand(
        BsonDocument.parse("{create: 'items', collation: {locale: 'en', strength: 2}}"));
    Stream.of("a", "B", "c")
        .forEach(
            id -> items.insertOne(BsonDocument.parse("{_id: '" + id + "', note: '" + id + "'}")));
    DocumentStore store = open("w");
    KeyScan scan = store.scan(ITEMS, null);
    List<Key> keys = Stream.generate(() -> scan.next(1)).limit(9).flatMap(List::stream).toList();
    assertThat(store.read(ITEMS, keys)).hasSize(3);
    GatewayCapableDocumentStore queryable = (GatewayCapableDocumentStore) store;
    GatewayDocumentQuery.Condition range =
        new GatewayDocumentQuery.Condition(
            "note", false, GatewayDocumentQuery.Relation.AT_MOST, List.of(new Value.Text("a")));
    try (Stream<Map.Entry<Key, DocumentStore.ReadResult>> found =
        queryable.find(ITEMS, new GatewayDocumentQuery(null, List.of(range), null))) {
      assertThat(found).hasSize(2);
    }
    Key key = keys.get(0);
    Value.Struct stale =
        ((DocumentStore.Document) requireNonNull(store.read(ITEMS, keys).get(key))).body();
    items.replaceOne(BsonDocument.parse("{_id: 'a'}"), BsonDocument.parse("{note: 'A'}"));
    assertThat(
            queryable.swap(List.of(new GatewayCapableDocumentStore.Swap(ITEMS, key, stale, stale))))
        .isEmpty();
    assertThat(
            queryable.swap(List.of(new GatewayCapableDocumentStore.Swap(ITEMS, key, stale, null))))
        .isEmpty();
    Value.Struct current =
        ((DocumentStore.Document) requireNonNull(store.read(ITEMS, keys).get(key))).body();
    assertThat(
            queryable.swap(
                List.of(new GatewayCapableDocumentStore.Swap(ITEMS, key, current, stale))))
        .hasSize(1);
  }

  /** An event has the id three times, once in hexadecimal, and so exceeds the limit of 16 MB. */
  @Test
  void anEventThatTheServerCannotSendIsAGapAndTheStreamGoesOn() {
    DocumentStore store = open("w");
    FeedEventCollector collector = listen(store, null, ITEMS);
    collector.catchUp();
    String before = collector.position();
    items.insertOne(new BsonDocument("_id", new BsonString("a".repeat(6_000_000))));
    assertThat(collector.catchUp()).hasExactlyElementsOfTypes(FeedEvent.HistoryLost.class);
    items.insertOne(BsonDocument.parse("{_id: 2}"));
    assertThat(FeedEventCollector.keys(collector.catchUp())).containsExactly(Key.of(2));
    assertThat(listen(store, before, ITEMS).catchUp())
        .first()
        .isInstanceOf(FeedEvent.HistoryLost.class);
  }

  @Override
  protected void allowImages() {
    assumeTrue(server() != SharedTestServers.OLDEST_MONGODB, "A journal needs MongoDB 6.0");
    database.runCommand(
        BsonDocument.parse("{create: 'items', changeStreamPreAndPostImages: {enabled: true}}"));
  }
}
