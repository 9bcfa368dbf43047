package io.twinbase.engine.simulation;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.config.Config;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.engine.report.ConflictReport;
import io.twinbase.engine.report.ConflictReportReader;
import io.twinbase.engine.report.Page;
import io.twinbase.engine.report.ParkedReport;
import io.twinbase.engine.report.ParkedReportReader;
import io.twinbase.engine.report.Status;
import io.twinbase.engine.report.StatusCalculator;
import io.twinbase.engine.report.SyncBlockers;
import io.twinbase.engine.report.TrashReports;
import io.twinbase.engine.request.Request;
import io.twinbase.engine.session.Session;
import io.twinbase.ledger.DeletedRecord;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.TestLedgerLocation;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemorySnapshot;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/** One seeded run of the real engine, with its real ledger, over stores in memory. */
final class Simulation {
  private static final int EDITS = 120;

  private final SimulatedEnvironment environment;
  private final LostWriteOracle lostWriteOracle;
  private final MemoryServer sql;
  private final MemoryServer docs;
  private final Config config;
  private final TestLedgerLocation ledgerLocation;
  private final LastWriteWinsOracle lastWriteOracle;
  private final SimulatedEngineProcess engineProcess;
  private final OwnershipOracle ownership;
  private final RiskyOperationGenerator risks;
  private int edits;
  private boolean anyDropped;

  Simulation(long seed, Path folder, TestLedgerLocation ledgerLocation) throws IOException {
    environment = new SimulatedEnvironment(seed);
    lostWriteOracle = new LostWriteOracle(environment.random);
    sql = environment.servers.first();
    docs = environment.servers.second();
    config = SimulatedShopSchema.load(folder, SimulatedShopSchema.WITH_EXCLUDED_COLUMNS);
    this.ledgerLocation = ledgerLocation;
    engineProcess = new SimulatedEngineProcess(environment, config, ledgerLocation);
    lastWriteOracle = new LastWriteWinsOracle(environment, lostWriteOracle, ledgerLocation);
    ownership = new OwnershipOracle(environment);
    risks = new RiskyOperationGenerator(environment, lostWriteOracle, ownership);
    SimulatedShopSchema.create(sql);
    SimulatedShopSchema.addExcludedColumns(sql);
  }

  void run() {
    // Some runs make their initial copy while faults are being injected.
    boolean copied = environment.chance(0.7);
    if (copied) {
      engineProcess.settle(null);
    }
    // Other runs stop early and edit only the dial, so that many end during concurrent edits to it.
    boolean dialOnly = copied && environment.chance(0.5);
    int wanted = dialOnly ? 3 + environment.random.nextInt(10) : EDITS;
    // An edit whose event is dropped has no time, so it could not win a conflict on the dial.
    if (!dialOnly && environment.chance(0.5)) {
      dropEvents(environment.chance(0.5) ? 0.05 : 0.5, wanted);
    }
    environment.startFaults(() -> edit(dialOnly, wanted));
    while (edits < wanted) {
      engineProcess.survive(Session::work);
      if (!dialOnly && environment.chance(0.03)) {
        interrupt();
      }
      if (!dialOnly && environment.chance(0.05)) {
        // The next background pass is due at once.
        environment.advance(Duration.ofMinutes(1));
      }
      if (dialOnly
          && engineProcess.isUp()
          && edits < wanted
          && environment.chance(0.5)
          && lastWriteOracle.revert()) {
        edits++;
      }
    }
    environment.stopFaults();
    if (anyDropped) {
      // A new process tests the feeds at once.
      kill();
    }
    engineProcess.settle(null);
    if (dialOnly) {
      lastWriteOracle.check();
    }
    ownership.checkOrders(conflicts());
    fixWhatNeedsAttention();
    check();
  }

  /**
   * Makes both feeds drop a share of their changes and heartbeats, until the faulty phase is over.
   */
  private void dropEvents(double share, int wanted) {
    for (MemoryServer server : List.of(sql, docs)) {
      new FeedFaultInjector(server).drops =
          event -> {
            boolean dropped = edits < wanted && environment.chance(share);
            anyDropped |= dropped;
            return dropped;
          };
    }
    kill();
  }

  /** A user makes a request during the faults, and perhaps during the initial copy. */
  private void interrupt() {
    Request request =
        environment.random.nextBoolean()
            ? new Request.Retry(null)
            : new Request.Prefer(
                null,
                environment.random.nextBoolean() ? "sql" : "docs",
                environment.random.nextInt(50));
    engineProcess.survive(
        session -> {
          session.executeBetweenTurns(request);
          session.replicateLiveChanges();
        });
  }

  private void edit(boolean dialOnly, int wanted) {
    if (edits++ >= wanted) {
      return;
    }
    if (dialOnly) {
      lastWriteOracle.turn();
    } else if (environment.chance(0.3)) {
      risks.act();
    } else if (environment.random.nextBoolean()) {
      ownership.change(FIRST, new SimulatedSqlApplication(lostWriteOracle)::act);
    } else {
      ownership.change(SECOND, new SimulatedDocumentApplication(lostWriteOracle)::act);
    }
  }

  private void fixWhatNeedsAttention() {
    for (int round = 0; round < 10 && status().needsPerson(); round++) {
      engineProcess.settle(environment.random.nextBoolean() ? "sql" : "docs");
      for (ParkedReport parked : parked()) {
        ownership.change(
            SECOND,
            documents ->
                new SimulatedDocumentApplication(lostWriteOracle)
                    .dropLines(documents, Key.of(parked.key())));
      }
      engineProcess.settle(null);
    }
  }

  private void check() {
    assertThat(parked()).isEmpty();
    assertThat(status().isInStep()).isTrue();
    if (!anyDropped) {
      assertThat(status().mappings())
          .as("false alarms")
          .allMatch(mapping -> mapping.audit().missedChanges() == 0);
    }
    MemorySnapshot tables = sql.contents();
    assertThat(status().mappings())
        .allSatisfy(
            mapping ->
                assertThat(mapping.records())
                    .as(mapping.name())
                    .isEqualTo(tables.of(mapping.name()).size()));
    MemorySnapshot mirrored = SimulatedShopSchema.asTables(docs.contents());
    for (String table : List.of("customers", "orders", "lines", "parts", "dials")) {
      assertThat(mirrored.of(table).keySet()).as(table).isEqualTo(tables.of(table).keySet());
      // A store-generated change is only recorded if the initial copy or another store-generated
      // change caused it.
      tables
          .of(table)
          .forEach(
              (key, row) ->
                  assertThat(row.differences(mirrored.of(table).get(key)))
                      .as("%s %s", table, key)
                      .isSubsetOf(
                          "revision", SimulatedShopSchema.EXCLUDED, SimulatedShopSchema.UNMAPPED));
    }
    for (Row order : docs.contents().of("orders").values()) {
      assertThat(order.get("customer"))
          .isEqualTo(
              new Value.Struct(
                  tables.of("customers").get(Key.of(order.get("customer_id"))).values()));
    }
    lostWriteOracle.check(tables, conflicts());
    lostWriteOracle.checkUnmapped(
        List.of(tables, docs.contents(), conflicts(), trash()).toString());
    ownership.checkLines(tables);
    if (!anyDropped) {
      // Only a feed can tell a reused key from an edit.
      lostWriteOracle.checkGenerations(tables);
    }

    long writes = sql.commits() + docs.commits();
    kill();
    engineProcess.settle(null);
    assertThat(sql.commits() + docs.commits()).as("writes at rest").isEqualTo(writes);
  }

  private List<ConflictReport> conflicts() {
    return report(
        ledger ->
            new ConflictReportReader(config, ledger).all(ConflictReportReader.Filter.ALL).toList());
  }

  /** Reports hide excluded values, so this reads the items themselves. */
  private List<DeletedRecord> trash() {
    return report(
        ledger -> {
          TrashReports trash = new TrashReports(config, ledger);
          return trash
              .page(TrashReports.Filter.ALL, new Page.Range(0, Integer.MAX_VALUE))
              .items()
              .stream()
              .flatMap(item -> ledger.trash().content(item.id()).stream())
              .toList();
        });
  }

  private Status status() {
    return report(
        ledger -> StatusCalculator.of(config, ledger, true, SyncBlockers.NONE, List.of()));
  }

  private List<ParkedReport> parked() {
    return report(ledger -> new ParkedReportReader(config, ledger, null).all().toList());
  }

  private <T> T report(Function<Ledger, T> reading) {
    try (Ledger ledger = ledgerLocation.view().frozen()) {
      return reading.apply(ledger);
    }
  }

  void kill() {
    engineProcess.kill();
  }
}
