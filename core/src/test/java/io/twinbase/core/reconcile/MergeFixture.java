package io.twinbase.core.reconcile;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.DocumentToRecordConverter;
import io.twinbase.core.mapping.DocumentValueCodec;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.EmbeddedRowKeyChanges;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Plays the history of one record through the merge rules, without an engine or a store.
 *
 * <p>{@link OrderMappingBuilder} describes the settings, and {@link RecordNotation} the records and
 * conflicts. A history is a list of steps, separated by semicolons. Each step is one second later
 * than the one before.
 *
 * <ul>
 *   <li>{@code shop EDITS} and {@code docs EDITS} commit one transaction. {@code a=5} sets a field,
 *       and inserts its row if need be. {@code -lines[7]} deletes a row, and {@code delete} the
 *       record. {@code lines=[]} empties an embed, and {@code lines=missing} leaves it out.
 *   <li>{@code trigger shop EDITS} has a store make those edits during each of Twinbase's writes.
 *   <li>{@code sync} reads both sides, and writes until nothing is pending. {@code copy} does the
 *       same as an initial copy, and {@code fill} as the scan after a field was added. {@code read
 *       shop} and {@code write shop} are single steps of it.
 *   <li>{@code take shop}, {@code value 42} and {@code value a=4 b=4} resolve the first open
 *       conflict, or else the first logged one.
 *   <li>{@code discard shop} and {@code undo shop} give up a side's pending changes.
 * </ul>
 */
final class MergeFixture {
  private static final int MOST_WRITE_ROUNDS = 5;

  private final Side readFirst;
  private final PerSide<StoredRecordFixture> stores;
  private final List<Conflict> logged = new ArrayList<>();
  private Mapping mapping;
  private RecordState state = RecordState.NONE;
  private Instant now = Instant.ofEpochSecond(1_000);

  private MergeFixture(String settings, Side readFirst) {
    mapping = OrderMappingBuilder.build(settings);
    this.readFirst = readFirst;
    stores = PerSide.from(side -> new StoredRecordFixture(mapping, side));
  }

  /** Starts with both sides holding a record, which may be {@code none}. */
  static MergeFixture inSync(String record, String settings) {
    return inSync(record, settings, Side.FIRST);
  }

  static MergeFixture inSync(String record, String settings, Side readFirst) {
    MergeFixture fixture = new MergeFixture(settings, readFirst);
    return record.equals("none")
        ? fixture
        : fixture.play(fixture.mapping.store(Side.FIRST) + " " + record + "; copy");
  }

  /**
   * Plays a history and a last sync, and checks the outcome. It does so twice, because the outcome
   * must not depend on which side a sync reads first.
   *
   * @param outcome what both sides hold, or {@code SHOP vs DOCS} if they differ
   * @param conflicts the logged and the open conflicts, in alphabetical order
   */
  static void assertOutcome(
      String record, String settings, String history, String outcome, String conflicts) {
    for (Side readFirst : Side.values()) {
      MergeFixture fixture = inSync(record, settings, readFirst).play(history + "; sync");
      assertThat(List.of(fixture.outcome(), fixture.conflicts()))
          .as("%s | %s | reading %s first", settings, history, fixture.mapping.store(readFirst))
          .isEqualTo(List.of(outcome, conflicts));
    }
  }

  MergeFixture play(String history) {
    for (String step : RecordNotation.split(history, ";")) {
      now = now.plusSeconds(1);
      List<String> words = RecordNotation.split(step, " ");
      switch (words.get(0)) {
        case "shop", "docs" -> stores.get(side(words.get(0))).commit(rest(words, 1), now);
        case "trigger" -> stores.get(side(words.get(1))).setTrigger(rest(words, 2));
        case "sync" -> sync(RecordReadFromOneSide.Mode.LIVE);
        case "copy" -> sync(RecordReadFromOneSide.Mode.COPYING);
        case "fill" -> sync(RecordReadFromOneSide.Mode.FILLING);
        case "read" -> read(side(words.get(1)), RecordReadFromOneSide.Mode.LIVE);
        case "write" -> write(side(words.get(1)));
        case "take" ->
            record(
                ManualConflictResolver.takeSide(
                    mapping, state, conflict(), side(words.get(1)), now));
        case "value" -> putValue(rest(words, 1));
        case "discard" ->
            record(ManualConflictResolver.discard(mapping, state, side(words.get(1))));
        case "undo" -> record(ManualConflictResolver.undo(mapping, state, side(words.get(1))));
        default -> throw new IllegalArgumentException("This step is unknown: " + step);
      }
    }
    return this;
  }

  private static String rest(List<String> words, int from) {
    return String.join(" ", words.subList(from, words.size()));
  }

  private void sync(RecordReadFromOneSide.Mode mode) {
    List<Side> sides = List.of(readFirst, readFirst.other());
    sides.forEach(side -> read(side, mode));
    for (int round = 0; round < MOST_WRITE_ROUNDS; round++) {
      sides.stream().filter(side -> state.hasPending(side)).forEachOrdered(this::write);
    }
    assertThat(state.hasAnyPending()).as("writes are still pending in %s", state).isFalse();
    if (state.isGoneEverywhere()) {
      state = RecordState.NONE;
    }
  }

  /** Runs the steps that the engine runs on a read, in the engine's order. */
  private void read(Side side, RecordReadFromOneSide.Mode mode) {
    StoredRecordFixture store = stores.get(side);
    RecordReadFromOneSide observation = store.read(now, mode);
    if (side != mapping.columnSide() && store.content().exists()) {
      List<RowPath> returned =
          MissingEmbedRowPreserver.returnedRows(mapping, state, store.missingEmbeds());
      state = MissingEmbedRowPreserver.reinstate(mapping, state, returned, store.content());
      record(
          MissingEmbedRowPreserver.retain(
              mapping, state, store.missingEmbeds(), observation.editedAt()));
    }
    KeyReuseDetector reuse = new KeyReuseDetector(mapping, state, observation);
    RecordMergeResult merged = RecordMerger.merge(mapping, state, observation);
    record(
        side == mapping.columnSide()
            ? merged
            : ReusedKeyDeleteInsertPlanner.afterMerge(mapping, reuse, merged, side.other()));
  }

  private void write(Side side) {
    RecordWritePlan plan = new RecordWritePlan(mapping, state, side);
    RecordContent current = stores.get(side).content();
    assertThat(plan.preconditionHolds(current)).as("the precondition holds").isTrue();
    RecordContent target = plan.applyTo(current);
    RecordContent readBack = stores.get(side).write(target);
    record(
        plan.finalizeWrite(
            plan.resultOf(current, target, readBack, EmbeddedRowKeyChanges.NONE), now, now));
  }

  private void putValue(String text) {
    Map<String, Value> fields = new LinkedHashMap<>();
    for (String word : text.contains("=") ? RecordNotation.split(text, " ") : List.<String>of()) {
      List<String> pair = RecordNotation.split(word, "=");
      fields.put(pair.get(0), RecordNotation.value(pair.get(1)));
    }
    Value value = fields.isEmpty() ? RecordNotation.value(text) : new Value.Struct(fields);
    DocumentToRecordConverter reader = new DocumentToRecordConverter(DocumentValueCodec.PLAIN);
    record(ManualConflictResolver.putValue(mapping, state, conflict(), reader, value, now));
  }

  /** Takes over the result of a transition. */
  void record(RecordMergeResult result) {
    state = result.state();
    logged.addAll(result.conflicts());
  }

  private Side side(String store) {
    return mapping.sideOf(store).orElseThrow();
  }

  private Stream<Conflict> openConflicts() {
    return state.openConflicts().keySet().stream().map(field -> state.openConflict(mapping, field));
  }

  /** Returns the first open conflict, or else the first logged one. */
  Conflict conflict() {
    return Stream.concat(openConflicts(), logged.stream()).findFirst().orElseThrow();
  }

  /** Takes over the result of a transition that logs no conflict. */
  void setState(RecordState next) {
    state = next;
  }

  RecordState state() {
    return state;
  }

  Mapping mapping() {
    return mapping;
  }

  /** Changes the mapping, and leaves the record's state as it is. */
  void configure(String settings) {
    mapping = OrderMappingBuilder.build(settings);
  }

  /** Syncs, and checks the outcome as {@link #assertOutcome} does. */
  void assertAfterSync(String outcome, String conflicts) {
    play("sync");
    assertThat(List.of(outcome(), conflicts())).isEqualTo(List.of(outcome, conflicts));
  }

  RecordWritePlan writePlan(String store) {
    return new RecordWritePlan(mapping, state, side(store));
  }

  RecordContent content(String store) {
    return stores.get(side(store)).content();
  }

  private String outcome() {
    String shop = RecordNotation.print(content("shop"));
    return content("shop").sameAs(content("docs"))
        ? shop
        : shop + " vs " + RecordNotation.print(content("docs"));
  }

  String conflicts() {
    return Stream.concat(
            logged.stream().map(conflict -> RecordNotation.print(mapping, conflict, "neither")),
            openConflicts().map(conflict -> RecordNotation.print(mapping, conflict, "open")))
        .sorted()
        .collect(joining("; "));
  }
}
