package io.twinbase.hbase;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Expiry;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Json;
import io.twinbase.spi.Query;
import io.twinbase.spi.Queryable;
import io.twinbase.spi.Receipt;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import io.twinbase.spi.Transaction;
import io.twinbase.testkit.DocumentStoreContract;
import io.twinbase.testkit.Listener;
import io.twinbase.testkit.Samples;
import io.twinbase.testkit.Servers;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The contract and more, on real HBase. Making a table takes a second, so the tests share a
 * namespace and empty it.
 */
class HbaseStoreTest extends DocumentStoreContract {
  private static final String NAMESPACE = Servers.newDatabase();
  private static final byte[] D = Bytes.toBytes("d");
  private static final Key ONE = Key.of(1);
  private static Cluster application;

  private static StoreSettings settings(String writer) {
    return new StoreSettings(
        "hb", StoreUrl.parse(Servers.HBASE.url(NAMESPACE)).orElseThrow(), Path.of(""), writer);
  }

  @BeforeAll
  static void connectAsApplication() {
    application = new Cluster(settings("application"));
  }

  @AfterAll
  static void removePeer() {
    if (application != null) {
      try (Store store = new HbaseConnector().open(settings("w"))) {
        store.unwatch();
      }
      application.close();
    }
  }

  @BeforeEach
  void empty() {
    for (String table : List.of("items", "seats", Tables.OWN)) {
      try (Stream<Result> rows = application.scan(table, new Scan())) {
        rows.filter(row -> !Bytes.toString(row.getRow()).startsWith("log "))
            .forEach(
                row -> application.write(table, open -> open.delete(new Delete(row.getRow()))));
      }
    }
  }

  @Override
  protected DocumentStore connect(String writer) {
    return (DocumentStore) new HbaseConnector().open(settings(writer));
  }

  @Override
  protected boolean logsRecords() {
    return false;
  }

  private static void put(String row, String qualifier, String value) {
    application.write(
        "items",
        table ->
            table.put(
                new Put(Bytes.toBytes(row))
                    .addColumn(D, Bytes.toBytes(qualifier), Bytes.toBytes(value))));
  }

  private static String cells(String row) {
    Result found = application.call("items", table -> table.get(new Get(Bytes.toBytes(row))));
    return found.isEmpty()
        ? "none"
        : found.getFamilyMap(D).entrySet().stream()
            .map(cell -> Bytes.toString(cell.getKey()) + "=" + Bytes.toString(cell.getValue()))
            .collect(joining(" "));
  }

  private DocumentStore withItems() {
    DocumentStore store = open("w");
    store.create(ITEMS, List.of(), List.of());
    store.expect(
        ITEMS,
        List.of(
            new Column("note", new ColumnType.Characters(9)),
            new Column("qty", ColumnType.Whole.signed(32))));
    return store;
  }

  @Test
  void cellsAreTextAndThoseThatStayAreLeftAlone() {
    DocumentStore store = withItems();
    put("1", "note", "007");
    put("1", "qty", "07");
    put("1", "mine", "{ \"a\": 1}");
    DocumentStore.Writes writes = store.begin(ITEMS);
    Value.Struct read = ((DocumentStore.Document) writes.read(List.of(ONE)).get(ONE)).body();
    assertThat(Json.compact(read)).startsWith("{\"_id\":1,\"note\":\"007\",\"qty\":7,");
    writes.put(
        ONE, new Value.Struct(new Row(read.fields()).with("note", Value.Null.NULL).values()));
    commit(writes);
    assertThat(cells("1")).isEqualTo("mine={ \"a\": 1} qty=07");
    commit(stage(store, ITEMS, List.of(ONE), null));
    assertThat(cells("1")).as("no cell of Twinbase's outlives the row").isEqualTo("none");
  }

  @Test
  void aFamilyWithATimeToLiveExpiresItsCellsWithNoEvent() {
    DocumentStore store = withItems();
    put("1", "note", "a");
    assertThat(store.expiries(ITEMS)).isEmpty();
    application.administer(
        admin ->
            admin.modifyColumnFamily(
                application.name("items"),
                ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes("d"))
                    .setTimeToLive(3600)
                    .build()));
    assertThat(store.expiries(ITEMS))
        .containsExactly(Expiry.of("the TTL of column family d", Expiry.Evidence.NO_EVENT));
  }

  @Test
  void aRowKeyThatSpellsNoKeyIsAStray() {
    DocumentStore store = withItems();
    Stream.of("7", "007", "x").forEach(row -> put(row, "note", row));
    List<Key> keys = store.scan(ITEMS, null).next(9);
    assertThat(keys)
        .containsExactly(Key.of(Samples.text("007")), Key.of(7), Key.of(Samples.text("x")));
    assertThat(store.read(ITEMS, keys)).hasSize(3);
  }

  @Test
  void aWriteMissesARowThatHasGainedACell() {
    DocumentStore store = withItems();
    put("1", "note", "a");
    try (Transaction deleting = stage(store, ITEMS, List.of(ONE), null);
        Transaction inserting = stage(store, ITEMS, List.of(Key.of(2), Key.of(3)), "ours")) {
      put("1", "late", "b");
      put("2", "late", "c");
      assertThat(deleting.commit(1, BODY).missed()).containsExactly(0);
      assertThat(inserting.commit(2, BODY).missed()).containsExactly(0);
    }
    assertThat(Stream.of("1", "2", "3").map(HbaseStoreTest::cells))
        .containsExactly("late=b note=a", "late=c", "note=ours");
  }

  @Test
  void theFenceSaysWhichRowsOfABrokenBatchLandedAndStopsTheRest() {
    withItems();
    ReceiptRow receipt = new ReceiptRow(settings("w"), application);
    receipt.fence();
    Draft draft = new Draft(application, new RowForm(ITEMS, List.of(), new TextLayout(), "d"));
    LongStream.of(1, 2, 3).forEach(id -> draft.put(Key.of(id), Samples.json("{'note': 'ours'}")));
    List<RowChange> changes = draft.ripeChanges();
    Batch batch = new Batch(application, "items", "w");
    batch.claim(changes);
    receipt.open(5, BODY, batch, changes);
    assertThat(batch.land(changes.subList(0, 2), change -> true)).isEmpty();
    assertThat(batch.land(changes.subList(0, 1), change -> true))
        .as("a write that is sent again has landed")
        .isEmpty();
    application.write("items", table -> table.delete(new Delete(Bytes.toBytes("2"))));
    application.administer(admin -> admin.flush(application.name("items")));

    assertThat(closeLater(connect("w")).fence())
        .isEqualTo(new Receipt(5, new Value.Bytes(BODY), Set.of(2)));
    assertThat(batch.land(changes.subList(2, 3), change -> true)).containsExactly(0);
    assertThat(Stream.of("1", "2", "3").map(HbaseStoreTest::cells))
        .containsExactly("note=ours", "none", "none");
  }

  @Test
  void aRowThatIsDeletedAndMadeAgainAtOnceIsThere() {
    DocumentStore store = withItems();
    Value.Struct body = Samples.json("{'_id': 1, 'note': 'a', 'qty': null}");
    for (int i = 0; i < 100; i++) {
      assertThat(((Queryable) store).swap(List.of(new Queryable.Swap(ITEMS, ONE, null, body))))
          .containsExactly(0);
      assertThat(((Queryable) store).swap(List.of(new Queryable.Swap(ITEMS, ONE, body, null))))
          .containsExactly(0);
    }
  }

  @Test
  void aSplitIsNoNewsAndATruncateIsAWipe() {
    DocumentStore store = withItems();
    Stream.of("1", "7").forEach(row -> put(row, "note", "a"));
    Listener listener = listen(store, null, ITEMS);
    application.administer(admin -> admin.split(application.name("items"), Bytes.toBytes("5")));
    await()
        .until(
            () ->
                application.ask(admin -> admin.getRegions(application.name("items"))).size() == 2);
    Stream.of("2", "8").forEach(row -> put(row, "note", "a"));
    List<FeedEvent> heard = listener.catchUp();
    assertThat(heard).allMatch(FeedEvent.Change.class::isInstance);
    assertThat(Listener.keys(heard)).containsExactlyInAnyOrder(Key.of(2), Key.of(8));
    listener.close();
    application.administer(
        admin -> {
          admin.disableTable(application.name("items"));
          admin.truncateTable(application.name("items"), false);
        });
    assertThat(listen(store, listener.position(), ITEMS).catchUp())
        .containsExactly(new FeedEvent.Wipe("items"));
  }

  @Test
  void aPeerThatWasRemovedIsAGap() {
    DocumentStore store = withItems();
    Listener listener = listen(store, null, ITEMS);
    listener.catchUp();
    listener.close();
    application.administer(admin -> admin.removeReplicationPeer("twinbase_" + NAMESPACE + "_w"));
    assertThat(listen(store, listener.position(), ITEMS).catchUp())
        .singleElement()
        .isInstanceOf(FeedEvent.Gap.class);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theServersFilterAndProject(boolean phoenix) {
    DocumentStore store =
        closeLater(
            new HbaseStore(
                settings("w"),
                new Cluster(settings("w")),
                phoenix ? new PhoenixLayout() : new TextLayout(),
                "d",
                null));
    store.expect(
        SEATS,
        List.of(
            new Column("note", new ColumnType.Characters(9)),
            new Column("qty", ColumnType.Whole.signed(32)),
            new Column("zone", new ColumnType.Characters(9))));
    Queryable queries = (Queryable) store;
    queries.swap(
        Stream.of("a", "ab", "b")
            .flatMap(
                hall ->
                    IntStream.of(-1, 9, 10)
                        .mapToObj(
                            seat ->
                                new Queryable.Swap(
                                    SEATS,
                                    Key.of(Samples.text(hall), new Value.Int(seat)),
                                    null,
                                    Samples.json(
                                        "{'note': '"
                                            + hall
                                            + seat
                                            + "', 'qty': "
                                            + (seat == 9 ? null : seat)
                                            + ", 'zone': 'z'}"))))
            .toList());
    Function<Query.Condition[], String> found =
        conditions -> {
          try (Stream<Map.Entry<Key, DocumentStore.Found>> rows =
              queries.find(SEATS, new Query(null, List.of(conditions), List.of("qty")))) {
            return rows.map(
                    row -> {
                      assertThat(((DocumentStore.Document) row.getValue()).body().find("zone"))
                          .isEqualTo(Value.Null.NULL);
                      return row.getKey().toString();
                    })
                .sorted()
                .collect(joining(" "));
          }
        };
    Query.Condition inA =
        new Query.Condition("hall", true, Query.Relation.AMONG, List.of(Samples.text("a")));
    assertThat(found.apply(new Query.Condition[] {inA})).isEqualTo("a,-1 a,10 a,9");
    assertThat(
            found.apply(
                new Query.Condition[] {
                  inA,
                  new Query.Condition(
                      "seat", true, Query.Relation.AT_MOST, List.of(new Value.Int(9)))
                }))
        .isEqualTo(phoenix ? "a,-1 a,9" : "a,-1 a,10 a,9");
    assertThat(
            found.apply(
                new Query.Condition[] {
                  new Query.Condition(
                      "qty", false, Query.Relation.AMONG, List.of(new Value.Int(10)))
                }))
        .isEqualTo("a,10 ab,10 b,10");
    assertThat(
            found.apply(
                new Query.Condition[] {
                  new Query.Condition(
                      "note", false, Query.Relation.MATCHES, List.of(Samples.text("(?i)^B9$")))
                }))
        .isEqualTo("b,9");
  }
}
