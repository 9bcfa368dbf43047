package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.cluster.SessionPartitioningRole;
import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Values;
import io.twinbase.engine.report.BlockingProblems;
import io.twinbase.engine.report.ConflictReport;
import io.twinbase.engine.report.ConflictReportReader;
import io.twinbase.engine.report.ParkedReport;
import io.twinbase.engine.report.ParkedReportReader;
import io.twinbase.engine.report.Status;
import io.twinbase.engine.report.StatusCalculator;
import io.twinbase.engine.session.SyncSession;
import io.twinbase.kernel.metrics.ProgressListener;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.runtime.SessionRestartException;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.Ledger;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/**
 * A base for tests on one table of notes in simulated time, where the only faults are those that a
 * test injects into the change feeds. As under {@code run}, a fault ends a session and the next
 * session begins.
 */
abstract class FaultFreeScenario {
  static final String TWO_WAY = "{between: [sql.notes, docs.notes]}";

  final SimulatedEnvironment environment = new SimulatedEnvironment(1);
  final MemoryServer sql = environment.servers.first();
  final MemoryServer docs = environment.servers.second();
  final FeedFaultInjector sqlFeed = new FeedFaultInjector(sql);
  final FeedFaultInjector docsFeed = new FeedFaultInjector(docs);

  /** What has ended each session. */
  final List<String> faults = new ArrayList<>();

  Runnable betweenTurns = () -> {};

  @TempDir private Path folder;
  private Config config;
  SyncMetrics metrics = new SyncMetrics(environment);
  private Ledger ledger;
  private SyncSession session;

  /** Creates the notes with the ids from 1, and makes the initial copy. */
  void copy(int notes, String mapping, String settings) throws IOException {
    sql.define(
        TestValues.table("notes", List.of(), TestValues.integer("id"), TestValues.varchar("text")));
    write(sql, "first", IntStream.rangeClosed(1, notes).toArray());
    configure("notes: " + mapping, settings);
    sync();
    assertThat(docs.contents().of("notes")).hasSize(notes);
  }

  /** The next session has these mappings, as after a reload. */
  void configure(String mappings, String settings) throws IOException {
    endSession();
    config =
        SimulatedShopSchema.load(
            folder,
            "name: simulation\nstores: {sql: 'memory:', docs: 'memory:'}\nmappings: {%s}\n%s"
                .formatted(mappings, settings));
  }

  void write(MemoryServer server, String text, int... ids) {
    server.change(
        contents -> {
          for (int id : ids) {
            Row key = Row.of(List.of(server == sql ? "id" : "_id"), Key.of(id));
            contents.of("notes").put(Key.of(id), key.with("text", TestValues.text(text)));
          }
        });
    server.publish();
  }

  void delete(MemoryServer server, int... ids) {
    server.change(
        contents -> IntStream.of(ids).mapToObj(Key::of).forEach(contents.of("notes")::remove));
    server.publish();
  }

  /** The text of a note, or null if the server lacks it. */
  String textOf(MemoryServer server, int id) {
    Row note = server.contents().of("notes").get(Key.of(id));
    return note == null ? null : Values.text(note.get("text"));
  }

  /** What the command {@code sync} does, in a session of its own. */
  void sync() {
    for (int before = -1; before < faults.size(); ) {
      before = faults.size();
      endSession();
      attempt(
          running -> {
            running.syncUntilCaughtUp();
            running.audit();
          });
    }
  }

  void runFor(Duration time) {
    Instant end = environment.now().plus(time);
    while (environment.now().isBefore(end)) {
      attempt(SyncSession::work);
    }
  }

  /** Runs until the condition holds, and returns how long that took in simulated time. */
  Duration runUntil(BooleanSupplier condition) {
    Instant began = environment.now();
    while (!condition.getAsBoolean()) {
      assertThat(environment.now()).isBefore(began.plus(Duration.ofMinutes(30)));
      attempt(SyncSession::work);
    }
    return Duration.between(began, environment.now());
  }

  void attempt(Consumer<SyncSession> work) {
    try {
      if (session == null) {
        ledger = Ledger.open(folder.resolve("ledger.db"));
        OpenStores stores = new OpenStores(config, SimulatedShopSchema.opener(sql, docs));
        session =
            new SyncSession(
                config,
                stores,
                ledger,
                environment,
                ProgressListener.NONE,
                metrics,
                new SessionPartitioningRole.Standalone(false));
        session.start(() -> betweenTurns.run());
      }
      work.accept(session);
    } catch (Problem | SessionRestartException fault) {
      faults.add(fault.getMessage());
      assertThat(faults).as("the faults come to an end").hasSizeLessThan(20);
      endSession();
    }
  }

  private void endSession() {
    if (session != null) {
      session.close();
      ledger.close();
      session = null;
    }
  }

  /** Ends the process, so that only the ledger remembers anything. */
  @AfterEach
  void kill() {
    endSession();
    metrics = new SyncMetrics(environment);
  }

  /** The next session starts as if the sync had never run. */
  void loseLedger() throws IOException {
    endSession();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.filter(each -> each.toString().contains("ledger.db")).toList()) {
        Files.delete(file);
      }
    }
  }

  Status status() {
    try (Ledger view = Ledger.view(folder.resolve("ledger.db")).frozen()) {
      return StatusCalculator.of(config, view, true, BlockingProblems.NONE, List.of());
    }
  }

  List<ConflictReport> loggedConflicts() {
    try (Ledger view = Ledger.view(folder.resolve("ledger.db")).frozen()) {
      return new ConflictReportReader(config, view).all(ConflictReportReader.Filter.ALL).toList();
    }
  }

  List<ParkedReport> parkedRecords() {
    try (Ledger view = Ledger.view(folder.resolve("ledger.db")).frozen()) {
      return new ParkedReportReader(config, view, null).all().toList();
    }
  }

  Status.Audit audit() {
    return status().mappings().get(0).audit();
  }
}
