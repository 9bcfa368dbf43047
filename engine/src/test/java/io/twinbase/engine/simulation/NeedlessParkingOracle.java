package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Checks that no record is parked at rest which its store would accept, alone or together with
 * other parked records. It tries the writes on a copy of the tables.
 */
record NeedlessParkingOracle(SimulatedEnvironment environment) {
  /** By mapping, the column that refers to another mapping's records. */
  private static final Map<String, Reference> REFERENCES =
      Map.of(
          "orders",
          new Reference("customer_id", "customers"),
          "books",
          new Reference("shelf_id", "shelves"));

  private record Reference(String column, String parent) {}

  void check(LedgerContents ledger) {
    List<LedgerContents.Parked> parked =
        ledger.parked().stream().filter(each -> !awaitsPerson(each, ledger)).distinct().toList();
    if (!parked.isEmpty()) {
      environment.trace.reach(SimulationTrace.Milestone.PARKING_CHECKED);
    }
    // Only these mappings have constraints that a document can break.
    assertThat(parked.stream().filter(each -> !REFERENCES.containsKey(each.mapping())))
        .as("needlessly parked records")
        .isEmpty();
    for (int subset = 1; subset < 1 << parked.size(); subset++) {
      List<LedgerContents.Parked> together =
          BitSet.valueOf(new long[] {subset}).stream().mapToObj(parked::get).toList();
      assertThat(wouldAccept(together)).as("needlessly parked records: %s", together).isFalse();
    }
  }

  /** While a record or its parent is in an open conflict, the version to write is not known. */
  private boolean awaitsPerson(LedgerContents.Parked parked, LedgerContents ledger) {
    Reference reference = REFERENCES.get(parked.mapping());
    return ledger.hasOpenConflict(parked.mapping(), parked.key())
        || (reference != null
            && Stream.of(environment.servers.first(), environment.servers.second())
                .flatMap(
                    server ->
                        Stream.ofNullable(server.contents().of(parked.mapping()).get(parked.key())))
                .anyMatch(
                    row ->
                        ledger.hasOpenConflict(
                            reference.parent(), Key.of(row.get(reference.column())))));
  }

  private boolean wouldAccept(List<LedgerContents.Parked> records) {
    MemoryServerContents tables = environment.servers.first().contents();
    MemoryServerContents documents = environment.servers.second().contents();
    records.forEach(parked -> delete(tables, parked.mapping(), parked.key()));
    boolean keysAreFree = true;
    for (LedgerContents.Parked parked : records) {
      // A restore from the trash is in no document yet.
      Row document =
          parked.restored() != null
              ? parked.restored()
              : documents.of(parked.mapping()).get(parked.key());
      keysAreFree &=
          document == null
              || insert(
                  tables, parked.mapping(), document.with(Row.of(List.of("id"), parked.key())));
    }
    return keysAreFree && environment.servers.first().accepts(tables);
  }

  private static void delete(MemoryServerContents tables, String table, Key key) {
    tables.of(table).remove(key);
    SimulatedShopSchema.embedOf(table)
        .ifPresent(
            embed ->
                embed
                    .rowsUnder(tables, key)
                    .forEach(row -> delete(tables, embed.table(), Key.of(row.get("id")))));
  }

  /** Returns false if the key of the row, or of a row under it, is taken. */
  private static boolean insert(MemoryServerContents tables, String table, Row row) {
    return tables.of(table).putIfAbsent(Key.of(row.get("id")), row) == null
        && SimulatedShopSchema.embedOf(table).stream()
            .allMatch(
                embed ->
                    SimulatedShopSchema.elements(row, embed.table()).stream()
                        .allMatch(
                            element ->
                                insert(
                                    tables,
                                    embed.table(),
                                    element.with(embed.parentColumn(), row.get("id")))));
  }
}
