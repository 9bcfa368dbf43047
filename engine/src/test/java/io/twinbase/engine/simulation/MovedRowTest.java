package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.config.Config;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.engine.Twinbase;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerFaultInjector;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A history that the simulator reaches only once in thousands of seeds. */
final class MovedRowTest implements MemoryServerFaultInjector {
  private static final Key KEY = Key.of(7);
  private static final Row LINE = TestValues.row("{'id': 7, 'order_id': 1, 'text': 'a'}");

  private final MemoryServer sql = new MemoryServer(this);
  private final MemoryServer docs = new MemoryServer(NONE);

  /** An application moves the row back before Twinbase has read anything. */
  @Override
  public void beforeCall() {
    if (!LINE.equals(sql.contents().of("lines").getOrDefault(KEY, LINE))) {
      putLine();
    }
  }

  private void putLine() {
    sql.change(tables -> tables.of("lines").put(KEY, LINE));
    sql.publish();
  }

  @Test
  void aRowThatIsMovedBackAtOnceIsNotDeleted(@TempDir Path folder) throws IOException {
    SimulatedShopSchema.create(sql);
    putLine();
    Config config = SimulatedShopSchema.load(folder, SimulatedShopSchema.CONFIGURATION);
    Twinbase twinbase = new Twinbase(config, SimulatedShopSchema.opener(sql, docs));
    twinbase.sync();

    docs.change(
        documents -> {
          Map<Key, Row> orders = documents.of("orders");
          orders.put(
              Key.of(2), orders.get(Key.of(2)).with("lines", orders.get(Key.of(1)).get("lines")));
          orders.put(
              Key.of(1),
              SimulatedShopSchema.withElements(orders.get(Key.of(1)), "lines", List.of()));
        });
    docs.publish();
    twinbase.sync();

    assertThat(sql.contents().of("lines"))
        .containsEntry(KEY, LINE)
        .isEqualTo(SimulatedShopSchema.asTables(docs.contents()).of("lines"));
  }
}
