package io.twinbase.gtm;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.spi.AfterImageCapableStore;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Json;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.SyncedDatasets;
import io.twinbase.spi.TableStore;
import io.twinbase.testkit.FeedEventCollector;
import io.twinbase.testkit.GtmTestDatabase;
import io.twinbase.testkit.TableStoreContract;
import io.twinbase.testkit.TestValues;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the store contract and GT.M-specific tests on a real GT.M. */
class GtmStoreTest extends TableStoreContract {
  private static final String VIEWS =
      """
      views:
        items: {global: ^I(id), columns: {id: integer, note: text}}
        seats: {global: '^S(hall,"SEAT",seat)', columns: {seat: integer, note: {node: NOTE}}}
      """;
  private static final String BANK =
      """
      views:
        client:
          global: ^C(id)
          delimiter: '|'
          columns:
            id: {type: integer, except: NEXT}
            name: {piece: 1}
            born: {piece: 3, type: date}
            city: {node: ADDR, piece: 2}
            total: {compute: '$$TOTAL^SUMS({id})+{born}', type: integer, reads: ^P(id), history: true}
        phone: {global: '^C(client,"PHONE",seq)', columns: {client: integer, seq: integer, number: text}}
      """;

  private static GtmTestDatabase gtm;

  @TempDir Path folder;
  private final List<GtmTableView> views = new ArrayList<>();

  @BeforeAll
  static void create() {
    gtm = new GtmTestDatabase(false);
    // Like many real routines, this routine uses variables without NEW.
    gtm.routine(
        "SUMS",
        "TOTAL(c) set k=\"\",v=0,^SCRATCH=c write \"noise\" for  set k=$order(^P(c,k)) quit:k=\"\" "
            + " set v=v+(100/^P(c,k))\n"
            + " quit v\n");
  }

  @AfterAll
  static void drop() {
    Optional.ofNullable(gtm).ifPresent(GtmTestDatabase::close);
  }

  @BeforeEach
  void clear() {
    gtm.clear();
    views.addAll(GtmTestSettings.views(folder, VIEWS).all());
  }

  @Override
  protected TableStore connect(String writer) {
    return new GtmStore(
        GtmTestSettings.of(folder, gtm.url(), writer, ""),
        new GtmViewCatalog(views, GtmViewCatalog.NONE.encoding()));
  }

  @Override
  protected void define(String statement, Table table) {
    views.addAll(
        GtmTestSettings.views(
                folder,
                VIEWS
                    + "  parts: {global: ^PART(id), delimiter: '|', columns: {id: integer, item_id:"
                    + " {piece: 1, type: integer, references: items}, code: {piece: 2, unique:"
                    + " true}}}")
            .all()
            .subList(2, 3));
  }

  @Override
  protected boolean generatesKeys() {
    return false;
  }

  @Override
  protected void create(TableStore store, Table table) {
    assertThatThrownBy(() -> super.create(store, table)).hasMessageContaining("has no view");
    Iterator<String> types =
        List.of(
                "integer",
                "'decimal(12,2)'",
                "double",
                "boolean",
                "text",
                "binary",
                "date, format: uuuu-MM-dd",
                "timestamp, format: 'uuuu-MM-dd HH:mm:ss.SSSSSS'",
                "json")
            .iterator();
    String columns =
        table.columnNames().stream()
            .skip(1)
            .map(
                name ->
                    Json.compact(text(name))
                        + ": {node: "
                        + table.columnNames().indexOf(name)
                        + ", type: "
                        + types.next()
                        + "}")
            .collect(joining(", "));
    views.addAll(
        GtmTestSettings.views(
                folder,
                "views: {all types: {global: ^ALL(id), columns: {id: integer, " + columns + "}}}")
            .all());
  }

  private static Value text(String text) {
    return new Value.Text(text);
  }

  private TableStore bank() {
    views.addAll(GtmTestSettings.views(folder, BANK).all());
    gtm.run(
        "set ^C(1)=\"Ada|keep|1|too\",^C(1,\"ADDR\")=\"High"
            + " St|Leeds\",^C(1,\"PHONE\",1)=555,^C(1,\"PHONE\",2)=556,^C(\"NEXT\")=2,^P(1,1)=50");
    return open("w");
  }

  private static Table table(TableStore store, String name) {
    return store.describe(name).orElseThrow();
  }

  private FeedEventCollector follow(TableStore store, @Nullable String position) {
    ((AfterImageCapableStore) store).showImages(Map.of("client", table(store, "client").columns()));
    return listen(
        store, position, table(store, "client").dataset(), table(store, "phone").dataset());
  }

  private static List<String> told(FeedEventCollector collector) {
    return collector.catchUp().stream()
        .flatMap(
            event ->
                event instanceof FeedEvent.Change change
                    ? Stream.of(change.dataset() + " " + change.key() + " " + change.kind())
                        .filter(unused -> change.dataset().equals("phone"))
                    : event instanceof FeedEvent.Image image
                        ? Stream.of(
                            image.after() == null
                                ? "gone " + image.change().key()
                                : (image.isNew() ? "new " : "")
                                    + Json.compact(image.after()).replace("\"", ""))
                        : Stream.of(event.toString()))
        .toList();
  }

  @Test
  void oneGlobalIsSeveralTablesAndAComputationChangesNothing() {
    TableStore store = bank();
    assertThat(store.scan(table(store, "client").dataset(), null).next(9))
        .containsExactly(Key.of(1));
    assertThat(select(store, table(store, "client"), Key.of(1)).orElseThrow())
        .hasToString(
            "{id=%s, name=%s, born=%s, city=%s, total=%s}",
            new Value.Int(1, true),
            text("Ada"),
            new Value.Day(LocalDate.of(1841, 1, 1)),
            text("Leeds"),
            new Value.Int(3, true));
    assertThat(store.referencesTo("client"))
        .singleElement()
        .extracting(ForeignKey::columns)
        .isEqualTo(List.of("client"));
    assertThat(
            store
                .snapshot(List.of())
                .select(table(store, "phone"), List.of("client"), List.of(Key.of(1))))
        .hasSize(2);
    assertThat(gtm.nodes("^SCRATCH")).isEmpty();
  }

  @Test
  void eachUpdateShowsItsRowAsItLeftIt() {
    FeedEventCollector collector = follow(bank(), null);
    gtm.run(
        "set ^P(1,2)=25 kill ^P(1,1) tstart  set ^P(1,3)=1 trollback  kill"
            + " ^C(1,\"ADDR\") set ^C(2,\"ADDR\")=\"|York\",^C(\"NEXT\")=3,^P(9,1)=1 zkill"
            + " ^C(2,\"ADDR\") kill ^C(1)");
    assertThat(told(collector))
        .startsWith(
            "{id:1,name:Ada,born:1841-01-01,city:Leeds,total:7}",
            "{id:1,name:Ada,born:1841-01-01,city:Leeds,total:5}",
            "{id:1,name:Ada,born:1841-01-01,city:null,total:5}",
            "new {id:2,name:null,born:null,city:York,total:0}",
            "gone 2")
        .hasSize(8)
        .contains("gone 1", "phone 1,1 DELETED", "phone 1,2 DELETED");
  }

  @Test
  void aTriggerLeavesTheApplicationAsItWasEvenIfAnExpressionFails() {
    FeedEventCollector collector = follow(bank(), null);
    assertThat(
            gtm.run(
                "set k=1,v=2 if 1 tstart  set ^P(1,2)=0,^(3)=4 write"
                    + " k,v,$test,$tlevel,$ecode,$zstatus,$reference tcommit"))
        .endsWith("1211^P(1,3)");
    assertThat(collector.catchUp())
        .filteredOn(FeedEvent.Image.class::isInstance)
        .hasSize(2)
        .allSatisfy(
            image ->
                assertThat(
                        ((Value.Invalid) ((FeedEvent.Image) image).after().find("total")).reason())
                    .isEqualTo("cannot be computed: %GTM-E-DIVZERO, Attempt to divide by zero"));
    assertThat(gtm.nodes("^SCRATCH", "^twinbaseSync(\"w\",\"trying\")")).isEmpty();
  }

  @Test
  void valuesOfSeveralBlocksAreSetAndKilledLikeAny() {
    FeedEventCollector collector = follow(bank(), null);
    String updates =
        "for n=9000,70000,9 set ^C(1,\"ADDR\")=$justify(\"|\"_n,n),^P(1,1,1)=$justify(n,n)"
            + " kill:n>9000 ^C(1,\"ADDR\"),^P(1,1,1)";
    gtm.run(
        "xecute "
            + GlobalNodePattern.literal(updates)
            + " tstart ():serial xecute "
            + GlobalNodePattern.literal(updates)
            + " tcommit");
    assertThat(
            collector.catchUp().stream()
                .filter(FeedEvent.Image.class::isInstance)
                .map(image -> Values.text(((FeedEvent.Image) image).after().find("city")))
                .collect(joining(" ")))
        .isEqualTo("9000 9000 70000 70000 null null 9 9 ".repeat(2).strip());
  }

  @Test
  void aKillOfManyRowsIsADoubtAndOfAllAWipe() {
    FeedEventCollector collector = follow(bank(), null);
    gtm.run("for i=1:1:1500 set ^C(1,\"PHONE\",i)=i");
    collector.catchUp();
    gtm.run("kill ^C(1,\"PHONE\")");
    assertThat(collector.catchUp())
        .hasSize(1001)
        .endsWith(new FeedEvent.DatasetInvalidated("phone"));
    gtm.run("kill ^P,^C");
    assertThat(collector.catchUp())
        .containsExactlyInAnyOrder(
            new FeedEvent.Recomputed("client"),
            new FeedEvent.ImageLost(
                "client", "one update has changed a computed column of many rows"),
            new FeedEvent.DatasetWiped("client"),
            new FeedEvent.DatasetWiped("phone"));
  }

  @Test
  void theLogIsPrunedAndItsLossOrThatOfATriggerShows() {
    TableStore store = bank();
    FeedEventCollector first = follow(store, null);
    gtm.run("for i=1:1:9 set ^C(1,\"PHONE\",1)=i");
    first.catchUp();
    first.feed().acknowledge(first.position());
    first.close();
    assertThat(gtm.nodes("^twinbaseLog").split("\\^")).hasSize(3);
    gtm.run("if $ztrigger(\"item\",\"-*\")");
    FeedEventCollector second = follow(store, first.position());
    assertThat(second.catchUp())
        .containsExactly(
            new FeedEvent.DatasetInvalidated("client"), new FeedEvent.DatasetInvalidated("phone"));
    gtm.run("tstart  kill ^twinbaseLog for i=1:1:30 set ^C(1,\"PHONE\",1)=i tcommit:i=30");
    assertThat(second.catchUp()).singleElement().isInstanceOf(FeedEvent.HistoryLost.class);
  }

  @Test
  void aWriteLeavesOtherPiecesAndNodesAlone() {
    TableStore store = bank();
    Table client = table(store, "client");
    write(
        store,
        writes -> {
          writes.update(
              client, List.of(TestValues.row("{'id': 1, 'born': '1970-01-01', 'city': null}")));
          writes.insert(
              client,
              List.of(TestValues.row("{'id': 2, 'name': '\\\") kill ^C ;', 'city': null}")));
          assertThat(writes.select(client, client.key(), List.of(Key.of(1))).get(0).get("total"))
              .isEqualTo(new Value.Int(47_119));
        });
    String after =
        "^C(1)=\"Ada|keep|47117|too\" ^C(1,\"ADDR\")=\"High St|\" ^C(1,\"PHONE\",1)=555"
            + " ^C(1,\"PHONE\",2)=556 ^C(2)=\"\"\") kill ^C ;\" ^C(\"NEXT\")=2";
    assertThatThrownBy(
            () ->
                write(
                    store,
                    writes ->
                        writes.update(client, List.of(TestValues.row("{'id': 1, 'name': 'a|b'}")))))
        .hasMessageContaining("contains the delimiter");
    assertThatThrownBy(() -> write(store, writes -> writes.delete(client, List.of(Key.of(1)))))
        .hasMessage("it cannot be deleted while ^C(1,\"PHONE\",1) lies under it");
    assertThatThrownBy(
            () ->
                write(
                    store,
                    writes ->
                        writes.insert(
                            table(store, "phone"),
                            List.of(TestValues.row("{'client': 3, 'seq': 1}")))))
        .hasMessage("there is no row at ^C(3)");
    assertThat(gtm.nodes("^C")).isEqualTo(after);
  }

  @Test
  void aWriteGivesWayToAnEditALockAndATrigger() throws IOException {
    TableStore store = bank();
    Table client = table(store, "client");
    Consumer<Runnable> rename =
        meanwhile ->
            write(
                store,
                writes -> {
                  writes.lock(client, client.key(), List.of(Key.of(1)));
                  meanwhile.run();
                  writes.update(client, List.of(TestValues.row("{'id': 1, 'name': 'Eve'}")));
                });
    assertRefused(
        StoreRefusedException.Kind.BUSY,
        () -> rename.accept(() -> gtm.run("set $piece(^C(1),\"|\")=\"Bea\"")));
    Process holder = gtm.start("lock ^C(1) write 1,! read x");
    assertThat(holder.getInputStream().read()).isEqualTo('1');
    assertRefused(StoreRefusedException.Kind.BUSY, () -> rename.accept(() -> {}));
    GtmTestDatabase.finish(holder);
    gtm.run(
        "if $ztrigger(\"item\",\"+^C(*) -commands=SET -xecute=\"\"set"
            + " $ecode=\"\"\"\",Ufrozen,\"\"\"\"\"\"\")");
    assertRefused(StoreRefusedException.Kind.BLOCKED, () -> rename.accept(() -> {}));
    assertThatThrownBy(() -> rename.accept(() -> {}))
        .hasMessageContainingAll("in C#1: %GTM-E-SETECODE", "Ufrozen");
    assertRefused(
        StoreRefusedException.Kind.MISFIT,
        () ->
            commit(
                stage(
                    store, SEATS, List.of(Key.of(text("x".repeat(2000)), new Value.Int(1))), "a")));
    assertThat(select(store, client, Key.of(1)).orElseThrow().get("name")).isEqualTo(text("Bea"));
  }

  private static void assertRefused(StoreRefusedException.Kind kind, Runnable write) {
    assertThatThrownBy(write::run)
        .isInstanceOfSatisfying(
            StoreRefusedException.class, refusal -> assertThat(refusal.kind()).isEqualTo(kind));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anyBytesCrossInEitherMode(boolean utf8) {
    GtmTestDatabase own = closeLater(new GtmTestDatabase(utf8));
    own.mupip("set", "-null_subscripts=never", "-region", "DEFAULT");
    TableStore store =
        (TableStore)
            closeLater(
                new GtmConnector()
                    .open(
                        GtmTestSettings.of(
                            folder,
                            own.url(),
                            "w",
                            "views: {b: {global: '^B(\"é\",id)', columns: {data: binary, size:"
                                + " {compute: '$zlength(^B(\"é\",{id}))', type: integer, reads:"
                                + " '^B(\"é\",id)', history: true}}}}")));
    store.fence();
    Table table = table(store, "b");
    ((AfterImageCapableStore) store).showImages(Map.of("b", table.columns()));
    FeedEventCollector collector = listen(store, null, table.dataset());
    byte[] bytes = new byte[70_000];
    new Random(1).nextBytes(bytes);
    Row row =
        Row.EMPTY
            .with("id", text("🍵\n\""))
            .with("data", new Value.Bytes(bytes))
            .with("size", new Value.Int(bytes.length));
    write(store, writes -> writes.insert(table, List.of(row)));
    assertThat(select(store, table, store.scan(table.dataset(), null).next(9).get(0)))
        .contains(row);
    Row image = new Row(((FeedEvent.Image) collector.catchUp().get(1)).after().fields());
    assertThat(image.differences(row)).containsExactly("size");
    assertThat(image.get("size")).isInstanceOf(Value.Invalid.class);
    assertThat(
            own.run(
                "set e=$order(^twinbaseLog(\"w\",\"\"),-1) write"
                    + " $zlength(^(e))'>200,$zlength(^(e,1))"))
        .isEqualTo("1200");
  }

  @Test
  void aCommandThatFailsIsQuotedByItsLastWordsAlone() {
    assertThatThrownBy(
            () ->
                new GtmConnector()
                    .open(GtmTestSettings.of(folder, "gtm:PASSWORD=secret ./absent", "w", "")))
        .hasMessageContaining("absent: not found")
        .hasMessageNotContaining("secret");
  }

  @Test
  void aSlipInAnExpressionFailsTheCheck() {
    TableStore store = bank();
    views.addAll(
        GtmTestSettings.views(
                folder,
                "views: {slip: {global: ^C(id), columns: {c: {compute: '$$NOPE^SUMS', reads:"
                    + " []}}}}")
            .all());
    assertThat(
            store.check(
                new SyncedDatasets(
                    List.of(table(store, "client").dataset(), table(store, "slip").dataset()),
                    List.of())))
        .singleElement()
        .asString()
        .contains("Column c of bank.slip", "LABELMISSING");
  }

  @Test
  void whatATriggerCannotComputeIsAGap() {
    FeedEventCollector collector = follow(bank(), null);
    gtm.run("set $etrap=\"set ^P(1,2)=25,$ecode=\"\"\"\" quit\" write undefined");
    assertThat(collector.catchUp())
        .hasSize(3)
        .endsWith(
            new FeedEvent.ImageLost(
                "client",
                "computed columns could not be evaluated while the application was handling an"
                    + " error"));
  }

  @Test
  void historyIsRefusedWhereItWouldRunTheApplicationsTriggerTwice() {
    TableStore store = bank();
    follow(store, null).close();
    List<Column> columns = table(store, "client").columns();
    gtm.run("if $ztrigger(\"item\",\"+^P(*,*) -commands=SET -xecute=\"\"set x=1\"\"\")");
    assertThat(((AfterImageCapableStore) store).whyNoImages("client", columns)).isEmpty();
    gtm.run("if $ztrigger(\"item\",\"+^P(*) -commands=SET,KILL -xecute=\"\"set x=2\"\"\")");
    assertThat(((AfterImageCapableStore) store).whyNoImages("client", columns))
        .get()
        .asString()
        .contains("a KILL of ^P");
  }

  @Test
  void aSetToThePresentValueIsAnnouncedAsAnotherTriggerMayAlterIt() {
    FeedEventCollector collector = follow(bank(), null);
    gtm.run("set ^C(1,\"PHONE\",1)=555");
    assertThat(told(collector)).containsExactly("phone 1,1 TOUCHED");
  }
}
