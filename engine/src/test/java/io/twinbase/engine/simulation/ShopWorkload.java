package io.twinbase.engine.simulation;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.util.List;
import java.util.stream.IntStream;

/** Orders with nested lines, a sum and a customer, which applications edit on both sides. */
final class ShopWorkload implements Workload {
  private static final String MAPPINGS =
      SimulatedShopSchema.WITH_EXCLUDED_COLUMNS.substring(
          SimulatedShopSchema.WITH_EXCLUDED_COLUMNS.indexOf("  orders:"));

  private final SimulatedEnvironment environment;
  private final SimulationPlan plan;
  private final LostWriteOracle lostWriteOracle;
  private final OwnershipOracle ownership;
  private final RiskyOperationGenerator risks;
  private Variant variant = Variant.USUAL;

  /** The forms of the orders' mapping. Each replaces one piece of the usual form. */
  enum Variant {
    USUAL("", ""),
    WITHOUT_MEMO("    exclude: [secret]", "    exclude: [secret, memo]"),
    WITHOUT_CUSTOMER("      customer: {table: customers}\n", ""),
    MANUAL_CONFLICTS("    merge:", "    conflicts: manual\n    merge:"),
    DOCUMENTS_WIN("    merge:", "    conflicts: docs\n    merge:");

    private final String usual;
    private final String changed;

    Variant(String usual, String changed) {
      this.usual = usual;
      this.changed = changed;
    }
  }

  ShopWorkload(
      SimulatedEnvironment environment, SimulationPlan plan, LostWriteOracle lostWriteOracle) {
    this.environment = environment;
    this.plan = plan;
    this.lostWriteOracle = lostWriteOracle;
    ownership = new OwnershipOracle(environment);
    risks = new RiskyOperationGenerator(environment, lostWriteOracle, ownership);
    SimulatedShopSchema.create(environment.servers.first());
    SimulatedShopSchema.addExcludedColumns(environment.servers.first());
  }

  @Override
  public String mappings() {
    return MAPPINGS.replace(variant.usual, variant.changed);
  }

  /**
   * A field that is mapped again is compared like two edits, so a difference in it is a conflict.
   */
  void changeMapping(Variant next, FalseConflictOracle falseConflicts) {
    if (variant == Variant.WITHOUT_MEMO || variant == Variant.WITHOUT_CUSTOMER) {
      FieldPath field =
          variant == Variant.WITHOUT_MEMO
              ? new FieldPath(RowPath.ROOT, "memo")
              : FalseConflictOracle.READ_ONLY_COPY;
      IntStream.rangeClosed(1, SimulatedShopSchema.ORDERS)
          .forEach(id -> falseConflicts.countAsEditOnBothSides("orders", Key.of(id), field));
    }
    variant = next;
    environment.trace.add("the mapping is now " + next);
  }

  @Override
  public void edit() {
    if (environment.chance(0.3)) {
      risks.act();
    } else if (environment.random.nextBoolean()) {
      ownership.change(FIRST, new SimulatedSqlApplication(lostWriteOracle)::act);
    } else {
      ownership.change(SECOND, new SimulatedDocumentApplication(lostWriteOracle)::act);
    }
  }

  void checkOrdersOfContestedCustomers(LedgerContents ledger) {
    ownership.checkOrders(ledger);
  }

  @Override
  public void fix(LedgerContents.Parked parked) {
    if (parked.mapping().equals("orders")) {
      ownership.change(
          SECOND,
          documents ->
              new SimulatedDocumentApplication(lostWriteOracle).dropLines(documents, parked.key()));
    }
  }

  @Override
  public void check(LedgerContents ledger) {
    MemoryServerContents tables = environment.servers.first().contents();
    MemoryServerContents documents = environment.servers.second().contents();
    MemoryServerContents mirrored = SimulatedShopSchema.asTables(documents);
    for (String table : List.of("customers", "orders", "lines", "parts", "dials")) {
      assertThat(mirrored.of(table).keySet()).as(table).isEqualTo(tables.of(table).keySet());
      // The trigger's change to the revision is not always replicated back.
      tables
          .of(table)
          .forEach(
              (key, row) ->
                  assertThat(row.differences(mirrored.of(table).get(key)))
                      .as("%s %s", table, key)
                      .isSubsetOf(
                          "revision", SimulatedShopSchema.EXCLUDED, SimulatedShopSchema.UNMAPPED));
    }
    for (Row order : documents.of("orders").values()) {
      assertThat(order.get("customer"))
          .isEqualTo(
              new Value.Struct(
                  tables.of("customers").get(Key.of(order.get("customer_id"))).values()));
    }
    // While the memo is not mapped, a delete that takes a memo is no conflict, and the trash keeps
    // it.
    boolean memoMayBeInTrash = plan.has(SimulationPlan.Feature.CHANGED_MAPPINGS);
    lostWriteOracle.check(
        tables, ledger.conflicts() + (memoMayBeInTrash ? ledger.trash().toString() : ""));
    lostWriteOracle.checkUnmapped(List.of(tables, documents, ledger).toString());
    ownership.checkLines(tables);
    if (plan.announcesEveryDelete()) {
      lostWriteOracle.checkGenerations(tables);
    }
  }
}
