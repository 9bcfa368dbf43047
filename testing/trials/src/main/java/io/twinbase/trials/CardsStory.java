package io.twinbase.trials;

import static io.twinbase.trials.ExampleCommandRunner.say;

import com.couchbase.client.java.json.JsonObject;
import com.couchbase.client.java.kv.MutateInSpec;
import io.twinbase.standin.CouchbaseTestDatabase;
import io.twinbase.standin.SqlTestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Runs the example in {@code examples/sqlserver-couchbase} step by step, and checks each result.
 */
public final class CardsStory {
  private static final String COLLECTION = "app";
  private static final int USERS = 1000;
  private static final int NEEDED_AN_HOUR = 50_000;

  private final ExampleCommandRunner workspace;
  private final SqlTestDatabase sql;
  private final CouchbaseTestDatabase docs;

  private CardsStory(
      ExampleCommandRunner workspace, SqlTestDatabase sql, CouchbaseTestDatabase docs) {
    this.workspace = workspace;
    this.sql = sql;
    this.docs = docs;
  }

  /** Runs the example. The arguments are the Twinbase launcher and the example's folder. */
  public static void main(String[] arguments) throws IOException, SQLException {
    try (SqlTestDatabase sql = SqlTestDatabase.sqlServer();
        CouchbaseTestDatabase docs = new CouchbaseTestDatabase();
        ExampleCommandRunner workspace = new ExampleCommandRunner(arguments[0])) {
      String used =
          (sql.isReal() ? "a real SQL Server" : "H2 as a stand-in for SQL Server")
              + ", and "
              + (docs.isReal() ? "a real Couchbase" : "CouchbaseMock as a stand-in for Couchbase");
      say("Using " + used + ".");
      CardsStory story = new CardsStory(workspace, sql, docs);
      story.copy(Path.of(arguments[1]));
      Process running = workspace.start("run", "--listen", "none");
      story.edit();
      long rate = story.load();
      running.destroy();
      running.onExit().join();
      workspace.twinbase("verify");
      say(
          String.format(
              Locale.ROOT,
              "On %s: %,d changes an hour, which is %.0f times the %,d that such users need.",
              used,
              rate,
              (double) rate / NEEDED_AN_HOUR,
              NEEDED_AN_HOUR));
    }
  }

  private void copy(Path example) throws IOException {
    sql.execute(Files.readString(example.resolve("schema.sql")).strip().split(";\\s*", 0));
    Files.copy(example.resolve("mappings.json"), workspace.home.resolve("mappings.json"));
    workspace.twinbase("import", "mappings.json", sql.url(), docs.url());
    workspace.twinbase("check");
    workspace.twinbase("sync");
    say("A user and her cards are two kinds of document in one collection.");
    expect(
        "usr_1",
        "{'type':'usr','email':'one@shop.example','nickname':'Zoë','joined':'2030-01-02T03:04:05.677Z'}");
    expect("ucc_1", "{'type':'ucc','cards':[{'id':1,'label':'Travel','preferred':true}]}");
  }

  private void expect(String id, String document) throws IOException {
    workspace.expect(document, () -> docs.document(COLLECTION, id));
  }

  private void edit() throws IOException {
    say("An app adds a card, and SQL Server gives that its key.");
    docs.collection(COLLECTION)
        .mutateIn(
            "ucc_1",
            List.of(
                MutateInSpec.arrayAppend(
                    "cards", List.of(JsonObject.create().put("label", "Groceries")))));
    workspace.expect(
        "1,Travel; 2,Groceries", () -> sql.query("SELECT CardId, Label FROM Card ORDER BY 1"));
    say("The back office removes the first.");
    sql.execute("DELETE FROM Card WHERE CardId = 1");
    expect("ucc_1", "{'type':'ucc','cards':[{'label':'Groceries','id':2,'preferred':false}]}");
    say("Both edit the user at once, and both edits stay.");
    sql.execute("UPDATE Member SET Email = 'zoe@shop.example'");
    docs.collection(COLLECTION).mutateIn("usr_1", List.of(MutateInSpec.upsert("nickname", "Zo")));
    workspace.expect("zoe@shop.example,Zo", () -> sql.query("SELECT Email, Nickname FROM Member"));
    expect(
        "usr_1",
        "{'type':'usr','email':'zoe@shop.example','nickname':'Zo','joined':'2030-01-02T03:04:05.677Z'}");
  }

  /**
   * Runs a load test and returns its rate in changes an hour, measured from the first edit until
   * the last edit has replicated.
   */
  private long load() throws IOException, SQLException {
    say(USERS + " users sign up with a card each.");
    each("INSERT INTO Member (Email) VALUES (CONCAT('user', ?, '@shop.example'))");
    sql.execute(
        "INSERT INTO Card (UserId, Label) SELECT UserId, 'First' FROM Member WHERE UserId > 1");
    awaitDocuments("usr_", "user");
    awaitDocuments("ucc_", "First");
    say("Each renames the card in SQL, and takes a nickname in the app.");
    Instant began = Instant.now();
    CompletableFuture<Void> app =
        CompletableFuture.runAsync(
            () ->
                users()
                    .forEach(
                        user ->
                            docs.collection(COLLECTION)
                                .mutateIn(
                                    "usr_" + user,
                                    List.of(MutateInSpec.upsert("nickname", "New")))));
    each("UPDATE Card SET Label = 'Renamed' WHERE UserId = ?");
    app.join();
    workspace.await(
        Integer.toString(USERS),
        () -> sql.query("SELECT count(*) FROM Member WHERE Nickname = 'New'"));
    awaitDocuments("ucc_", "Renamed");
    Duration took = Duration.between(began, Instant.now());
    say(
        String.format(
            Locale.ROOT,
            "  %,d changes have crossed in %.1f s.",
            2 * USERS,
            took.toMillis() / 1000.0));
    return 2L * USERS * Duration.ofHours(1).toMillis() / took.toMillis();
  }

  private static IntStream users() {
    return IntStream.rangeClosed(2, USERS + 1);
  }

  /** Runs a statement once for each user, each time in its own transaction. */
  private void each(String statement) throws SQLException {
    try (Connection connection = sql.connect();
        PreparedStatement prepared = connection.prepareStatement(statement)) {
      for (int user : users().toArray()) {
        prepared.setInt(1, user);
        prepared.executeUpdate();
      }
    }
  }

  private void awaitDocuments(String kind, String word) throws IOException {
    for (int user : users().toArray()) {
      workspace.await(
          "true", () -> Boolean.toString(docs.document(COLLECTION, kind + user).contains(word)));
    }
  }
}
