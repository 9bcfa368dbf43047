package io.twinbase.engine.simulation;

import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.varchar;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Values;
import io.twinbase.ledger.TestLedgerLocation;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An offline client is restored from a backup that holds a row which it has sent since. */
final class RestoredClientTest {
  private final SimulatedEnvironment environment = new SimulatedEnvironment(1);
  private final MemoryServer phone = environment.servers.first();
  private final MemoryServer server = environment.servers.second();

  @Test
  void theRowIsNotSentAgainUnderASecondKey(@TempDir Path folder) throws IOException {
    phone.define(TestValues.table("posts", List.of(), integer("id"), varchar("text")));
    Path ledger = folder.resolve("ledger.db");
    SimulatedEngineProcess process =
        new SimulatedEngineProcess(
            environment,
            SimulatedShopSchema.load(
                folder,
                """
                name: phone
                stores: {local: "memory:", server: "memory:"}
                mappings: {posts: {between: [local.posts, server.posts]}}
                """),
            new TestLedgerLocation.InFile(ledger),
            (config, store) ->
                store.name().equals("local")
                    ? phone.asTables("w")
                    : server.asAuthority("w", () -> true));
    process.settle(null);
    process.kill();
    insert(-1, "before the backup");
    Path backup = Files.copy(ledger, folder.resolve("backup.db"));
    Runnable restorePhone = phone.backUp();
    process.settle(null);
    process.kill();

    Files.copy(backup, ledger, StandardCopyOption.REPLACE_EXISTING);
    restorePhone.run();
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

  private void insert(int id, String text) {
    phone.change(
        tables ->
            tables
                .of("posts")
                .put(Key.of(id), TestValues.row("{'id': %d, 'text': '%s'}".formatted(id, text))));
    phone.publish();
  }
}
