package io.twinbase.engine.simulation;

import static io.twinbase.core.mapping.Side.FIRST;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.TableStore;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * An oracle that cannot fail checks nothing, so each case here shows one a fault and its harmless
 * twin.
 */
final class OracleTest {
  private static final Key ORDER = Key.of(1);
  private static final FieldPath TEXT = new FieldPath(RowPath.ROOT, "text");

  private final SimulatedEnvironment environment = new SimulatedEnvironment(1);
  private final MemoryServer sql = environment.servers.first();
  private final MemoryServer docs = environment.servers.second();

  @BeforeEach
  void copyTheOrders() {
    SimulatedShopSchema.create(sql);
    docs.change(
        documents ->
            sql.contents()
                .of("orders")
                .forEach(
                    (key, row) -> documents.of("orders").put(key, row.with("_id", row.get("id")))));
  }

  private FalseConflictOracle watch() {
    return new FalseConflictOracle(
        environment, environment.servers, SimulatedShopSchema.WRITER, List.of("orders"));
  }

  private void edit(MemoryServer server, String field, String text) {
    server.change(
        contents ->
            contents
                .of("orders")
                .compute(ORDER, (key, row) -> row.with(field, TestValues.text(text))));
    server.publish();
  }

  private void setLines(Key order, List<Row> lines) {
    docs.change(
        documents ->
            documents
                .of("orders")
                .compute(
                    order, (key, row) -> SimulatedShopSchema.withElements(row, "lines", lines)));
  }

  private LedgerContents conflictOn(FieldPath field) {
    PerSide<Conflict.Version> versions =
        PerSide.from(side -> new Conflict.Version(RecordContent.ABSENT, Instant.EPOCH));
    Conflict conflict = new Conflict(Conflict.Kind.EDIT, field, FIRST, versions);
    return new LedgerContents(
        List.of(new LedgerContents.Logged("orders", ORDER, conflict, false, environment.now())),
        List.of(),
        List.of());
  }

  @Test
  void aConflictNeedsEditsToTheSameField() {
    FalseConflictOracle oracle = watch();
    edit(sql, "text", "a");
    edit(docs, "memo", "b");
    assertThatThrownBy(() -> oracle.check(conflictOn(TEXT)))
        .hasMessageContaining("false conflicts");
    edit(docs, "text", "c");
    oracle.check(conflictOn(TEXT));
  }

  @Test
  void anEditThatHasReplicatedIsNotConcurrent() {
    FalseConflictOracle oracle = watch();
    edit(sql, "text", "a");
    DocumentStore store = docs.asDocuments(SimulatedShopSchema.WRITER);
    store.fence();
    try (DocumentStore.Writes writes =
        store.begin(sql.asTables("").describe("orders").orElseThrow().dataset())) {
      writes.put(ORDER, new Value.Struct(sql.contents().of("orders").get(ORDER).values()));
      writes.commit(1, new byte[0]);
    }
    edit(docs, "text", "b");
    assertThatThrownBy(() -> oracle.check(conflictOn(TEXT)))
        .hasMessageContaining("false conflicts");
  }

  @Test
  void aPartThatMovesWithItsLineIsAnEditInTheTables() {
    sql.change(
        tables -> {
          tables.of("lines").put(Key.of(1), TestValues.row("{'id': 1, 'order_id': 2}"));
          tables.of("parts").put(Key.of(7), TestValues.row("{'id': 7, 'line_id': 1}"));
        });
    setLines(ORDER, List.of(TestValues.row("{'id': 1}")));
    FalseConflictOracle oracle = watch();
    setLines(ORDER, List.of());
    FieldPath line = FieldPath.existenceOf(RowPath.ROOT.child("lines", Key.of(1)));
    assertThatThrownBy(() -> oracle.check(conflictOn(line)))
        .hasMessageContaining("false conflicts");

    TableStore store = sql.asTables(SimulatedShopSchema.WRITER);
    store.fence();
    try (TableStore.Writes writes = store.begin()) {
      writes.update(
          store.describe("lines").orElseThrow(),
          List.of(TestValues.row("{'id': 1, 'order_id': 1}")));
      writes.commit(1, new byte[0]);
    }
    oracle.check(conflictOn(line));
  }

  @Test
  void twoOrdersThatSwapTheirLinesMustNotStayParked() {
    NeedlessParkingOracle oracle = new NeedlessParkingOracle(environment);
    for (int order : List.of(1, 2)) {
      sql.change(
          tables ->
              tables
                  .of("lines")
                  .put(
                      Key.of(order),
                      TestValues.row("{'id': %d, 'order_id': %<d}".formatted(order))));
      setLines(Key.of(order), List.of(TestValues.row("{'id': %d}".formatted(3 - order))));
    }
    oracle.check(parked(1));
    assertThatThrownBy(() -> oracle.check(parked(1, 2))).hasMessageContaining("needlessly parked");
  }

  private static LedgerContents parked(int... orders) {
    return new LedgerContents(
        List.of(),
        IntStream.of(orders)
            .mapToObj(id -> new LedgerContents.Parked("", "orders", Key.of(id), "", null))
            .toList(),
        List.of());
  }
}
