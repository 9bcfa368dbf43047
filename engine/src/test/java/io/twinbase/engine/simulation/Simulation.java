package io.twinbase.engine.simulation;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.config.Config;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.engine.ledger.DeletedRecord;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Shelter;
import io.twinbase.engine.report.ConflictReport;
import io.twinbase.engine.report.ConflictReports;
import io.twinbase.engine.report.Holdups;
import io.twinbase.engine.report.Page;
import io.twinbase.engine.report.ParkedReport;
import io.twinbase.engine.report.ParkedReports;
import io.twinbase.engine.report.Status;
import io.twinbase.engine.report.StatusReport;
import io.twinbase.engine.report.TrashReports;
import io.twinbase.engine.sync.Request;
import io.twinbase.engine.sync.Session;
import io.twinbase.testkit.memory.Contents;
import io.twinbase.testkit.memory.MemoryServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/** One seeded run of the real engine, with its real ledger, over stores in memory. */
final class Simulation {
  private static final int EDITS = 120;

  private final World world;
  private final Witness witness;
  private final MemoryServer sql;
  private final MemoryServer docs;
  private final Config config;
  private final Shelter shelter;
  private final Dial dial;
  private final Machine machine;
  private final OwnershipOracle ownership;
  private final RiskyHistories risks;
  private int edits;
  private boolean anyDropped;

  Simulation(long seed, Path folder, Shelter shelter) throws IOException {
    world = new World(seed);
    witness = new Witness(world.random);
    sql = world.servers.first();
    docs = world.servers.second();
    config = Shop.load(folder, Shop.WITH_EXCLUDED_COLUMNS);
    this.shelter = shelter;
    machine = new Machine(world, config, shelter);
    dial = new Dial(world, witness, shelter);
    ownership = new OwnershipOracle(world);
    risks = new RiskyHistories(world, witness, ownership);
    Shop.create(sql);
    Shop.addExcludedColumns(sql);
  }

  void run() {
    // Some runs make their first copy in the storm.
    boolean copied = world.chance(0.7);
    if (copied) {
      machine.settle(null);
    }
    // Others stop early, and stay on the dial, so that many end in the middle of a contest for it.
    boolean dialOnly = copied && world.chance(0.5);
    int wanted = dialOnly ? 3 + world.random.nextInt(10) : EDITS;
    // An edit whose event is dropped has no time, so it cannot win the contest for the dial.
    if (!dialOnly && world.chance(0.5)) {
      dropEvents(world.chance(0.5) ? 0.05 : 0.5, wanted);
    }
    world.storm(() -> edit(dialOnly, wanted));
    while (edits < wanted) {
      machine.survive(Session::work);
      if (!dialOnly && world.chance(0.03)) {
        interrupt();
      }
      if (!dialOnly && world.chance(0.05)) {
        // The next background pass is due at once.
        world.advance(Duration.ofMinutes(1));
      }
      if (dialOnly && machine.isUp() && edits < wanted && world.chance(0.5) && dial.revert()) {
        edits++;
      }
    }
    world.calm();
    if (anyDropped) {
      // A new process tests the feeds at once.
      kill();
    }
    machine.settle(null);
    if (dialOnly) {
      dial.check();
    }
    ownership.checkOrders(conflicts());
    mendWhatNeedsAPerson();
    check();
  }

  /** Has both feeds leave out a share of their changes and heartbeats, until the storm is over. */
  private void dropEvents(double share, int wanted) {
    for (MemoryServer server : List.of(sql, docs)) {
      new FeedTrouble(server).drops =
          event -> {
            boolean dropped = edits < wanted && world.chance(share);
            anyDropped |= dropped;
            return dropped;
          };
    }
    kill();
  }

  /** A person acts in the middle of the storm, and maybe of the copy. */
  private void interrupt() {
    Request request =
        world.random.nextBoolean()
            ? new Request.Retry(null)
            : new Request.Prefer(
                null, world.random.nextBoolean() ? "sql" : "docs", world.random.nextInt(50));
    machine.survive(
        session -> {
          session.interpose(request);
          session.passOnChanges();
        });
  }

  private void edit(boolean dialOnly, int wanted) {
    if (edits++ >= wanted) {
      return;
    }
    if (dialOnly) {
      dial.turn();
    } else if (world.chance(0.3)) {
      risks.act();
    } else if (world.random.nextBoolean()) {
      ownership.change(FIRST, new SqlApplication(witness)::act);
    } else {
      ownership.change(SECOND, new DocumentApplication(witness)::act);
    }
  }

  private void mendWhatNeedsAPerson() {
    for (int round = 0; round < 10 && status().needsPerson(); round++) {
      machine.settle(world.random.nextBoolean() ? "sql" : "docs");
      for (ParkedReport parked : parked()) {
        ownership.change(
            SECOND,
            documents ->
                new DocumentApplication(witness).dropLines(documents, Key.of(parked.key())));
      }
      machine.settle(null);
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
    Contents tables = sql.contents();
    assertThat(status().mappings())
        .allSatisfy(
            mapping ->
                assertThat(mapping.records())
                    .as(mapping.name())
                    .isEqualTo(tables.of(mapping.name()).size()));
    Contents mirrored = Shop.asTables(docs.contents());
    for (String table : List.of("customers", "orders", "lines", "parts", "dials")) {
      assertThat(mirrored.of(table).keySet()).as(table).isEqualTo(tables.of(table).keySet());
      // An answer to a copy or to another answer is only recorded.
      tables
          .of(table)
          .forEach(
              (key, row) ->
                  assertThat(row.differences(mirrored.of(table).get(key)))
                      .as("%s %s", table, key)
                      .isSubsetOf("revision", Shop.EXCLUDED, Shop.UNMAPPED));
    }
    for (Row order : docs.contents().of("orders").values()) {
      assertThat(order.get("customer"))
          .isEqualTo(
              new Value.Struct(
                  tables.of("customers").get(Key.of(order.get("customer_id"))).values()));
    }
    witness.check(tables, conflicts());
    witness.checkUnmapped(List.of(tables, docs.contents(), conflicts(), trash()).toString());
    ownership.checkLines(tables);
    if (!anyDropped) {
      // Only a feed can tell a reused key from an edit.
      witness.checkGenerations(tables);
    }

    long writes = sql.commits() + docs.commits();
    kill();
    machine.settle(null);
    assertThat(sql.commits() + docs.commits()).as("writes at rest").isEqualTo(writes);
  }

  private List<ConflictReport> conflicts() {
    return report(
        ledger -> new ConflictReports(config, ledger).all(ConflictReports.Filter.ALL).toList());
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
    return report(ledger -> StatusReport.of(config, ledger, true, Holdups.NONE, List.of()));
  }

  private List<ParkedReport> parked() {
    return report(ledger -> new ParkedReports(config, ledger, null).all().toList());
  }

  private <T> T report(Function<Ledger, T> reading) {
    try (Ledger ledger = shelter.view().frozen()) {
      return reading.apply(ledger);
    }
  }

  void kill() {
    machine.kill();
  }
}
