package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.engine.Twinbase;
import io.twinbase.engine.report.ConflictReport;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerFaultInjector;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Without receipts, a write in doubt is found again as an edit that equals the other side's. */
final class NumbersWithoutReceiptsTest implements MemoryServerFaultInjector {
  private static final Key ITEM = Key.of(1);

  private final MemoryServer sql = new MemoryServer(NONE);
  private final MemoryServer docs = new MemoryServer(this);
  private CommitOutcome next = CommitOutcome.LANDS;
  private Twinbase twinbase;

  @Override
  public CommitOutcome commitOutcome() {
    CommitOutcome outcome = next;
    next = CommitOutcome.LANDS;
    return outcome;
  }

  @BeforeEach
  void copy(@TempDir Path folder) throws IOException {
    sql.define(
        TestValues.table(
            "items", List.of(), TestValues.integer("id"), TestValues.integer("stock")));
    sql.change(tables -> tables.of("items").put(ITEM, TestValues.row("{'id': 1, 'stock': 100}")));
    sql.publish();
    String configuration =
        """
        name: simulation
        stores: {sql: "memory:", docs: {url: "memory:", receipts: none}}
        mappings: {items: {between: [sql.items, docs.items], conflicts: manual}}
        """;
    twinbase =
        new Twinbase(
            SimulatedShopSchema.load(folder, configuration), SimulatedShopSchema.opener(sql, docs));
    twinbase.sync();
  }

  private static void sellOne(MemoryServer server) {
    server.change(
        contents ->
            contents.of("items").compute(ITEM, (key, row) -> row.with("stock", new Value.Int(99))));
    server.publish();
  }

  @Test
  void aWriteWhoseReplyWasLostIsNoConflict() {
    sellOne(sql);
    next = CommitOutcome.REPLY_LOST;
    twinbase.sync();

    assertThat(next).isEqualTo(CommitOutcome.LANDS);
    assertThat(docs.contents().of("items").get(ITEM).get("stock")).isEqualTo(new Value.Int(99));
    assertThat(twinbase.conflicts()).isEmpty();
  }

  @Test
  void anApplicationsEqualEditIsAConflict() {
    sellOne(sql);
    sellOne(docs);
    twinbase.sync();

    assertThat(twinbase.conflicts()).singleElement().matches(ConflictReport::open);
  }
}
