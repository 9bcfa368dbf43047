package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.config.Config;
import io.twinbase.core.value.Key;
import io.twinbase.engine.report.Status;
import io.twinbase.engine.report.TrashReport;
import io.twinbase.engine.request.UserRequest;
import io.twinbase.engine.session.SyncSession;
import io.twinbase.engine.simulation.SimulationPlan.Feature;
import io.twinbase.engine.simulation.SimulationTrace.Milestone;
import io.twinbase.ledger.TestLedgerLocation;
import io.twinbase.spi.FeedEvent;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerContents;
import io.twinbase.testkit.memory.SimulatedServerLimitation;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One seeded run of the real engine, with its real ledger, over stores in memory. Applications edit
 * while faults are injected. Then the sync comes to rest, a user deals with what needs attention,
 * and the oracles check the result.
 */
final class Simulation implements AutoCloseable {
  private static final int EDITS = 120;
  private static final List<String> COMPARED_MAPPINGS =
      List.of("orders", "customers", "dials", "books", "shelves", "meters", "posts");

  /** Longer than any back-off, so a record that is still parked afterwards would stay parked. */
  private static final Duration REST = Duration.ofMinutes(20);

  final SimulatedEnvironment environment;
  private final SimulationPlan plan;
  private final Path folder;
  private final MemoryServer sql;
  private final MemoryServer docs;
  private final ShopWorkload shop;
  private final List<Workload> workloads = new ArrayList<>();
  private final Optional<OfflineClientWorkload> client;
  private final LostWriteOracle lostWriteOracle;
  private final LastWriteWinsOracle lastWriteOracle;
  private final FalseConflictOracle falseConflicts;
  private final SimulatedEngineProcess engineProcess;
  private int editsLeft;

  Simulation(SimulationPlan plan, Path folder, TestLedgerLocation ledgerLocation)
      throws IOException {
    this.plan = plan;
    this.folder = folder;
    environment = new SimulatedEnvironment(plan.seed());
    sql = environment.servers.first();
    docs = environment.servers.second();
    environment.trace.add(plan);
    environment.trace.watch("sql", sql);
    environment.trace.watch("docs", docs);
    falseConflicts =
        new FalseConflictOracle(
            environment, environment.servers, SimulatedShopSchema.WRITER, COMPARED_MAPPINGS);
    lostWriteOracle = new LostWriteOracle(environment.random);
    lastWriteOracle = new LastWriteWinsOracle(environment, lostWriteOracle, ledgerLocation);
    shop = new ShopWorkload(environment, plan, lostWriteOracle);
    client =
        plan.has(Feature.OFFLINE_CLIENT)
            ? Optional.of(new OfflineClientWorkload(environment, folder))
            : Optional.empty();
    addFeatures();
    engineProcess = new SimulatedEngineProcess(environment, loadConfig(), ledgerLocation);
  }

  Simulation(SimulationPlan plan, Path folder) throws IOException {
    this(plan, folder, new TestLedgerLocation.InFile(folder.resolve("ledger.db")));
  }

  private void addFeatures() {
    workloads.add(shop);
    client.ifPresent(workloads::add);
    if (plan.has(Feature.GENERATED_KEYS)) {
      workloads.add(new GeneratedKeysWorkload(environment, /* ordered= */ plan.seed() % 2 == 0));
    }
    if (plan.has(Feature.JOURNAL)) {
      workloads.add(new JournalWorkload(environment));
    }
    if (plan.has(Feature.SILENT_CASCADES)) {
      workloads.add(new CascadeWorkload(environment, lostWriteOracle));
    }
    if (plan.has(Feature.PARTIAL_BATCHES)) {
      docs.enable(SimulatedServerLimitation.NO_TRANSACTIONS);
    }
    if (plan.has(Feature.POLLING)) {
      // A journal's source needs a log.
      (plan.has(Feature.JOURNAL) || environment.random.nextBoolean() ? docs : sql)
          .enable(SimulatedServerLimitation.POLLED);
    }
  }

  private Config loadConfig() throws IOException {
    return SimulatedShopSchema.load(
        folder,
        "name: simulation\nstores: {sql: 'memory:', docs: 'memory:'}\nmappings:\n"
            + workloads.stream().map(Workload::mappings).collect(Collectors.joining()));
  }

  SimulationTrace run() throws IOException {
    if (plan.copiesFirst()) {
      settle(null);
    }
    editUnderFaults();
    comeToRest();
    if (plan.dialOnly()) {
      lastWriteOracle.check();
    }
    shop.checkOrdersOfContestedCustomers(engineProcess.ledgerContents());
    fixWhatNeedsAttention();
    check();
    environment.trace.incidents.addAll(sql.incidents());
    environment.trace.incidents.addAll(docs.incidents());
    return environment.trace;
  }

  private void editUnderFaults() throws IOException {
    editsLeft = plan.dialOnly() ? 3 + environment.random.nextInt(10) : EDITS;
    if (plan.has(Feature.DROPPED_EVENTS)) {
      dropEvents(environment.chance(0.5) ? 0.05 : 0.5);
    }
    environment.startFaults(this::edit);
    while (editsLeft > 0) {
      engineProcess.survive(SyncSession::work);
      if (client.isPresent()) {
        client.get().work();
      }
      if (!plan.dialOnly()) {
        interfere();
      } else if (engineProcess.isUp() && editsLeft > 0 && lastWriteOracle.revert()) {
        // The revert often stays the last edit, because a later edit would hide its loss.
        editsLeft = environment.chance(0.5) ? 0 : editsLeft - 1;
      }
    }
    environment.stopFaults();
    environment.trace.add("the faults have ended");
    if (plan.has(Feature.CHANGED_MAPPINGS)) {
      changeMapping(ShopWorkload.Variant.USUAL);
    }
    if (plan.has(Feature.DROPPED_EVENTS)) {
      // A new process tests the feeds at once.
      engineProcess.kill();
    }
  }

  private void edit() {
    if (editsLeft <= 0) {
      return;
    }
    editsLeft--;
    if (plan.dialOnly()) {
      lastWriteOracle.turn();
    } else {
      (environment.chance(0.4) ? shop : lostWriteOracle.pick(workloads).orElseThrow()).edit();
    }
  }

  /** Has both feeds leave out a share of their changes and heartbeats, until the last edit. */
  private void dropEvents(double share) {
    for (MemoryServer server : List.of(sql, docs)) {
      new FeedFaultInjector(server).drops =
          event -> {
            boolean dropped =
                editsLeft > 0
                    && !(event instanceof FeedEvent.Image || event instanceof FeedEvent.HistoryLost)
                    && environment.chance(share);
            if (dropped) {
              environment.trace.reach(Milestone.EVENT_DROPPED);
            }
            return dropped;
          };
    }
    engineProcess.kill();
  }

  /** What users and servers do between two turns of the engine. */
  private void interfere() throws IOException {
    if (environment.chance(0.03)) {
      ask(
          environment.random.nextBoolean()
              ? new UserRequest.Retry(null)
              : new UserRequest.Prefer(null, anyStore(), environment.random.nextInt(50)));
    }
    if (environment.chance(0.05)) {
      // The next audit and key-only scan are due at once.
      environment.advance(Duration.ofMinutes(1));
    }
    if (plan.has(Feature.LOST_HISTORY) && environment.chance(0.08)) {
      String store = anyStore();
      environment.trace.add("the log of " + store + " is purged");
      (store.equals("sql") ? sql : docs).purgeLog();
    }
    if (plan.has(Feature.TRASH_RESTORES) && environment.chance(0.4)) {
      lostWriteOracle
          .pick(
              engineProcess.trashItems().stream()
                  .filter(item -> List.of("orders", "books").contains(item.mapping()))
                  .toList())
          .ifPresent(this::restore);
    }
    if (plan.has(Feature.CHANGED_MAPPINGS) && environment.chance(0.1)) {
      changeMapping(lostWriteOracle.pick(List.of(ShopWorkload.Variant.values())).orElseThrow());
    }
  }

  private String anyStore() {
    return environment.random.nextBoolean() ? "sql" : "docs";
  }

  private void restore(TrashReport item) {
    falseConflicts.noteTrashRestore(item.mapping(), Key.of(item.key()));
    try {
      ask(new UserRequest.Restore(List.of(item.id())));
      if (engineProcess.trashItems().stream().noneMatch(left -> left.id() == item.id())) {
        environment.trace.reach(Milestone.TRASH_RESTORED);
      }
    } catch (UserRequest.Declined declined) {
      environment.trace.add(declined.getMessage());
    }
  }

  private void ask(UserRequest request) {
    environment.trace.add(request);
    engineProcess.survive(
        session -> {
          session.executeBetweenTurns(request);
          session.replicateLiveChanges();
        });
  }

  private void changeMapping(ShopWorkload.Variant variant) throws IOException {
    String before = shop.mappings();
    shop.changeMapping(variant, falseConflicts);
    if (!shop.mappings().equals(before)) {
      environment.trace.reach(Milestone.MAPPING_CHANGED);
      engineProcess.reconfigure(loadConfig());
    }
  }

  /**
   * Lets the engine work as under {@code run}, where no request has it retry the parked records.
   */
  private void comeToRest() {
    client.ifPresent(OfflineClientWorkload::settle);
    for (int round = 0; round < 2; round++) {
      environment.advance(REST);
      engineProcess.survive(
          session -> {
            session.work();
            // A jump of the clock makes a key-only scan look slow, which puts off the next one.
            session.execute(new UserRequest.CatchUp());
            session.syncUntilCaughtUp();
            session.audit();
          });
    }
    client.ifPresent(OfflineClientWorkload::settle);
  }

  private void settle(String prefer) {
    engineProcess.settle(prefer);
    client.ifPresent(OfflineClientWorkload::settle);
  }

  private void fixWhatNeedsAttention() {
    for (int round = 0; round < 10 && engineProcess.status().needsPerson(); round++) {
      if (engineProcess.status().mappings().stream()
          .anyMatch(mapping -> mapping.paused() != null)) {
        assertThat(plan.announcesEveryDelete())
            .as(
                "a mapping pauses only for deletes that no feed announced: %s",
                engineProcess.status())
            .isFalse();
        ask(new UserRequest.Resume(null, UserRequest.Choice.ACCEPT_DELETES));
      } else {
        LedgerContents ledger = engineProcess.ledgerContents();
        new NeedlessParkingOracle(environment).check(ledger);
        if (ledger.conflicts().stream().anyMatch(LedgerContents.Logged::open)) {
          String store = anyStore();
          environment.trace.add("the open conflicts are settled for " + store);
          settle(store);
        } else {
          ledger.parked().forEach(this::fix);
        }
      }
      comeToRest();
    }
  }

  /** A restore that is refused has no document that could be corrected, so the user gives it up. */
  private void fix(LedgerContents.Parked parked) {
    if (parked.restored() != null && engineProcess.ledgerContents().parked().contains(parked)) {
      ask(new UserRequest.Discard(parked.id()));
    } else {
      workloads.forEach(workload -> workload.fix(parked));
    }
  }

  private void check() {
    LedgerContents ledger = engineProcess.ledgerContents();
    Status status = engineProcess.status();
    assertThat(ledger.parked()).isEmpty();
    assertThat(status.isInStep()).as("%s is in sync", status).isTrue();
    if (!plan.has(Feature.DROPPED_EVENTS)) {
      assertThat(status.mappings())
          .as("false alarms")
          .allMatch(mapping -> mapping.audit().missedChanges() == 0);
    }
    MemoryServerContents tables = sql.contents();
    assertThat(status.mappings())
        .allSatisfy(
            mapping ->
                assertThat(mapping.records())
                    .as(mapping.name())
                    .isEqualTo(tables.of(mapping.name()).size()));
    workloads.forEach(workload -> workload.check(ledger));
    falseConflicts.check(ledger);
    long writes = sql.commits() + docs.commits();
    engineProcess.kill();
    engineProcess.settle(null);
    assertThat(sql.commits() + docs.commits()).as("writes at rest").isEqualTo(writes);
  }

  /** The trace so far, with the conflict log and the parked records. */
  String describe() {
    LedgerContents ledger = engineProcess.ledgerContents();
    return Stream.of(List.of(environment.trace), ledger.conflicts(), ledger.parked())
        .flatMap(List::stream)
        .map(Object::toString)
        .collect(Collectors.joining("\n"));
  }

  @Override
  public void close() {
    engineProcess.kill();
    client.ifPresent(OfflineClientWorkload::kill);
  }
}
