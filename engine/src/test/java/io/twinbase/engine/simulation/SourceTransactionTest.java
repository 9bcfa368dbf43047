package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.engine.report.ParkedReport;
import io.twinbase.engine.report.Status;
import io.twinbase.engine.request.UserRequest;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.transaction.TransactionFlow;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of a source transaction when one of its records cannot be written. */
final class SourceTransactionTest extends FaultFreeScenario {
  private static final String STRICT = "transactions: strict";

  /** What each of Twinbase's commits has changed in the tables. */
  private final List<Set<Key>> commits = new ArrayList<>();

  private boolean refusesBadTexts = true;

  /** Notes 1 to 9 have a unique text. The table refuses "bad", and a trigger vetoes "vetoed". */
  private void begin(String settings) throws IOException {
    sql.define(
        new Table(
            "notes",
            List.of(TestValues.integer("id"), TestValues.varchar("text")),
            List.of("id"),
            List.of(List.of("text")),
            List.of()));
    sql.trigger("notes", this::check);
    IntStream.rangeClosed(1, 9).forEach(id -> write(sql, "first " + id, id));
    configure("notes: " + TWO_WAY, settings);
    sync();
    sql.addListener(
        (writer, before, after) -> {
          Set<Key> keys =
              after.changesSince(before).stream()
                  .map(MemoryServerContents.Address::key)
                  .collect(Collectors.toSet());
          if (!writer.equals(MemoryServer.APPLICATION) && !keys.isEmpty()) {
            commits.add(keys);
          }
        });
  }

  private Row check(Row row) {
    String text = Values.text(row.get("text"));
    if (refusesBadTexts && text.equals("bad")) {
      throw new StoreRefusedException(StoreRefusedException.Kind.MISFIT, "a check fails");
    } else if (refusesBadTexts && text.equals("vetoed")) {
      throw new StoreRefusedException(StoreRefusedException.Kind.BLOCKED, "a trigger refuses it");
    }
    return row;
  }

  /** Sets the texts of some notes in one transaction. An empty text deletes its note. */
  private void transact(MemoryServer server, Map<Integer, String> texts) {
    server.change(
        contents ->
            texts.forEach(
                (id, text) ->
                    contents
                        .of("notes")
                        .compute(
                            Key.of(id),
                            (key, old) ->
                                text.isEmpty()
                                    ? null
                                    : Row.of(List.of(server == sql ? "id" : "_id"), key)
                                        .with("text", TestValues.text(text)))));
    server.publish();
  }

  private static Set<Key> keys(int... ids) {
    return IntStream.of(ids).mapToObj(Key::of).collect(Collectors.toSet());
  }

  private Status.Flow toTables() {
    return status().mappings().get(0).flows().get(1);
  }

  private long splits(SyncMetrics.SplitCause cause) {
    return metrics.splitTransactions("docs", "sql", cause);
  }

  private List<Value> otherRecordsOfTheParkedOne() {
    assertThat(parkedRecords()).hasSize(1);
    return parkedRecords().get(0).transaction().records().stream()
        .map(ParkedReport.OtherRecord::key)
        .toList();
  }

  @Test
  void insertsUpdatesAndDeletesThatPassUniqueValuesOnAreOneCommit() throws IOException {
    begin("");
    transact(
        docs,
        Map.of(
            1, "first 2", 2, "first 1", 3, "", 10, "first 3", 4, "first 5", 5, "first 6", 6,
            "new"));
    sync();
    assertThat(commits).containsExactly(keys(1, 2, 3, 4, 5, 6, 10));
    assertThat(toTables().consistent()).isTrue();
  }

  @Test
  void aParkedRecordSplitsItsTransactionAndNamesTheOtherRecords() throws IOException {
    begin("");
    transact(docs, Map.of(1, "bad", 2, "two", 3, "three"));
    transact(docs, Map.of(4, "four", 5, "five"));
    sync();
    assertThat(commits).containsExactly(keys(2, 3, 4, 5));
    assertThat(splits(SyncMetrics.SplitCause.PARKED)).isEqualTo(1);
    assertThat(otherRecordsOfTheParkedOne()).containsExactly(new Value.Int(2), new Value.Int(3));
    assertThat(parkedRecords().get(0).transaction().heldBack()).isFalse();

    write(docs, "good", 1);
    sync();
    write(docs, "bad", 1);
    sync();
    assertThat(parkedRecords().get(0).transaction()).isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"bad", "vetoed"})
  void strictHoldsBackTheTransactionAndWhatBuildsOnIt(String refused) throws IOException {
    begin(STRICT);
    transact(docs, Map.of(1, refused, 2, "two"));
    transact(docs, Map.of(4, "four", 5, "five"));
    sync();
    transact(docs, Map.of(2, "two again", 3, "three"));
    write(docs, "six", 6);
    sync();
    runFor(Duration.ofMinutes(2));
    assertThat(commits).containsExactly(keys(4, 5), keys(6));
    assertThat(otherRecordsOfTheParkedOne()).containsExactly(new Value.Int(2), new Value.Int(3));
    assertThat(toTables().heldBack()).isEqualTo(2);

    write(docs, "good", 1);
    sync();
    assertThat(commits).endsWith(keys(1, 2, 3)).hasSize(3);
    assertThat(parkedRecords()).isEmpty();
    assertThat(toTables().heldBack()).isZero();
    assertThat(splits(SyncMetrics.SplitCause.PARKED)).isZero();
  }

  @Test
  void strictRetriesTheWholeTransactionOnceTheTableAcceptsIt() throws IOException {
    begin(STRICT);
    transact(docs, Map.of(1, "vetoed", 2, "two", 3, ""));
    sync();
    refusesBadTexts = false;
    runUntil(() -> !commits.isEmpty());
    assertThat(commits).containsExactly(keys(1, 2, 3));
  }

  @Test
  void strictLetsTheRestGoWhenTheParkedChangeIsDiscarded() throws IOException {
    begin(STRICT);
    transact(docs, Map.of(1, "bad", 2, "two", 3, "three"));
    sync();
    String id = parkedRecords().get(0).id();
    attempt(
        session -> {
          session.execute(new UserRequest.Discard(id));
          session.syncUntilCaughtUp();
        });
    assertThat(commits).containsExactly(keys(2, 3));
  }

  @Test
  void aConflictThatAHeldBackRecordLosesCountsAsASplit() throws IOException {
    begin(STRICT);
    transact(docs, Map.of(1, "bad", 2, "older"));
    sync();
    runFor(Duration.ofSeconds(5));
    write(sql, "newer", 2);
    runUntil(() -> textOf(docs, 2).equals("newer"));
    runFor(Duration.ofSeconds(1));
    assertThat(splits(SyncMetrics.SplitCause.CONFLICT)).isEqualTo(1);
  }

  @Test
  void removingTheSettingLetsTheRestGo() throws IOException {
    begin(STRICT);
    transact(docs, Map.of(1, "bad", 2, "two", 3, "three"));
    sync();
    configure("notes: " + TWO_WAY, "");
    sync();
    assertThat(commits).containsExactly(keys(2, 3));
  }

  @Test
  void aLockedRecordHoldsUpOnlyItsOwnTransaction() throws IOException {
    begin("");
    sql.holdLocks("notes", keys(1));
    transact(docs, Map.of(1, "one", 2, "two"));
    transact(docs, Map.of(4, "four", 5, "five"));
    runFor(Duration.ofSeconds(10));
    kill();
    runFor(Duration.ofSeconds(10));
    assertThat(commits).containsExactly(keys(4, 5));
    sql.holdLocks("notes", List.of());
    runUntil(() -> commits.size() > 1);
    assertThat(commits).containsExactly(keys(4, 5), keys(1, 2));
  }

  @Test
  void aRecordThatStaysLockedIsParkedAndSplitsItsTransaction() throws IOException {
    begin("");
    sql.holdLocks("notes", keys(1));
    transact(docs, Map.of(1, "one", 2, "two"));
    runFor(Duration.ofSeconds(40));
    assertThat(commits).containsExactly(keys(2));
    assertThat(otherRecordsOfTheParkedOne()).containsExactly(new Value.Int(2));
    assertThat(splits(SyncMetrics.SplitCause.PARKED)).isEqualTo(1);
  }

  @Test
  void aRecordThatBothSidesKeepWritingStarvesNoOther() throws IOException {
    begin("");
    configure("notes: {between: [sql.notes, docs.notes], conflicts: docs}", "");
    sync();
    AtomicInteger edits = new AtomicInteger();
    // Every read of either store is followed by an edit, so every write of note 1 is stale.
    environment.onRead = () -> write(sql, "sql " + edits.incrementAndGet(), 1);
    transact(docs, Map.of(1, "one", 2, "two"));
    write(docs, "unrelated", 3);
    assertThat(runUntil(() -> "unrelated".equals(textOf(sql, 3))))
        .isLessThan(Duration.ofSeconds(1));
    assertThat(runUntil(() -> "two".equals(textOf(sql, 2)))).isLessThan(Duration.ofSeconds(4));
    assertThat(splits(SyncMetrics.SplitCause.CONFLICT)).isEqualTo(1);
    transact(docs, Map.of(1, "one again", 2, "two again"));
    assertThat(runUntil(() -> "two again".equals(textOf(sql, 2))))
        .isLessThan(Duration.ofSeconds(1));
  }

  @Test
  void aMappingThatBacksOffFromALockedTableHoldsUpItsTransactions() throws IOException {
    List<String> tables = List.of("notes", "memos");
    tables.forEach(
        table ->
            sql.define(
                TestValues.table(
                    table, List.of(), TestValues.integer("id"), TestValues.varchar("text"))));
    configure("notes: " + TWO_WAY + ", memos: {between: [sql.memos, docs.memos]}", "audit: off");
    setNoteOne(tables, "first");
    sync();
    runFor(Duration.ofSeconds(1));
    environment.onRead =
        () -> {
          throw new StoreRefusedException(StoreRefusedException.Kind.BUSY, "the table is locked");
        };
    setNoteOne(List.of("memos"), "locked");
    runFor(Duration.ofMillis(500));
    environment.onRead = () -> {};
    List<Long> distinctTexts = new ArrayList<>();
    docs.addListener(
        (writer, before, after) ->
            distinctTexts.add(
                tables.stream()
                    .map(table -> after.of(table).get(Key.of(1)).get("text"))
                    .distinct()
                    .count()));

    setNoteOne(List.of("notes"), "locked");
    IntStream.range(0, 20).forEach(edit -> setNoteOne(tables, "edit " + edit));
    runUntil(() -> textOf(docs, 1).equals("edit 19"));

    assertThat(distinctTexts).containsOnly(1L);
  }

  private void setNoteOne(List<String> tables, String text) {
    Row row = Row.of(List.of("id"), Key.of(1)).with("text", TestValues.text(text));
    sql.change(contents -> tables.forEach(table -> contents.of(table).put(Key.of(1), row)));
    sql.publish();
  }

  @Test
  void aDeleteWhoseCommitLosesToAnEditWaitsWithItsTransaction() throws IOException {
    begin("");
    docs.checkAtCommit(
        contents -> {
          if (!contents.of("notes").containsKey(Key.of(1))) {
            docs.checkAtCommit(later -> {});
            write(docs, "edited meanwhile", 2);
          }
        });
    transact(sql, Map.of(1, "", 2, "two"));
    sync();
    assertThat(textOf(docs, 1)).isNull();
    assertThat(textOf(sql, 2)).isEqualTo("edited meanwhile");
  }

  @Test
  void aLostConflictCountsAsASplit() throws IOException {
    begin("");
    transact(docs, Map.of(1, "older", 2, "two"));
    write(sql, "newer", 1);
    sync();
    assertThat(commits).containsExactly(keys(2));
    assertThat(splits(SyncMetrics.SplitCause.CONFLICT)).isEqualTo(1);
  }

  @Test
  void aFlowIsNotConsistentUntilTheLastPartOfABacklogHasArrived() throws IOException {
    int notes = TransactionFlow.MAX_RECORDS + 1;
    copy(notes, TWO_WAY, "audit: off");
    sql.holdLocks("notes", keys(1));
    write(docs, "second", IntStream.rangeClosed(1, notes).toArray());
    List<Boolean> consistent = new ArrayList<>();
    betweenTurns =
        () -> {
          if (textOf(sql, 2).equals("second") && textOf(sql, 1).equals("first")) {
            consistent.add(toTables().consistent());
          }
          if (consistent.size() == 50) {
            sql.holdLocks("notes", List.of());
          }
        };
    sync();
    assertThat(consistent).hasSizeGreaterThanOrEqualTo(50).containsOnly(false);
    assertThat(textOf(sql, 1)).isEqualTo("second");
    assertThat(toTables().consistent()).isTrue();
  }

  @ParameterizedTest
  @EnumSource(names = {"MISFIT", "BUSY"})
  void aRefusalThatNamesNoRecordParksOnlyTheCulpritAndStatusSaysSoMeanwhile(
      StoreRefusedException.Kind kind) throws IOException {
    begin("");
    sql.checkAtCommit(
        contents -> {
          if (Values.text(contents.of("notes").get(Key.of(1)).get("text")).equals("deferred")) {
            throw new StoreRefusedException(kind, "the commit is refused");
          }
        });
    List<Boolean> consistent = new ArrayList<>();
    sql.addListener(
        (writer, before, after) -> {
          if (!after.changesSince(before).isEmpty()) {
            consistent.add(toTables().consistent());
          }
        });
    transact(docs, Map.of(1, "deferred", 2, "two", 3, "three"));
    runFor(Duration.ofMinutes(3));
    assertThat(consistent).isNotEmpty().containsOnly(false);
    assertThat(List.of(textOf(sql, 2), textOf(sql, 3))).containsExactly("two", "three");
    assertThat(parkedRecords()).hasSize(1);
    assertThat(toTables().consistent()).isTrue();
  }

  @Test
  void statusSaysSoBeforeEachPartOfACopyOrABacklog() throws IOException {
    sql.define(
        TestValues.table("notes", List.of(), TestValues.integer("id"), TestValues.varchar("text")));
    int[] ids = IntStream.rangeClosed(1, TransactionFlow.MAX_RECORDS + 1).toArray();
    write(sql, "first", ids);
    configure("notes: " + TWO_WAY, "audit: off");
    List<Boolean> consistent = new ArrayList<>();
    docs.addListener(
        (writer, before, after) -> {
          if (!after.changesSince(before).isEmpty()) {
            consistent.add(status().mappings().get(0).flows().get(0).consistent());
          }
        });
    sync();
    assertThat(consistent).hasSizeGreaterThan(1).containsOnly(false);

    consistent.clear();
    write(sql, "too many", ids);
    sync();
    assertThat(consistent).hasSizeGreaterThan(1).containsOnly(false);

    consistent.clear();
    write(sql, "as many as fit", Arrays.copyOf(ids, TransactionFlow.MAX_RECORDS));
    sync();
    assertThat(consistent).containsExactly(true);
  }
}
