package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.TestValues;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The times that Twinbase writes come from the scheduler's clock, so that a run replays. */
final class DeterministicTimestampsTest extends FaultFreeScenario {
  @Test
  void onInsertAndSoftDeletesUseSimulatedTime() throws IOException {
    ColumnType time = new ColumnType.Timestamp(3);
    sql.define(
        TestValues.table(
            "notes",
            List.of(),
            TestValues.integer("id"),
            TestValues.varchar("text"),
            new Column("made", time),
            new Column("gone", time)));
    configure(
        "notes: {between: [sql.notes, docs.notes], exclude: [made], on_insert: {made: now},"
            + " soft_delete: gone}",
        "");
    sync();
    Instant began = environment.now();
    write(docs, "new", 1);
    sync();
    delete(docs, 1);
    sync();

    for (String column : List.of("made", "gone")) {
      Value.Time written = (Value.Time) sql.contents().of("notes").get(Key.of(1)).get(column);
      assertThat(written.value()).as(column).isBetween(began, environment.now());
    }
  }
}
