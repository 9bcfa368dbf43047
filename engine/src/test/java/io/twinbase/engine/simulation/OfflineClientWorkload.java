package io.twinbase.engine.simulation;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.varchar;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.ledger.TestLedgerLocation;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * A phone that runs its own engine against the document store, which the main engine also syncs
 * with SQL. The phone loses its network, inserts rows under negative keys, and is restored from
 * backups.
 *
 * <p>Each like adds a different power of four to a sum, so the sum's digits in base four show how
 * often each like was counted.
 */
final class OfflineClientWorkload implements Workload {
  private static final String WRITER = "phone";
  private static final String CONFIGURATION =
      """
      name: phone
      stores: {local: "memory:", server: "memory:"}
      mappings:
        posts: {between: [local.posts, server.posts], merge: {likes: sum}}
      """;
  private static final Key FIRST_POST = Key.of(1);
  private static final int MOST_LIKES = 30;

  private final SimulatedEnvironment environment;
  private final MemoryServer docs;
  private final MemoryServer phone;
  private final Path ledgerFile;
  private final SimulatedEngineProcess process;
  private final FalseConflictOracle falseConflicts;

  /** The phone's likes and new posts, each with the test of how often the server has it. */
  private final Map<String, ToLongFunction<MemoryServerContents>> additions = new LinkedHashMap<>();

  /** The additions that a restore may have dropped or undone. */
  private final Set<String> atRisk = new HashSet<>();

  private Runnable restore;
  private boolean online = true;
  private boolean recovering;
  private int likes;
  private int edits;

  OfflineClientWorkload(SimulatedEnvironment environment, Path folder) throws IOException {
    this.environment = environment;
    docs = environment.servers.second();
    phone = environment.addServer();
    environment.trace.watch("phone", phone);
    Table posts =
        TestValues.table(
            "posts",
            List.of(),
            integer("id"),
            varchar("origin"),
            varchar("text"),
            new Column("likes", ColumnType.Whole.signed(64)));
    phone.define(posts);
    environment.servers.first().define(posts);
    docs.change(
        documents ->
            documents
                .of("posts")
                .put(FIRST_POST, TestValues.row("{'_id': 1, 'text': 'start', 'likes': 0}")));
    docs.publish();
    ledgerFile = Files.createDirectories(folder.resolve("phone")).resolve("ledger.db");
    process =
        new SimulatedEngineProcess(
            environment,
            SimulatedShopSchema.load(ledgerFile.getParent(), CONFIGURATION),
            new TestLedgerLocation.InFile(ledgerFile),
            (config, store) ->
                store.name().equals("local")
                    ? phone.asTables(WRITER)
                    : docs.asAuthority(WRITER, () -> online));
    falseConflicts =
        new FalseConflictOracle(environment, new PerSide<>(phone, docs), WRITER, List.of("posts"));
  }

  @Override
  public String mappings() {
    return "  posts: {between: [sql.posts, docs.posts], merge: {likes: sum}}\n";
  }

  @Override
  public void edit() {
    MemoryServer server =
        environment.chance(0.6)
            ? phone
            : environment.servers.get(environment.random.nextBoolean() ? FIRST : SECOND);
    boolean onPhone = server.equals(phone);
    String name = "p" + ++edits;
    server.change(
        contents -> {
          NavigableMap<Key, Row> posts = contents.of("posts");
          int choice = environment.random.nextInt(4);
          if (choice == 0 && onPhone) {
            insertPost(posts, name);
          } else if (choice == 1 && !posts.isEmpty()) {
            Key key = List.copyOf(posts.keySet()).get(environment.random.nextInt(posts.size()));
            posts.put(key, posts.get(key).with("text", TestValues.text(name)));
          } else if (posts.containsKey(FIRST_POST) && likes < MOST_LIKES) {
            like(posts, onPhone ? name : "server " + name);
          }
        });
    if (onPhone && recovering) {
      atRisk.add(name);
    }
    if (onPhone && !online) {
      environment.trace.reach(SimulationTrace.Milestone.CLIENT_EDITED_OFFLINE);
    }
  }

  private void insertPost(Map<Key, Row> posts, String name) {
    Key key = Key.of(-edits);
    Value origin = TestValues.text(name);
    posts.put(
        key, Row.of(List.of("id"), key).with("origin", origin).with("likes", new Value.Int(0)));
    additions.put(
        name,
        documents ->
            documents.of("posts").values().stream()
                .filter(post -> post.get("origin").equals(origin))
                .count());
  }

  private void like(Map<Key, Row> posts, String name) {
    int shift = 2 * likes++;
    Row post = posts.get(FIRST_POST);
    posts.put(FIRST_POST, post.with("likes", new Value.Int(likesOf(post) + (1L << shift))));
    additions.put(name, documents -> (likesOf(documents.of("posts").get(FIRST_POST)) >> shift) & 3);
  }

  private static long likesOf(Row post) {
    return ((Value.Int) post.get("likes")).value();
  }

  /** Gives the phone's engine a turn, in which the network or the phone's owner may interfere. */
  void work() throws IOException {
    online ^= environment.chance(online ? 0.1 : 0.3);
    if (environment.chance(0.1) && Files.exists(ledgerFile) && !recovering) {
      backUp();
    } else if (restore != null && environment.chance(0.1)) {
      restoreBackup();
    }
    process.survive(
        session -> {
          recovering = false;
          session.work();
        });
  }

  private void backUp() throws IOException {
    process.kill();
    Files.copy(
        ledgerFile, ledgerFile.resolveSibling("backup.db"), StandardCopyOption.REPLACE_EXISTING);
    restore = phone.backUp();
    environment.trace.add("the phone is backed up");
  }

  private void restoreBackup() throws IOException {
    process.kill();
    Files.copy(
        ledgerFile.resolveSibling("backup.db"), ledgerFile, StandardCopyOption.REPLACE_EXISTING);
    restore.run();
    environment.trace.add("the phone is restored");
    recovering = true;
    falseConflicts.noteRestore();
    MemoryServerContents documents = docs.contents();
    additions.forEach(
        (name, count) -> {
          if (!name.startsWith("server") && count.applyAsLong(documents) == 0) {
            atRisk.add(name);
          }
        });
    Stream.of(phone.contents(), documents)
        .flatMap(contents -> contents.of("posts").keySet().stream())
        .forEach(key -> falseConflicts.countAsEditOnBothSides("posts", key, FieldPath.RECORD));
  }

  void settle() {
    online = true;
    process.settle(null);
    recovering = false;
    // An edit to a post whose insert a restore has undone meets the post that the server already
    // has.
    if (restore != null
        && process.ledgerContents().conflicts().stream().anyMatch(LedgerContents.Logged::open)) {
      process.settle("server");
    }
  }

  void kill() {
    process.kill();
  }

  @Override
  public void check(LedgerContents mainLedger) {
    LedgerContents ledger = process.ledgerContents();
    assertThat(ledger.parked()).as("needlessly parked records on the phone").isEmpty();
    falseConflicts.check(ledger);
    assertThat(process.status().isInStep()).as("the phone is in sync").isTrue();
    SimulatedShopSchema.assertMirrored(phone, docs, "posts");
    SimulatedShopSchema.assertMirrored(environment.servers.first(), docs, "posts");
    MemoryServerContents documents = docs.contents();
    additions.forEach(
        (name, count) ->
            assertThat(count.applyAsLong(documents))
                .as("how often %s counts", name)
                .isBetween(atRisk.contains(name) ? 0L : 1L, 1L));
    assertThat(documents.of("posts").firstKey())
        .as("no negative key reaches the server")
        .isEqualTo(FIRST_POST);
    if (documents.of("posts").size() > 1) {
      environment.trace.reach(SimulationTrace.Milestone.CLIENT_ROW_RENUMBERED);
    }
    if (ledger.conflicts().stream()
        .anyMatch(logged -> logged.conflict().kind() == Conflict.Kind.DISCARDED)) {
      environment.trace.reach(SimulationTrace.Milestone.CLIENT_EDIT_UNDONE_AFTER_RESTORE);
    }
  }
}
