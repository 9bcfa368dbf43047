package io.twinbase.engine.simulation;

import static io.twinbase.testkit.TestValues.integer;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import io.twinbase.testkit.TestValues;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * A row joins a record and leaves it before the feed's events are traced, so no event leads to the
 * record.
 */
final class PassingRowTest extends FaultFreeScenario {
  @Test
  void anAuditThatSawTheRowRaisesNoAlarm() throws IOException {
    sql.define(
        TestValues.table(
            "tags",
            List.of(TestValues.foreignKey("tags", "note_id", "notes")),
            integer("id"),
            integer("note_id")));
    copy(3, "{between: [sql.notes, docs.notes], embed: {tags: {table: tags}}}", "");
    sqlFeed.waits = () -> true;
    sql.change(
        tables -> tables.of("tags").put(Key.of(7), TestValues.row("{'id': 7, 'note_id': 2}")));
    sql.publish();
    // The next pass of the audit is due at once.
    environment.advance(Duration.ofMinutes(1));
    runFor(Duration.ofSeconds(3));

    sql.change(tables -> tables.of("tags").clear());
    sqlFeed.waits = () -> false;
    runFor(Duration.ofMinutes(1));

    assertThat(audit().missedChanges()).isZero();
    assertThat(faults).isEmpty();
  }
}
