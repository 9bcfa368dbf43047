package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A new column's default is no application's edit, so it does not contest a delete. */
final class AddedColumnTest extends DatabaseServerScenario {
  @ParameterizedTest
  @CsvSource({
    "POSTGRES, 'shop.t, docs.t'",
    "POSTGRES, 'docs.t, shop.t'",
    "MARIADB, 'shop.t, docs.t'"
  })
  void onlyAnEditOfTheNewColumnConflictsWithADelete(SharedTestServers server, String sides) {
    open(server);
    pair.sql(
        """
        CREATE TABLE t (id INT PRIMARY KEY, note TEXT);
        CREATE TABLE line (id INT PRIMARY KEY, t_id INT NOT NULL, FOREIGN KEY (t_id) REFERENCES t (id));
        INSERT INTO t (id) VALUES (1), (2), (3); INSERT INTO line VALUES (1, 1), (2, 2)
        """);
    pair.configure("t: {between: [%s], embed: {lines: {table: line}}}".formatted(sides));
    project.sync();

    pair.delete("t", 1);
    pair.update("t", 2, "{$set: {lines: []}}");
    pair.delete("t", 3);
    CliProjectFixture.later();
    pair.sql(
        """
        ALTER TABLE t ADD gift INT NOT NULL DEFAULT 0; ALTER TABLE line ADD gift INT NOT NULL DEFAULT 0;
        UPDATE t SET gift = 1 WHERE id = 3
        """);
    project.expect(0, "sync");

    assertThat(pair.query("SELECT id FROM t WHERE id < 3")).isEqualTo("2");
    assertThat(pair.query("SELECT count(*) FROM line")).isEqualTo("0");
    assertThat(project.expect(0, "conflicts").out().lines().filter(line -> line.startsWith("#")))
        .singleElement()
        .asString()
        .contains("t 3: edited on one side, deleted on the other");
  }
}
