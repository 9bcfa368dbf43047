package io.twinbase.engine.simulation;

import static io.twinbase.testkit.TestValues.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import io.twinbase.spi.FeedEvent;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A row gets a new key while a conflict of its record waits for the change feeds. */
final class RekeyedInConflictTest extends FaultFreeScenario {
  private int reads;

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4})
  void theUnmappedFieldsOfItsDocumentAreKeptEvenWithoutTheTrash(int duringRead) throws IOException {
    sqlFeed.rewrites =
        event ->
            event instanceof FeedEvent.Change change && change.kind() == FeedEvent.Kind.DELETED
                ? new FeedEvent.Change(
                    change.dataset(), change.key(), FeedEvent.Kind.REKEYED, change.at())
                : event;
    copy(2, "{between: [docs.notes, sql.notes]}", "trash_retention: 0\naudit: off");
    runFor(Duration.ofSeconds(1));
    docs.change(
        notes ->
            notes.of("notes").put(Key.of(1), row("{'_id': 1, 'text': 'docs', 'own': 'kept'}")));
    docs.publish();
    write(sql, "sql", 1);
    // The read does not see this change yet. One of the reads is that of the contested row.
    environment.onRead =
        () -> {
          if (++reads == duringRead) {
            sql.change(
                tables -> {
                  tables.of("notes").remove(Key.of(1));
                  tables.of("notes").put(Key.of(9), row("{'id': 9, 'text': 'sql'}"));
                });
          }
        };

    runFor(Duration.ofSeconds(5));

    assertThat(docs.contents().of("notes").keySet()).containsExactly(Key.of(2), Key.of(9));
    assertThat(loggedConflicts().toString()).contains("kept");
  }
}
