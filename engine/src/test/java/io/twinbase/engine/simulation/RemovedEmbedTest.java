package io.twinbase.engine.simulation;

import static io.twinbase.testkit.TestValues.integer;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import io.twinbase.testkit.TestValues;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** An embed leaves a mapping while one of the mapping's records is parked. */
final class RemovedEmbedTest extends FaultFreeScenario {
  @Test
  void theRecordsAreConvertedAndTheParkedOneStillWaitsForItsParent() throws IOException {
    sql.define(TestValues.table("kinds", List.of(), integer("id")));
    sql.define(
        TestValues.table(
            "notes",
            List.of(TestValues.foreignKey("notes", "kind_id", "kinds")),
            integer("id"),
            integer("kind_id")));
    sql.change(
        tables -> {
          tables.of("kinds").put(Key.of(1), TestValues.row("{'id': 1}"));
          tables.of("notes").put(Key.of(1), TestValues.row("{'id': 1, 'kind_id': 1}"));
        });
    String kinds = ", kinds: {between: [sql.kinds, docs.kinds]}";
    configure(
        "notes: {between: [sql.notes, docs.notes], embed: {kind: {table: kinds}}}" + kinds, "");
    sync();
    docs.change(
        documents ->
            documents.of("notes").put(Key.of(2), TestValues.row("{'_id': 2, 'kind_id': 2}")));
    sync();
    assertThat(status().needsPerson()).isTrue();

    configure("notes: " + TWO_WAY + kinds, "");
    sync();
    docs.change(documents -> documents.of("kinds").put(Key.of(2), TestValues.row("{'_id': 2}")));
    sync();

    assertThat(sql.contents().of("notes")).containsKeys(Key.of(1), Key.of(2));
  }
}
