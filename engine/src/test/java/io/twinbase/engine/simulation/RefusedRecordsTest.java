package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Values;
import io.twinbase.engine.request.UserRequest;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.testkit.TestValues;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What locked and refused records cost, counted in transactions and in attempts to write a row. */
final class RefusedRecordsTest extends FaultFreeScenario {
  private final Map<Key, Integer> attempts = new HashMap<>();
  private boolean triggerRefuses = true;

  /** Notes have a unique text, and may refer to a folder. Note 1 has the text "taken". */
  private void begin() throws IOException {
    sql.define(TestValues.table("folders", List.of(), TestValues.integer("id")));
    sql.define(
        new Table(
            "notes",
            List.of(
                TestValues.integer("id"), TestValues.varchar("text"), TestValues.integer("folder")),
            List.of("id"),
            List.of(List.of("text")),
            List.of(TestValues.foreignKey("notes", "folder", "folders"))));
    sql.trigger("notes", this::check);
    write(sql, "taken", 1);
    write(sql, "other", 2);
    configure(
        "notes: " + TWO_WAY + ", folders: {between: [sql.folders, docs.folders]}", "audit: off");
    sync();
  }

  private Row check(Row row) {
    attempts.merge(row.key(List.of("id")), 1, Integer::sum);
    String text = Values.text(row.get("text"));
    if (text.startsWith("bad")) {
      throw new StoreRefusedException(StoreRefusedException.Kind.MISFIT, "a check fails");
    } else if (text.equals("vetoed") && triggerRefuses) {
      throw new StoreRefusedException(StoreRefusedException.Kind.BLOCKED, "a trigger refuses it");
    }
    return row;
  }

  private int attemptsOf(int id) {
    return attempts.getOrDefault(Key.of(id), 0);
  }

  private long parked() {
    return status().mappings().stream().mapToLong(mapping -> mapping.parked()).sum();
  }

  /** Runs until the back-off of the parked note 9 is at its longest, and has just begun again. */
  private void backOff() {
    runFor(Duration.ofMinutes(2));
    int before = attemptsOf(9);
    runUntil(() -> attemptsOf(9) > before);
    runFor(Duration.ofSeconds(1));
    assertThat(parked()).isEqualTo(1);
  }

  @Test
  void aTenthOfABacklogIsRefusedWithoutATransactionForEachRecord() throws IOException {
    begin();
    IntStream.range(100, 400)
        .forEach(id -> write(docs, (id % 10 == 0 ? "bad " : "good ") + id, id));
    long before = sql.transactions();
    sync();
    assertThat(sql.contents().of("notes")).hasSize(2 + 270);
    assertThat(parked()).isEqualTo(30);
    assertThat(sql.transactions() - before).isLessThan(12);
  }

  @Test
  void lockedRowsHoldUpNoOtherRecordAndAreTriedTogether() throws IOException {
    copy(300, TWO_WAY, "audit: off");
    sql.holdLocks("notes", IntStream.range(1, 300).mapToObj(Key::of).toList());
    kill();
    long before = sql.transactions();
    IntStream.rangeClosed(1, 300).forEach(id -> write(docs, "edited", id));
    runUntil(() -> "edited".equals(textOf(sql, 300)));
    assertThat(sql.transactions() - before).isLessThan(20);

    runFor(Duration.ofSeconds(20));
    assertThat(sql.transactions() - before).isLessThan(50);
    before = sql.transactions();
    write(docs, "again", 300);
    runUntil(() -> "again".equals(textOf(sql, 300)));
    assertThat(sql.transactions() - before).isLessThanOrEqualTo(3);

    sql.holdLocks("notes", List.of());
    runUntil(() -> IntStream.range(1, 300).allMatch(id -> "edited".equals(textOf(sql, id))));
  }

  @Test
  void unrelatedEditsDoNotRetryAParkedRecordAndFreeingItsValueDoes() throws IOException {
    begin();
    write(docs, "taken", 9);
    backOff();
    int before = attemptsOf(9);
    for (int edit = 0; edit < 10; edit++) {
      write(edit % 2 == 0 ? docs : sql, "edit " + edit, 2);
      runFor(Duration.ofSeconds(1));
    }
    assertThat(attemptsOf(9)).isEqualTo(before);

    // What the record waits for is in the ledger.
    kill();
    write(sql, "freed", 1);
    runFor(Duration.ofSeconds(3));
    assertThat(textOf(sql, 9)).isEqualTo("taken");
    assertThat(attemptsOf(9)).isEqualTo(before + 1);
  }

  @Test
  void aReplicatedParentWakesItsParkedChild() throws IOException {
    begin();
    docs.change(
        all ->
            all.of("notes")
                .put(Key.of(9), TestValues.row("{'_id': 9, 'text': 'child', 'folder': 7}")));
    backOff();
    docs.change(all -> all.of("folders").put(Key.of(7), TestValues.row("{'_id': 7}")));
    runFor(Duration.ofSeconds(3));
    assertThat(textOf(sql, 9)).isEqualTo("child");
  }

  @Test
  void aParkedRecordStillSwapsValuesWithALaterOne() throws IOException {
    begin();
    write(docs, "other", 1);
    runFor(Duration.ofMinutes(2));
    assertThat(parked()).isEqualTo(1);
    write(docs, "taken", 2);
    runFor(Duration.ofSeconds(3));
    assertThat(List.of(textOf(sql, 1), textOf(sql, 2))).containsExactly("other", "taken");
  }

  @Test
  void anObstacleThatNoFeedShowsIsRetriedWithBackOff() throws IOException {
    begin();
    write(docs, "vetoed", 9);
    runFor(Duration.ofMinutes(2));
    assertThat(attemptsOf(9)).isBetween(5, 9);
    triggerRefuses = false;
    runFor(Duration.ofSeconds(31));
    assertThat(textOf(sql, 9)).isEqualTo("vetoed");
  }

  @Test
  void aSyncRequestDoesNotWaitForTheBackOff() throws IOException {
    begin();
    write(docs, "vetoed", 9);
    backOff();
    triggerRefuses = false;
    attempt(session -> session.execute(new UserRequest.Sync()));
    runFor(Duration.ofSeconds(1));
    assertThat(textOf(sql, 9)).isEqualTo("vetoed");
  }
}
