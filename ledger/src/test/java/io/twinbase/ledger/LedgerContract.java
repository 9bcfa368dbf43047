package io.twinbase.ledger;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Checks that the ledger behaves like a map that a crash takes back to its last commit, whether the
 * data is in memory, in a log or in a table.
 */
abstract class LedgerContract {
  static final int LANE = 2;

  @TempDir Path folder;
  Ledger ledger;

  abstract Ledger open();

  abstract Ledger view();

  final void reopen() {
    if (ledger != null) {
      ledger.close();
    }
    ledger = open();
  }

  @AfterEach
  void close() {
    Optional.ofNullable(ledger).ifPresent(Ledger::close);
  }

  @Test
  void aliasesStayOneToOneWhetherOrNotTheyAreCached() {
    Random random = new Random(1);
    Map<Key, Key> rows = new HashMap<>();
    reopen();
    for (int step = 0; step < 600; step++) {
      KeyAliasTable aliases = ledger.aliasesIn("orders");
      Key record = Key.of(random.nextInt(8));
      Key row = Key.of(100 + random.nextInt(8));
      switch (random.nextInt(8)) {
        case 0, 1, 2 -> {
          aliases.put(record, row);
          rows.values().remove(row);
          rows.put(record, row);
        }
        case 3 -> {
          aliases.remove(record);
          rows.remove(record);
        }
        case 4 -> {
          aliases.preloadRecords(() -> List.of(record, Key.of(0)));
          aliases.preloadRows(() -> List.of(row, Key.of(100)));
        }
        case 5 -> {
          ledger.commit();
          reopen();
        }
        default -> {
          assertThat(aliases.row(record).orElse(null)).isEqualTo(rows.get(record));
          assertThat(aliases.record(row).map(rows::get).orElse(null))
              .isEqualTo(rows.containsValue(row) ? row : null);
        }
      }
    }
  }

  static RecordState state(int version, boolean owes) {
    // The records are large enough to fill the cache and the record state log now and then.
    RecordContent content =
        RecordContent.of(
            RowPath.ROOT,
            Row.EMPTY.with(
                "c" + version % 3,
                new Value.Text(version + "x".repeat(version % 40 == 0 ? 1 << 20 : 0))));
    return state(content, owes);
  }

  static RecordState state(RecordContent content, boolean owes) {
    RecordState.SideState sideState =
        new RecordState.SideState(content, Instant.EPOCH, new TreeMap<>(), owes);
    return new RecordState(
        content,
        new PerSide<>(sideState, sideState),
        new TreeMap<>(),
        Map.of(),
        Map.of(),
        null,
        false,
        false,
        false);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void entriesReadTheSameToTheWriterAndToAViewer(long seed) {
    Random random = new Random(seed);
    Map<Key, RecordState> committed = new HashMap<>();
    Map<Key, RecordState> present = new HashMap<>();
    reopen();
    try (Ledger viewer = view()) {
      for (int step = 1; step < 1500; step++) {
        // One seed only ever appends.
        Key key = Key.of(seed == 1 ? step - random.nextInt(2) : random.nextInt(300));
        int dice = random.nextInt(200);
        ledger.records().preload(1, List.of(key, Key.of(step / 7)));
        if (dice < 140) {
          RecordState state = dice < 15 ? RecordState.NONE : state(step, dice < 30);
          ledger.records().put(1, key, state);
          present.compute(key, (unused, old) -> state.isGoneEverywhere() ? null : state);
        } else if (dice < 180) {
          ledger.commit();
          committed = new HashMap<>(present);
        } else if (dice < 197) {
          ledger.records().flushIfNearlyFull();
        } else if (dice < 199) {
          reopen();
          present = new HashMap<>(committed);
        } else {
          assertThat(ledger.records().keysAfter(1, null, 10_000))
              .isEqualTo(present.keySet().stream().sorted().toList());
        }
        Key probe = Key.of(random.nextInt(seed == 1 ? step + 1 : 300));
        assertThat(ledger.records().getAll(1, List.of(probe)))
            .containsEntry(probe, present.getOrDefault(probe, RecordState.NONE));
        assertThat(ledger.records().has(1, probe)).isEqualTo(present.containsKey(probe));
        if (random.nextInt(10) == 0) {
          assertThat(viewer.records().get(1, probe))
              .isEqualTo(committed.getOrDefault(probe, RecordState.NONE));
        }
      }
    }
  }

  @Test
  void aMarkKeepsWhatEachOfItsChangesTouched() {
    reopen();
    DirtyKeys.DirtyKey vague =
        new DirtyKeys.DirtyKey(
            Key.of(0), Instant.EPOCH, Instant.ofEpochSecond(1), DirtyKeys.NOT_DELETED);
    ledger.dirtyKeys().add(LANE, vague);
    ledger.commit();
    // This many dirty keys go into bundles, whereas a delete goes into the table.
    for (int id = 0; id < 600; id++) {
      ledger.dirtyKeys().add(LANE, touching(id, TouchedColumnTimes.Kind.EDIT, 2));
    }
    ledger.commit();
    ledger.dirtyKeys().add(LANE, touching(0, TouchedColumnTimes.Kind.DELETE, 3));
    ledger.commit();
    reopen();
    DirtyKeys.DirtyKey all =
        vague
            .and(touching(0, TouchedColumnTimes.Kind.EDIT, 2))
            .and(touching(0, TouchedColumnTimes.Kind.DELETE, 3));
    assertThat(all.history().changes()).hasSize(3);
    assertThat(ledger.dirtyKeys().take(LANE, 10))
        .startsWith(all, touching(1, TouchedColumnTimes.Kind.EDIT, 2));
    ledger.commit();
    assertThat(ledger.dirtyKeys().peek(LANE, Key.of(0))).isEmpty();
    assertThat(ledger.dirtyKeys().peek(LANE, Key.of(599)))
        .contains(touching(599, TouchedColumnTimes.Kind.EDIT, 2));
  }

  private static DirtyKeys.DirtyKey touching(int id, TouchedColumnTimes.Kind kind, int second) {
    Instant at = Instant.ofEpochSecond(second);
    TouchedColumnTimes.Target line =
        new TouchedColumnTimes.Target(kind, "lines", Key.of(7), List.of("qty"));
    return new DirtyKeys.DirtyKey(
        Key.of(id),
        Instant.EPOCH,
        at,
        DirtyKeys.NOT_DELETED,
        TouchedColumnTimes.NONE.with(new TouchedColumnTimes.TimedChange(line, at)));
  }

  @Test
  void aBacklogComesOutOldestFirstWithEachDeleteKnownAtOnce() {
    reopen();
    int count = 70_000;
    for (int id = 0; id < count; id++) {
      ledger
          .dirtyKeys()
          .add(LANE, new DirtyKeys.DirtyKey(Key.of(id), Instant.ofEpochSecond(id / 100)));
    }
    Instant deleted = Instant.ofEpochSecond(9000);
    ledger.dirtyKeys().add(LANE, new DirtyKeys.DirtyKey(Key.of(5), deleted, deleted, deleted));
    ledger.commit();
    reopen();
    assertThat(ledger.dirtyKeys().countReady(LANE)).isEqualTo(count + 1);
    List<DirtyKeys.DirtyKey> taken = new ArrayList<>();
    for (List<DirtyKeys.DirtyKey> batch = ledger.dirtyKeys().take(LANE, 777);
        !batch.isEmpty();
        batch = ledger.dirtyKeys().take(LANE, 777)) {
      taken.addAll(batch);
      ledger.commit();
      if (taken.size() == 777 * 80) {
        assertThat(ledger.dirtyKeys().peek(LANE, Key.of(count - 1))).isPresent();
      }
    }
    assertThat(taken)
        .extracting(DirtyKeys.DirtyKey::key)
        .isEqualTo(LongStream.range(0, count).mapToObj(Key::of).toList());
    assertThat(taken.get(5))
        .isEqualTo(new DirtyKeys.DirtyKey(Key.of(5), Instant.EPOCH, deleted, deleted));
  }

  private static DirtyKeys.DirtyKey deleted(int id, int second) {
    Instant at = Instant.ofEpochSecond(second);
    return new DirtyKeys.DirtyKey(Key.of(id), at, at, at);
  }

  @Test
  void aDeleteInABacklogIsTakenWithAnyOtherKeyOfItsRecord() {
    reopen();
    IntStream.range(0, 3000).forEach(id -> ledger.dirtyKeys().add(LANE, deleted(id, 1 + id)));
    ledger.commit();
    DirtyKeys.DirtyKey fromFanOut = new DirtyKeys.DirtyKey(Key.of(2500), Instant.EPOCH);
    ledger.dirtyKeys().add(LANE, fromFanOut);
    assertThat(ledger.dirtyKeys().take(LANE, 2))
        .containsExactly(fromFanOut.and(deleted(2500, 2501)), deleted(0, 1));
  }

  @Test
  void theTrashTakesAnElementWithAKeyOfAnyLength() {
    reopen();
    Key longKey =
        Key.of(
            new Value.Text(
                new Random(1).longs(500).mapToObj(Long::toHexString).collect(joining())));
    RowPath element = RowPath.ROOT.child("links", longKey);
    ledger.trash().addInDoubt(1, "b", List.of(addition(1, element)), Instant.EPOCH);
    ledger.trash().confirm("b");
    assertThat(ledger.trash().of(1, Key.of(1)))
        .extracting(Trash.Item::label)
        .containsExactly(element.toString());
  }

  @Test
  void aDeleteThatWasBeingReadKeepsItsTimeAfterACrash() {
    reopen();
    ledger.dirtyKeys().add(LANE, deleted(1, 5));
    ledger.dirtyKeys().take(LANE, 10);
    ledger.commit();
    reopen();
    assertThat(ledger.dirtyKeys().take(LANE, 10)).containsExactly(deleted(1, 5));
  }

  @Test
  void newKeysDoNotOvertakeABacklog() {
    reopen();
    List<DirtyKeys.DirtyKey> taken = new ArrayList<>();
    for (int id = 0; id < 20_000; id++) {
      ledger.dirtyKeys().add(LANE, new DirtyKeys.DirtyKey(Key.of(id), Instant.ofEpochSecond(id)));
      if (id >= 5000 && id % 1000 == 0) {
        taken.addAll(ledger.dirtyKeys().take(LANE, 480));
        ledger.dirtyKeys().finishTaken(LANE);
      }
      if (id % 1000 == 0) {
        ledger.commit();
      }
    }
    assertThat(taken)
        .extracting(DirtyKeys.DirtyKey::key)
        .isEqualTo(LongStream.range(0, taken.size()).mapToObj(Key::of).toList());
  }

  @Test
  void batchesOfNewRecordsOutlastACrashAtEachStep() {
    reopen();
    try (Ledger viewer = view()) {
      for (int batch = 0; batch < 6; batch++) {
        int first = 1000 * batch;
        IntStream.range(first, first + 1000)
            .forEach(id -> ledger.records().put(1, Key.of(id), state(1, true)));
        // One record of each batch is refused, and stays pending.
        IntStream.range(Math.max(1, first - 999), first)
            .forEach(id -> ledger.records().put(1, Key.of(id), state(2, false)));
        ledger.commit();
        if (batch % 2 == 1) {
          reopen();
        }
        for (int id = 0; id < first + 1000; id += 250) {
          RecordState expected = id >= first || id % 1000 == 0 ? state(1, true) : state(2, false);
          assertThat(ledger.records().get(1, Key.of(id))).isEqualTo(expected);
          assertThat(viewer.records().get(1, Key.of(id))).isEqualTo(expected);
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 100})
  void aDeleteIsRememberedByItsKeysUntilItIsWithdrawnOrPruned(int records) {
    reopen();
    Instant now = Instant.ofEpochSecond(100);
    addToTrash(0, records, now);
    ledger.trash().confirm("b");
    addToTrash(1000, records, now);
    ledger.trash().withdraw("b");
    addToTrash(2000, records, now.minusSeconds(50));
    ledger.trash().confirm("b");
    ledger.trash().moveAll(1, 2);
    ledger.trash().prune(now.plusSeconds(1));
    ledger.deletedKeys().prune(now);
    ledger.commit();
    reopen();
    for (Key reference : List.of(Key.of(0), Key.of(new Value.Text("row 0")))) {
      assertThat(ledger.deletedKeys().of(2, reference, "a").deletes())
          .extracting(TrashedKeyHistoryLog.Delete::at)
          .containsExactly(Instant.ofEpochSecond(7));
      assertThat(ledger.deletedKeys().of(2, reference, "b").deletes())
          .extracting(TrashedKeyHistoryLog.Delete::at)
          .containsExactly(now);
    }
    assertThat(ledger.deletedKeys().of(2, Key.of(1000), "b").deletes()).isEmpty();
    assertThat(ledger.deletedKeys().of(2, Key.of(2000), "b").deletes()).isEmpty();
  }

  private void addToTrash(int first, int records, Instant now) {
    List<Trash.Addition> additions =
        IntStream.range(first, first + records).mapToObj(id -> addition(id, RowPath.ROOT)).toList();
    ledger.trash().addInDoubt(1, "b", additions, now);
  }

  private static Trash.Addition addition(int id, RowPath top) {
    DeletedRecord deleted =
        new DeletedRecord(
            new PerSide<>(new Place("a", "t"), new Place("b", "t")),
            Side.SECOND,
            new TreeSet<>(Set.of(top)),
            Key.of(new Value.Text("row " + id)),
            RecordContent.ABSENT,
            Map.of(),
            List.of());
    return new Trash.Addition(
        Key.of(id), deleted, List.of(), Instant.EPOCH, Instant.ofEpochSecond(7));
  }

  @Test
  void aFanOutResumesAfterACrashAndIsRepeatedIfItsRowChangesMeanwhile() {
    reopen();
    BackReferences.BackReference row = new BackReferences.BackReference("kinds", Key.of(7), false);
    List<Key> records = IntStream.range(0, 100).mapToObj(Key::of).toList();
    records.forEach(key -> ledger.backReferences().replace(LANE, Map.of(key, Set.of(row))));
    Instant first = Instant.ofEpochSecond(1);
    Instant second = Instant.ofEpochSecond(2);
    ledger.dirtyKeys().addFanOut(LANE, row, new DirtyKeys.DirtyKey(row.row(), first), record -> {});
    ledger.dirtyKeys().markFanOutPage(LANE, 30);
    ledger.commit();
    ledger.dirtyKeys().markFanOutPage(LANE, 30);
    reopen();
    try (Ledger viewer = view()) {
      assertThat(viewer.dirtyKeys().countReady(LANE)).isEqualTo(100);
    }
    assertThat(ledger.dirtyKeys().take(LANE, 100))
        .extracting(DirtyKeys.DirtyKey::key)
        .isEqualTo(records.subList(0, 30));
    assertThat(ledger.dirtyKeys().oldestWithoutFanOuts(LANE)).isEmpty();
    assertThat(ledger.dirtyKeys().oldest(LANE)).contains(first);

    ledger
        .dirtyKeys()
        .addFanOut(LANE, row, new DirtyKeys.DirtyKey(row.row(), second), record -> {});
    ledger.dirtyKeys().markFanOutPage(LANE, 70);
    assertThat(ledger.dirtyKeys().take(LANE, 100))
        .extracting(DirtyKeys.DirtyKey::key)
        .isEqualTo(records.subList(30, 100));
    ledger.dirtyKeys().markFanOutPage(LANE, 500);
    assertThat(ledger.dirtyKeys().take(LANE, 500))
        .isEqualTo(records.stream().map(key -> new DirtyKeys.DirtyKey(key, second)).toList());
    assertThat(ledger.dirtyKeys().oldest(LANE)).isEmpty();
  }

  @Test
  void aNewerMarkReleasesOneThatIsHeld() {
    reopen();
    ledger.dirtyKeys().holdMissing(LANE, new DirtyKeys.DirtyKey(Key.of(1), Instant.EPOCH));
    ledger
        .dirtyKeys()
        .holdUnreadable(LANE, new DirtyKeys.DirtyKey(Key.of(2), Instant.EPOCH), "broken");
    assertThat(ledger.dirtyKeys().take(LANE, 9)).isEmpty();
    Stream.of(1, 2)
        .forEach(
            id ->
                ledger
                    .dirtyKeys()
                    .add(LANE, new DirtyKeys.DirtyKey(Key.of(id), Instant.ofEpochSecond(5))));
    ledger.commit();
    assertThat(ledger.dirtyKeys().missing(LANE)).isEmpty();
    assertThat(ledger.dirtyKeys().take(LANE, 9)).hasSize(2);
    assertThat(ledger.dirtyKeys().unreadable(LANE)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 20_000})
  void theOutboxOutlastsACrashAndShowsToAViewer(int count) {
    reopen();
    for (int id = 0; id < count; id++) {
      ledger
          .pendingWrites()
          .add(
              LANE,
              Key.of(id),
              RecordWritePlan.Phase.UPSERT,
              Instant.ofEpochSecond(id),
              Instant.EPOCH);
    }
    ledger.pendingWrites().remove(LANE, Key.of(0));
    ledger.pendingWrites().park(LANE, Key.of(1), "too long");
    ledger
        .pendingWrites()
        .add(
            LANE,
            Key.of(2),
            RecordWritePlan.Phase.UPSERT,
            Instant.ofEpochSecond(99),
            Instant.EPOCH);
    ledger.commit();
    ledger.pendingWrites().remove(LANE, Key.of(2));
    reopen();
    Instant later = Instant.ofEpochSecond(count);
    assertThat(ledger.pendingWrites().due(LANE, RecordWritePlan.Phase.UPSERT, later, later, count))
        .extracting(PendingWriteQueue.Item::key)
        .isEqualTo(LongStream.range(2, count).mapToObj(Key::of).toList());
    try (Ledger viewer = view()) {
      assertThat(viewer.pendingWrites().countReady(LANE)).isEqualTo(count - 2);
      assertThat(viewer.pendingWrites().oldest(LANE)).contains(Instant.ofEpochSecond(2));
      assertThat(viewer.pendingWrites().parked(LANE)).hasSize(1);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3000})
  void aBacklogGrowsWithItsRecordsAndNotWithTheirChanges(int records) {
    reopen();
    for (int round = 0; round < 30; round++) {
      for (int id = 0; id < records; id++) {
        ledger
            .dirtyKeys()
            .add(LANE, new DirtyKeys.DirtyKey(Key.of(id), Instant.ofEpochSecond(round)));
      }
      ledger.commit();
    }
    assertThat(ledger.dirtyKeys().countReady(LANE)).isBetween((long) records, 2L * records);
  }

  @Test
  void aKeyOfAnyLengthAndTextWithANulAreKeptAndMoved() {
    reopen();
    Key key =
        Key.of(
            new Value.Text(
                new Random(1)
                    .ints(9000, 'a', 'z')
                    .mapToObj(Character::toString)
                    .collect(joining())));
    BackReferences.BackReference reference = new BackReferences.BackReference("lines", key, false);
    ledger.records().put(1, key, state(1, false));
    ledger.backReferences().replace(LANE, Map.of(key, Set.of(reference)));
    ledger.dirtyKeys().holdUnreadable(LANE, new DirtyKeys.DirtyKey(key, Instant.EPOCH), "a\0b");
    ledger
        .pendingWrites()
        .add(LANE, key, RecordWritePlan.Phase.UPSERT, Instant.EPOCH, Instant.EPOCH);
    ledger.pendingWrites().park(LANE, key, "too long");
    try (Ledger elsewhere = Ledger.open(folder.resolve("elsewhere.db"))) {
      ledger.copyTo(elsewhere);
      elsewhere.copyTo(ledger);
    }
    reopen();
    assertThat(ledger.records().get(1, key)).isEqualTo(state(1, false));
    assertThat(ledger.records().keysAfter(1, null, 9)).containsExactly(key);
    assertThat(ledger.records().keysAfter(1, key, 9)).isEmpty();
    assertThat(ledger.backReferences().recordsContaining(LANE, List.of(reference)))
        .isEqualTo(Map.of(key, Set.of(reference)));
    assertThat(ledger.pendingWrites().parked(LANE))
        .extracting(ParkedRecordInfo::key)
        .containsExactly(key);
    assertThat(ledger.dirtyKeys().unreadable(LANE).get(0).reason()).matches("a.b");
    ledger.records().put(1, Key.of(2), state(2, false));
    ledger.commit();
    try (Ledger viewer = view()) {
      assertThat(viewer.records().get(1, Key.of(2))).isEqualTo(state(2, false));
    }
  }

  @Test
  void aFrozenViewSeesNoLaterCommit() {
    reopen();
    try (Ledger frozen = view().frozen()) {
      assertThat(frozen.mappings().all()).isEmpty();
      ledger.mappings().add("orders");
      ledger.commit();
      assertThat(frozen.mappings().all()).isEmpty();
    }
    assertThat(ledger.mappings().add("lines").id()).isEqualTo(2);
  }

  @Test
  void journalsFlawsAndSwitchesOutlastARestart() {
    reopen();
    JournalState journal = ledger.journals().add("j", "m", new Place("ods", "t"));
    journal.start(Instant.EPOCH);
    journal.spool.add(
        List.of(
            new JournalSpool.Item(
                JournalSpool.Kind.INSERT,
                Key.of(1),
                Map.of("", new JournalSpool.JournalRow(Row.EMPTY, 7)),
                Instant.EPOCH,
                "")),
        false,
        Instant.EPOCH);
    journal.spool.seal(Instant.EPOCH);
    journal.intend(journal.spool.firstSealed(9).get(0).id(), 1);
    journal.finalizeWrite(true, Instant.EPOCH);
    InvalidValueTable.InvalidValue invalidValue =
        new InvalidValueTable.InvalidValue(
            Key.of(1), "born", new Value.Invalid("x", "^A", "no date", true));
    ledger.invalidValues().replace(LANE, List.of(Key.of(1)), List.of(invalidValue), Instant.EPOCH);
    ledger.switches().add(new SwitchedMappingTable.SwitchedMapping("m", "t", "", Instant.EPOCH));
    ledger.commit();
    reopen();
    JournalState found = ledger.journals().all().get(0);
    assertThat(found.seq()).isEqualTo(1);
    assertThat(found.spool.count()).isZero();
    assertThat(found.fingerprints.of(List.of(Key.of(1))))
        .isEqualTo(Map.of(Key.of(1), Map.of("", 7L)));
    assertThat(ledger.invalidValues().page(LANE, 0, 9))
        .extracting(InvalidValueTable.LoggedInvalidValue::invalidValue)
        .containsExactly(invalidValue);
    assertThat(ledger.switches().all()).hasSize(1);
  }
}
