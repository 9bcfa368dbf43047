package io.twinbase.testkit;

import static io.twinbase.core.value.Value.Null.NULL;
import static io.twinbase.testkit.TestValues.decimal;
import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.row;
import static io.twinbase.testkit.TestValues.text;
import static io.twinbase.testkit.TestValues.varchar;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableBlueprint;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import io.twinbase.spi.Transaction;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Tests the behavior that the engine relies on in every table store. */
public abstract class TableStoreContract extends StoreContract<TableStore> {
  private static final Table PARTS =
      new Table(
          "parts",
          List.of(integer("id"), integer("item_id"), varchar("code")),
          List.of("id"),
          List.of(List.of("code")),
          List.of(TestValues.foreignKey("parts", "item_id", "items")));

  protected TableStoreContract() {}

  /** Creates a table with constraints, from either the SQL statement or the description. */
  protected abstract void define(String statement, Table table);

  /** Returns a column name that contains every kind of quote that the store allows in a name. */
  protected String oddName() {
    return "c`\"' ?]";
  }

  /** Returns false for a store that cannot declare a column as JSON. */
  protected boolean holdsJson() {
    return true;
  }

  /** Returns false for a store that cannot create a table which generates its keys. */
  protected boolean generatesKeys() {
    return true;
  }

  /**
   * Creates a table. A store that cannot create tables overrides this to declare the table in its
   * own way.
   */
  protected void create(TableStore store, Table table) {
    store.create(new TableBlueprint(table));
  }

  @Override
  protected final void provide(TableStore store, Dataset dataset) {
    if (store.describe(dataset.name()).isEmpty()) {
      List<Column> columns =
          Stream.concat(dataset.key().stream(), Stream.of(varchar("note"))).toList();
      store.create(
          new TableBlueprint(
              new Table(dataset.name(), columns, dataset.keyNames(), List.of(), List.of())));
    }
  }

  /** A feed needs the columns as the store describes them. */
  @Override
  protected final Dataset described(TableStore store, Dataset dataset) {
    return store.describe(dataset.name()).orElseThrow().dataset();
  }

  @Override
  protected final List<Column> imaged(TableStore store, Dataset dataset) {
    return store.describe(dataset.name()).orElseThrow().columns();
  }

  @Override
  protected final Transaction stage(
      TableStore store, Dataset dataset, List<Key> keys, @Nullable String note) {
    Table table = store.describe(dataset.name()).orElseThrow();
    TableStore.Writes writes = store.begin();
    boolean exist = !writes.lock(table, table.key(), keys).isEmpty();
    List<Row> rows =
        keys.stream()
            .map(key -> Row.of(table.key(), key).with("note", note == null ? NULL : text(note)))
            .toList();
    if (note == null) {
      writes.delete(table, keys);
    } else if (exist) {
      writes.update(table, rows);
    } else {
      writes.insert(table, rows);
    }
    return writes;
  }

  @Override
  protected final Optional<Value> noteOf(TableStore store, Dataset dataset, Key key) {
    return select(store, store.describe(dataset.name()).orElseThrow(), key)
        .map(row -> row.get("note"));
  }

  protected static Optional<Row> select(TableStore store, Table table, Key key) {
    try (TableStore.Snapshot snapshot = store.snapshot(List.of(table.name()))) {
      return snapshot.select(table, table.key(), List.of(key)).stream().findFirst();
    }
  }

  protected final void write(TableStore store, Consumer<TableStore.Writes> work) {
    try (TableStore.Writes writes = store.begin()) {
      work.accept(writes);
      writes.commit(1, BODY);
    }
  }

  private Table parts(TableStore store) {
    define(
        "CREATE TABLE parts (id INT PRIMARY KEY, item_id INT, code VARCHAR(40) UNIQUE, FOREIGN KEY"
            + " (item_id) REFERENCES items (id))",
        PARTS);
    return store.describe("parts").orElseThrow();
  }

  @Test
  final void describesKeysAndConstraints() {
    TableStore store = open("w");
    Table parts = parts(store);
    assertThat(parts.columnNames()).containsExactly("id", "item_id", "code");
    assertThat(parts.unique()).isEqualTo(PARTS.unique());
    assertThat(parts.foreignKeys())
        .isEqualTo(PARTS.foreignKeys())
        .isEqualTo(store.referencesTo("items"));
    assertThat(store.describe("seats").orElseThrow().key()).containsExactly("hall", "seat");
    assertThat(store.describe("absent")).isEmpty();
  }

  @Test
  final void eachInsertOfABatchGetsItsOwnGeneratedKey() {
    assumeTrue(generatesKeys());
    TableStore store = open("w");
    Column id = new Column("id", ColumnType.Whole.signed(64), "", false, false, true);
    create(store, TestValues.table("tickets", List.of(), id, varchar("seat"), integer("price")));
    Table tickets = store.describe("tickets").orElseThrow();

    List<Row> rows =
        IntStream.range(0, 50)
            .mapToObj(
                i ->
                    row(
                        (i % 7 == 0 ? "{'seat': 's%d'}" : "{'seat': 's%d', 'price': 1}")
                            .formatted(i)))
            .toList();
    List<Row> keys = new ArrayList<>();

    write(store, writes -> keys.addAll(writes.insertAllReturning(tickets, rows, tickets.key())));

    assertThat(keys)
        .map(key -> select(store, tickets, key.key(tickets.key())).orElseThrow().get("seat"))
        .isEqualTo(rows.stream().map(row -> row.get("seat")).toList());
  }

  @Test
  final void aConstraintBlocksAndLeavesNothing() {
    TableStore store = open("w");
    Table parts = parts(store);
    commit(stage(store, ITEMS, List.of(Key.of(1)), "a"));
    write(
        store,
        writes -> writes.insert(parts, List.of(row("{'id': 1, 'item_id': 1, 'code': 'a'}"))));
    for (String blocked :
        List.of("{'id': 1}", "{'id': 3, 'item_id': 9}", "{'id': 3, 'code': 'a'}")) {
      assertThatThrownBy(
              () ->
                  write(
                      store,
                      writes ->
                          writes.insert(
                              parts,
                              List.of(row("{'id': 2, 'item_id': 1, 'code': 'b'}"), row(blocked)))))
          .isInstanceOfSatisfying(
              StoreRefusedException.class,
              refusal -> assertThat(refusal.kind()).isEqualTo(StoreRefusedException.Kind.BLOCKED));
      assertThat(store.scan(parts.dataset(), null).next(9)).containsExactly(Key.of(1));
    }
  }

  @Test
  final void aRefusedAttemptUndoesOnlyItsOwnWritesOrFailsTheTransaction() {
    TableStore store = open("w");
    Table parts = parts(store);
    commit(stage(store, ITEMS, List.of(Key.of(1)), "a"));
    List<Boolean> refused = new ArrayList<>();
    Consumer<TableStore.Writes> work =
        writes -> {
          // Parts with the same code collide.
          for (List<Integer> ids : List.of(List.of(1), List.of(2, 11), List.of(21), List.of(12))) {
            Runnable inserts =
                () ->
                    ids.forEach(
                        id ->
                            writes.insert(
                                parts,
                                List.of(
                                    row(
                                        "{'id': %d, 'item_id': 1, 'code': 'c%d'}"
                                            .formatted(id, id % 10)))));
            refused.add(writes.attempt(inserts).isPresent());
          }
        };
    if (store.hasSavepoints()) {
      write(store, work);
      assertThat(refused).containsExactly(false, true, true, false);
      assertThat(store.scan(parts.dataset(), null).next(9)).containsExactly(Key.of(1), Key.of(12));
    } else {
      assertThatThrownBy(() -> write(store, work)).isInstanceOf(StoreRefusedException.class);
      assertThat(store.scan(parts.dataset(), null).next(9)).isEmpty();
    }
  }

  @Test
  final void anUpdateTouchesOnlyItsColumnsAndShowsInItsTransaction() {
    TableStore store = open("w");
    Table parts = parts(store);
    commit(stage(store, ITEMS, List.of(Key.of(1)), "a"));
    write(
        store,
        writes ->
            writes.insert(
                parts, List.of(row("{'id': 1, 'item_id': 1, 'code': 'a'}"), row("{'id': 2}"))));
    write(
        store,
        writes -> {
          writes.update(parts, List.of(row("{'id': 1, 'code': null}")));
          assertThat(writes.select(parts, List.of("item_id"), List.of(Key.of(1))))
              .containsExactly(row("{'id': 1, 'item_id': 1, 'code': null}"));
        });
    assertThat(select(store, parts, Key.of(2)))
        .contains(row("{'id': 2, 'item_id': null, 'code': null}"));
  }

  @Test
  final void aCreatedTableGivesBackEveryTypeUnchanged() {
    Map<ColumnType, Value> samples = new LinkedHashMap<>();
    samples.put(ColumnType.Whole.signed(64), new Value.Int(Long.MIN_VALUE));
    samples.put(new ColumnType.Exact(12, 2), decimal("-1234567890.10"));
    samples.put(new ColumnType.Floating(false), new Value.Real(0.30000000000000004));
    samples.put(new ColumnType.Truth(), new Value.Bool(true));
    samples.put(new ColumnType.Characters(ColumnType.UNLIMITED), text("0171 \\ ' \" é 🍵"));
    samples.put(
        new ColumnType.Binary(ColumnType.UNLIMITED), new Value.Bytes(new byte[] {0, -128, 39, 92}));
    samples.put(new ColumnType.Date(), new Value.Day(LocalDate.of(1500, 2, 28)));
    samples.put(
        new ColumnType.Timestamp(6), new Value.Time(Instant.parse("2025-03-09T02:30:00.678901Z")));
    if (holdsJson()) {
      samples.put(
          new ColumnType.JsonTree(),
          new ColumnType.JsonTree().fit(TestValues.json("{'a.b': [1, 2.5, null], '$date': 'x'}")));
    }
    List<Column> columns = new ArrayList<>(List.of(integer("id")));
    Map<String, Value> values = new LinkedHashMap<>(Map.of("id", new Value.Int(1)));
    samples.forEach(
        (type, value) -> {
          // The column names test quoting too.
          String name = oddName() + columns.size();
          columns.add(new Column(name, type));
          values.put(name, value);
        });
    TableStore store = open("w");
    create(store, new Table("all types", columns, List.of("id"), List.of(), List.of()));
    Table table = store.describe("all types").orElseThrow();

    write(store, writes -> writes.insert(table, List.of(new Row(values))));

    Row held = select(store, table, Key.of(1)).orElseThrow();
    columns.forEach(
        column ->
            assertThat(column.fit(held.get(column.name())))
                .as(column.toString())
                .isEqualTo(values.get(column.name())));
  }

  /** Returns true for a store that can end an earlier leader's connection. */
  protected boolean endsPreviousLeaderSessions() {
    return false;
  }

  @Test
  final void aLeaderEndsTheOpenTransactionOfTheOneBefore() {
    assumeTrue(endsPreviousLeaderSessions(), "The store cannot end a connection");
    TableStore sleeper = open("w");
    sleeper.endPreviousLeaderSessions();
    Transaction open = stage(sleeper, ITEMS, List.of(Key.of(1)), "asleep");
    TableStore successor = closeLater(connect("w"));
    successor.endPreviousLeaderSessions();
    assertThatThrownBy(() -> commit(open)).isInstanceOf(Problem.class);
    assertThat(noteOf(successor, ITEMS, Key.of(1))).isEmpty();
  }

  @Test
  final void neighbouringKeysGiveJustTheirOwnRows() {
    TableStore store = open("w");
    commit(
        stage(
            store,
            ITEMS,
            LongStream.range(-20, 60).filter(id -> id % 7 != 0).mapToObj(Key::of).toList(),
            "a"));
    Table items = store.describe(ITEMS.name()).orElseThrow();
    List<Key> asked =
        LongStream.range(-10, 40).filter(id -> id % 3 != 0).mapToObj(Key::of).toList();
    List<Key> present =
        asked.stream().filter(key -> ((Value.Int) key.parts().get(0)).value() % 7 != 0).toList();
    write(
        store,
        writes -> {
          assertThat(
                  writes.select(items, items.key(), asked).stream()
                      .map(row -> row.key(items.key())))
              .containsExactlyInAnyOrderElementsOf(present);
          assertThat(
                  writes.lock(items, items.key(), asked).stream().map(row -> row.key(items.key())))
              .containsExactlyInAnyOrderElementsOf(present);
        });
  }

  @Test
  final void ofTwoUpdatesToOneRowTheLaterWins() {
    TableStore store = open("w");
    commit(stage(store, ITEMS, List.of(Key.of(1), Key.of(2)), "a"));
    Table items = store.describe(ITEMS.name()).orElseThrow();
    write(
        store,
        writes ->
            writes.update(
                items,
                List.of(
                    row("{'id': 1, 'note': 'b'}"),
                    row("{'id': 2, 'note': 'b'}"),
                    row("{'id': 1, 'note': 'c'}"))));
    assertThat(noteOf(store, ITEMS, Key.of(1))).contains(new Value.Text("c"));
  }

  @Test
  final void deletingManyRowsLeavesJustTheOthers() {
    TableStore store = open("w");
    List<Key> keys = LongStream.range(0, 1200).mapToObj(Key::of).toList();
    commit(stage(store, ITEMS, keys, "a"));
    Table items = store.describe(ITEMS.name()).orElseThrow();
    write(store, writes -> writes.delete(items, keys.subList(1, 1199)));
    assertThat(store.scan(items.dataset(), null).next(9)).containsExactly(Key.of(0), Key.of(1199));
  }

  /** Asserts that the last event is a row image that equals the row as read from the store. */
  protected static void assertLastImageIsAsRead(
      TableStore store, Table table, List<FeedEvent> events) {
    assertThat(events)
        .last()
        .isInstanceOfSatisfying(
            FeedEvent.Image.class,
            image ->
                assertThat(requireNonNull(image.after()).fields())
                    .isEqualTo(select(store, table, image.change().key()).orElseThrow().values()));
  }
}
