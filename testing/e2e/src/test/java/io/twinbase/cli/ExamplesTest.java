package io.twinbase.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.twinbase.testkit.SharedTestServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;

/**
 * Plays the pages under {@code examples}: each block of SQL, of the MongoDB shell or of commands is
 * run, and each block of text is the result of the one before.
 */
final class ExamplesTest extends DatabaseServerScenario {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^```(\\w+)\n(.*?)\n```$");
  private static final Pattern CALL = Pattern.compile("db\\.(\\w+)\\.(\\w+)\\((.*)\\)");
  private static final int SALES = 30;

  @Test
  void users() throws IOException {
    play("users", SharedTestServers.POSTGRES);
  }

  @Test
  void films() throws IOException {
    play("films", SharedTestServers.POSTGRES);
  }

  @Test
  void flights() throws IOException {
    play("flights", SharedTestServers.MARIADB);
    say("Now " + SALES + " seats are sold on each side at once, under 'twinbase run'.");
    project.run("Caught up");
    CompletableFuture<Void> counter =
        CompletableFuture.runAsync(() -> IntStream.range(0, SALES).forEach(this::sellAtTheCounter));
    for (int seat = 0; seat < SALES; seat++) {
      ObjectId passenger = new ObjectId();
      pair.collection("passengers")
          .insertOne(new Document("_id", passenger).append("email", "web" + seat));
      pair.collection("flights")
          .updateOne(
              new Document(),
              Document.parse(
                  "{$inc: {seats_left: -1}, $push: {tickets: {passenger_id: ObjectId('%s'), seat: 'W%d'}}}"
                      .formatted(passenger, seat)));
    }
    counter.join();
    project.sync();
    String sold =
        pair.query(
            "SELECT min(seats_left), count(*), count(DISTINCT passenger_id) FROM flight JOIN"
                + " ticket");
    say("Seats left, tickets, passengers: " + sold);
    assertThat(sold).isEqualTo((178 - 2 * SALES) + "," + (2 + 2 * SALES) + "," + (2 + SALES));
  }

  /** As any application must, it tries again when the server picks it in a deadlock. */
  private void sellAtTheCounter(int seat) {
    CliProjectFixture.eventually(
        () ->
            pair.sql(
                "BEGIN; UPDATE flight SET seats_left = seats_left - 1; INSERT INTO ticket"
                    + " (flight_code, passenger_id, seat) VALUES ('TB101', 1, 'C"
                    + seat
                    + "'); COMMIT"));
  }

  private void play(String example, SharedTestServers server) throws IOException {
    open(server);
    Path folder = Path.of("../../examples", example);
    if (Files.exists(folder.resolve("twinbase.yaml"))) {
      project.write(
          "twinbase.yaml",
          withUrls(
              Files.readString(folder.resolve("twinbase.yaml"))
                  .replaceAll("\\$\\{env:(\\w+)}", "\\$$1")));
    }
    String result = "";
    for (MatchResult block :
        BLOCK.matcher(Files.readString(folder.resolve("README.md"))).results().toList()) {
      String text = block.group(2);
      if (block.group(1).equals("text")) {
        assertThat(result).isEqualTo(text);
        continue;
      }
      say("\n" + text);
      result =
          switch (block.group(1)) {
            case "sql" -> sql(text);
            case "js" -> text.lines().map(this::mongodb).collect(joining()).strip();
            default -> text.lines().map(line -> command(line, folder)).collect(joining()).strip();
          };
      say(result.indent(4).stripTrailing());
    }
  }

  private String withUrls(String text) {
    return text.replace("$SQL_URL", pair.server.url(pair.name))
        .replace("$DOCS_URL", pair.mongo.url(pair.name));
  }

  private String sql(String statements) {
    if (statements.startsWith("SELECT")) {
      return pair.query(statements).replace("; ", "\n");
    }
    pair.sql(statements);
    return "";
  }

  private String command(String line, Path folder) {
    String[] words =
        withUrls(line)
            .replace("mappings.json", folder.resolve("mappings.json").toString())
            .replaceFirst(" +#.*", "")
            .split(" ", -1);
    return project
        .expect(line.endsWith("exits with 1") ? 1 : 0, Arrays.copyOfRange(words, 1, words.length))
        .out();
  }

  private String mongodb(String line) {
    Matcher call = CALL.matcher(line);
    assertThat(call.matches()).as(line).isTrue();
    MongoCollection<BsonDocument> collection =
        pair.docs.getCollection(call.group(1), BsonDocument.class);
    BsonArray arguments = BsonArray.parse("[" + call.group(3) + "]");
    BsonDocument first = arguments.get(0).asDocument();
    BsonValue second = arguments.size() > 1 ? arguments.get(1) : new BsonDocument();
    switch (call.group(2)) {
      case "insertOne" -> collection.insertOne(first);
      case "deleteOne" -> collection.deleteOne(first);
      case "updateOne" ->
          pair.docs.runCommand(
              new Document("update", call.group(1))
                  .append("updates", List.of(new BsonDocument("q", first).append("u", second))));
      default -> {
        return collection
            .find(first)
            .projection(second.asDocument())
            .sort(new Document("_id", 1))
            .into(new ArrayList<>())
            .stream()
            .map(document -> document.toJson() + "\n")
            .collect(joining());
      }
    }
    return "";
  }

  private static void say(String text) {
    if (Boolean.getBoolean("narrate") && !text.isBlank()) {
      System.out.println(text);
    }
  }
}
