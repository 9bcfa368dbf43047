package io.twinbase.engine.simulation;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static io.twinbase.core.value.Value.Null.NULL;
import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.varchar;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** A table with a journal, which must have each state of a row once and in order, or else a gap. */
final class JournalWorkload implements Workload {
  private static final int METERS = 4;

  private final SimulatedEnvironment environment;
  private final MemoryServer sql;
  private final Map<Key, List<Value>> states = new TreeMap<>();
  private int edits;

  JournalWorkload(SimulatedEnvironment environment) {
    this.environment = environment;
    sql = environment.servers.first();
    sql.define(TestValues.table("meters", List.of(), integer("id"), varchar("text")));
    // The journal also has the rows that Twinbase writes for the documents' edits.
    sql.addListener(
        (writer, before, after) ->
            after.changesSince(before).stream()
                .filter(address -> address.dataset().equals("meters"))
                .forEach(
                    address ->
                        states
                            .computeIfAbsent(address.key(), unused -> new ArrayList<>())
                            .add(requireNonNullElse(after.at(address), Row.EMPTY).get("text"))));
  }

  @Override
  public String mappings() {
    return "  meters: {between: [sql.meters, docs.meters], journal: sql.history}\n";
  }

  @Override
  public void edit() {
    Side side = environment.chance(0.7) ? FIRST : SECOND;
    Key key = Key.of(environment.random.nextInt(METERS));
    environment
        .servers
        .get(side)
        .change(
            contents -> {
              if (contents.of("meters").remove(key) == null || environment.chance(0.7)) {
                contents
                    .of("meters")
                    .put(
                        key,
                        Row.of(List.of(side == FIRST ? "id" : "_id"), key)
                            .with("text", TestValues.text("m" + ++edits)));
              }
            });
  }

  @Override
  public void check(LedgerContents ledger) {
    SimulatedShopSchema.assertMirrored(sql, environment.servers.second(), "meters");
    List<Row> journal = List.copyOf(sql.contents().of("history").values());
    assertThat(journal)
        .extracting(row -> row.get("_seq"))
        .isEqualTo(LongStream.rangeClosed(1, journal.size()).mapToObj(Value.Int::new).toList());
    boolean hasGap =
        journal.stream().anyMatch(row -> row.get("_op").equals(TestValues.text("gap")));
    if (!journal.isEmpty()) {
      environment.trace.reach(
          hasGap
              ? SimulationTrace.Milestone.JOURNAL_GAP
              : SimulationTrace.Milestone.JOURNAL_WRITTEN);
    }
    states.forEach(
        (key, all) -> {
          List<Value> written =
              journal.stream()
                  .filter(row -> row.key(List.of("id")).equals(key))
                  .map(row -> row.get("text"))
                  .toList();
          assertThat(written.isEmpty() ? NULL : written.get(written.size() - 1))
              .as("the last journal row of %s", key)
              .isEqualTo(all.get(all.size() - 1));
          if (hasGap) {
            assertThat(isSubsequence(written, all))
                .as("%s has some of %s, in order", written, all)
                .isTrue();
          } else {
            assertThat(all)
                .as("from its first journal row on, %s lacks no state", key)
                .endsWith(written.isEmpty() ? new Value[] {NULL} : written.toArray(Value[]::new));
          }
        });
  }

  private static boolean isSubsequence(List<Value> some, List<Value> all) {
    int matched = 0;
    for (Value value : all) {
      matched += matched < some.size() && some.get(matched).equals(value) ? 1 : 0;
    }
    return matched == some.size();
  }
}
