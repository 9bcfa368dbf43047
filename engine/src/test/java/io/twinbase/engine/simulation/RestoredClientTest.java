package io.twinbase.engine.simulation;

import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.varchar;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.engine.session.SyncSession;
import io.twinbase.ledger.TestLedgerLocation;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An offline client is restored from a backup that holds edits which it has sent since. */
final class RestoredClientTest {
  private static final Key POST = Key.of(1);

  private final SimulatedEnvironment environment = new SimulatedEnvironment(1);
  private final MemoryServer phone = environment.servers.first();
  private final MemoryServer server = environment.servers.second();

  @Test
  void theRowIsNotSentAgainUnderASecondKey(@TempDir Path folder) throws IOException {
    SimulatedEngineProcess process = start(folder);
    insert(-1, "before the backup");
    sendAndRestore(process, folder);
    process.survive(session -> {});
    // The new row makes the client look for negative keys while the old row's delete is pending.
    insert(-2, "after the recovery");
    process.settle(null);
    process.kill();

    assertThat(server.contents().of("posts").values())
        .extracting(post -> Values.text(post.get("text")))
        .containsExactly("before the backup", "after the recovery");
    SimulatedShopSchema.assertMirrored(phone, server, "posts");
  }

  @Test
  void anEditBeforeTheRowIsDeletedDoesNotSendItAgain(@TempDir Path folder) throws IOException {
    SimulatedEngineProcess process = start(folder);
    insert(-1, "before the backup");
    sendAndRestore(process, folder);
    process.survive(session -> {});
    insert(-1, "edited after the recovery");

    process.settle(null);

    assertThat(process.ledgerContents().conflicts().toString())
        .contains("edited after the recovery");
    process.kill();
    assertThat(server.contents().of("posts").values())
        .extracting(post -> Values.text(post.get("text")))
        .containsExactly("before the backup");
    SimulatedShopSchema.assertMirrored(phone, server, "posts");
  }

  /**
   * A write that finds its record changed on the server leaves the queue until the record has been
   * read again.
   */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4})
  void anAmountThatWaitedForAReadIsNotAddedAgain(int read, @TempDir Path folder)
      throws IOException {
    SimulatedEngineProcess process = start(folder);
    server.change(
        documents ->
            documents
                .of("posts")
                .put(POST, TestValues.row("{'_id': 1, 'text': 'first', 'likes': 0}")));
    process.settle(null);
    set(phone, "{'likes': 1, 'text': 'phone'}");
    // The server's edit comes at each read in turn, so that it once falls between merge and write.
    AtomicInteger reads = new AtomicInteger();
    environment.onRead =
        () -> {
          if (reads.incrementAndGet() == read) {
            set(server, "{'text': 'server'}");
            // A checkpoint is then due, so the next session does not hear of the phone's edit
            // again.
            environment.advance(Duration.ofSeconds(2));
          }
        };
    while (reads.get() < read) {
      process.survive(SyncSession::work);
    }

    sendAndRestore(process, folder);
    process.settle(null);
    process.kill();

    assertThat(server.contents().of("posts").get(POST).get("likes")).isEqualTo(new Value.Int(1));
    SimulatedShopSchema.assertMirrored(phone, server, "posts");
  }

  private SimulatedEngineProcess start(Path folder) throws IOException {
    phone.define(
        TestValues.table("posts", List.of(), integer("id"), varchar("text"), integer("likes")));
    SimulatedEngineProcess process =
        new SimulatedEngineProcess(
            environment,
            SimulatedShopSchema.load(
                folder,
                """
                name: phone
                stores: {local: "memory:", server: "memory:"}
                mappings: {posts: {between: [local.posts, server.posts], merge: {likes: sum}}}
                """),
            new TestLedgerLocation.InFile(folder.resolve("ledger.db")),
            (config, store) ->
                store.name().equals("local")
                    ? phone.asTables("w")
                    : server.asAuthority("w", () -> true));
    process.settle(null);
    return process;
  }

  /** Backs the phone up, lets it send its edits, and restores the backup. */
  private void sendAndRestore(SimulatedEngineProcess process, Path folder) throws IOException {
    process.kill();
    Path ledger = folder.resolve("ledger.db");
    Path backup = Files.copy(ledger, folder.resolve("backup.db"));
    Runnable restorePhone = phone.backUp();
    process.settle(null);
    process.kill();
    Files.copy(backup, ledger, StandardCopyOption.REPLACE_EXISTING);
    restorePhone.run();
  }

  private static void set(MemoryServer store, String fields) {
    store.change(
        contents ->
            contents.of("posts").compute(POST, (key, post) -> post.with(TestValues.row(fields))));
    store.publish();
  }

  private void insert(int id, String text) {
    phone.change(
        tables ->
            tables
                .of("posts")
                .put(Key.of(id), TestValues.row("{'id': %d, 'text': '%s'}".formatted(id, text))));
    phone.publish();
  }
}
