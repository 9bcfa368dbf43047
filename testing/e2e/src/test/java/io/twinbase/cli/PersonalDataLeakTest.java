package io.twinbase.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Values;
import io.twinbase.testkit.SharedTestServers;
import io.twinbase.testkit.ThoroughOnly;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Plants a marker in excluded and masked fields, makes trouble, and searches all that comes out.
 */
final class PersonalDataLeakTest extends DatabaseServerScenario {
  private static final String MARKER = "SECRET";
  private static final String TABLES =
      """
      CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(20), age INT, email VARCHAR(50), pin VARCHAR(20),
        UNIQUE (name, pin), CHECK (age >= 0));
      INSERT INTO users VALUES (1, 'a', 1, 'SECRET1@example.com', 'SECRET-pin'),
        (2, 'b', 2, 'SECRET2@example.com', 'SECRET-pin'), (3, 'c', 3, 'SECRET3@example.com', 'SECRET-3'),
        (4, 'd', 4, 'SECRET4@example.com', 'SECRET-4'), (5, 'e', 5, 'SECRET5@example.com', 'SECRET-5')
      """;
  private static final Map<SharedTestServers, String> QUOTING_TRIGGER =
      Map.of(
          SharedTestServers.POSTGRES,
          """
          CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''too old: %'', OLD.pin; END';
          CREATE TRIGGER refuse BEFORE UPDATE ON users FOR EACH ROW WHEN (NEW.age > 99) EXECUTE FUNCTION refuse()
          """,
          SharedTestServers.MARIADB,
          """
          CREATE TRIGGER refuse BEFORE UPDATE ON users FOR EACH ROW
            IF NEW.age > 99 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = OLD.pin; END IF
          """);
  private static final String MAPPINGS =
      """
      users: {between: [shop.users, docs.users], exclude: [email, pin, token]}
      mirror: {from: shop.users, to: ods.users, others: true, %s fields: {email: {mask: email}, pin: {mask: hash}}}
      """;

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB"})
  @ThoroughOnly(on = SharedTestServers.MARIADB)
  void noMarkerGetsOutAndARestoreBringsThemBack(SharedTestServers kind) throws Exception {
    open(kind);
    pair.sql(TABLES);
    session().execute(QUOTING_TRIGGER.get(kind));
    project.configure(
        "{shop: '%s', docs: '%s', ods: 'sqlite:ods.db'}"
            .formatted(kind.url(pair.name), pair.mongo.url(pair.name)),
        MAPPINGS.formatted(kind == SharedTestServers.POSTGRES ? "journal: ods.history," : ""));
    project.write(
        "twinbase.yaml",
        project.read("twinbase.yaml") + "server: {" + ControlRoomScenario.TOKENS + "}\n");
    assertOutputsClean("check", "sync --dry-run");
    project.sync();

    // A unique index, a CHECK and a trigger refuse edits, in messages that quote the row.
    pair.update("users", 1, "{$set: {name: 'b'}}");
    pair.update("users", 2, "{$set: {age: -1}}");
    pair.update("users", 3, "{$set: {age: 100, token: 'SECRET-token'}}");
    pair.sql("UPDATE users SET email = 'SECRET-new@example.org' WHERE id = 1");
    assertOutputsClean("verify", "sync --dry-run");
    assertThat(project.start("sync").waitFor()).isEqualTo(1);
    assertThat(project.expect(1, "parked", "--json").rows()).hasSize(3);
    assertThat(project.read("log")).doesNotContain("token");
    assertThat(pair.documents("users").toString().replace("SECRET-token", ""))
        .doesNotContain(MARKER);
    assertFilesClean(project.home);

    // From here on the ledger holds markers, in its trash.
    pair.delete("users", 4);
    pair.update("users", 5, "{$set: {name: 'f', token: 'SECRET-token'}}");
    CliProjectFixture.later();
    pair.sql("DELETE FROM users WHERE id = 5");
    project.expect(1, "sync");
    List<String> trashed = trashedIds();
    assertOutputsClean("status", "parked", "conflicts", "verify", "invalid", "check", "trash");
    try (ControlRoomFixture controlRoom = new ControlRoomFixture(project)) {
      controlRoom.token = ControlRoomScenario.ADMIN;
      for (String id : trashed) {
        assertOutputsClean("trash show " + id);
        assertThat(controlRoom.get("/api/trash/" + id).toString())
            .contains("(hidden)")
            .doesNotContain(MARKER);
      }
      for (String path :
          List.of(
              "status",
              "conflicts",
              "parked",
              "mappings/mirror/record?key=1",
              "mappings/users/record?key=3")) {
        assertThat(controlRoom.get("/api/" + path).toString()).doesNotContain(MARKER);
      }
    }
    assertThat(Files.readString(home.resolve("ods.db"), ISO_8859_1)).doesNotContain(MARKER);

    trashed.forEach(id -> project.twinbase("trash", "restore", id));
    project.expect(1, "sync");
    assertThat(pair.query("SELECT pin FROM users WHERE id = 4")).isEqualTo("SECRET-4");
    assertThat(pair.document("users", 5)).containsEntry("token", "SECRET-token");
  }

  private List<String> trashedIds() {
    List<String> ids =
        project.expect(0, "trash", "--mapping", "users", "--json").rows().stream()
            .map(item -> Values.text(item.get("id")))
            .toList();
    assertThat(ids).hasSize(2);
    return ids;
  }

  private void assertOutputsClean(String... commands) {
    for (String command : commands) {
      for (String form : List.of(command, command + " --json")) {
        CliProjectFixture.Result result = project.twinbase(form.split(" ", -1));
        assertThat(result.exit()).as("%s: %s", form, result).isLessThan(2);
        assertThat(result.toString()).as(form).doesNotContain(MARKER);
      }
    }
  }

  private static void assertFilesClean(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        assertThat(Files.readString(file, ISO_8859_1).contains(MARKER)).as("%s", file).isFalse();
      }
    }
  }
}
