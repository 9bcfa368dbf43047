package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/**
 * Shows that the conflict settings and commands reach the merge rules. The rules themselves are
 * tested in {@code io.twinbase.core.reconcile}.
 */
final class ConflictRulesTest extends SqliteAndFolderScenario {
  private static final String TABLE =
      """
      CREATE TABLE t (id INTEGER PRIMARY KEY, a INT, b INT, at DATETIME);
      INSERT INTO t VALUES (1, 0, 0, '2020-01-01'), (2, 0, 0, NULL), (3, 0, 0, NULL)\
      """;

  private void beginWith(String rules) {
    begin(TABLE, "t: {between: [shop.t, docs.t], " + rules + "}");
  }

  /** The documents' changes come later. */
  private void meetInEveryWay() throws IOException {
    project.sql(
        "UPDATE t SET a = 5 WHERE id IN (1, 2); DELETE FROM t WHERE id = 3; INSERT INTO t VALUES"
            + " (4, 5, 0, NULL)");
    CliProjectFixture.later();
    project.edit("t/1", "'a':0,'b':0", "'a':3,'b':1");
    remove("t/2");
    project.edit("t/3", "'a':0", "'a':3");
    project.save("t/4", "{'a':3,'b':0}");
  }

  @Test
  void eachRuleInTheConfigurationTakesEffect() throws IOException {
    begin(
        """
        CREATE TABLE t (id INTEGER PRIMARY KEY, plain INT, own INT, high INT, low INT, total INT, x INT, y INT);
        INSERT INTO t (id) VALUES (1), (2), (3);
        UPDATE t SET plain = 0, own = 0, high = 0, low = 0, total = 0, x = 0, y = 0
        """,
        """
        t:
          between: [shop.t, docs.t]
          conflicts: shop
          merge: {own: docs, high: max, low: min, total: sum}
          together: [[x, y]]
        """);
    project.sql(
        """
        UPDATE t SET plain = 5, own = 5, high = 5, low = 5, total = 5, x = 5 WHERE id < 3;
        DELETE FROM t WHERE id = 3; INSERT INTO t (id, plain) VALUES (4, 5)
        """);
    CliProjectFixture.later();
    project.save("t/1", "{'plain':3,'own':3,'high':7,'low':3,'total':3,'x':0,'y':7}");
    remove("t/2");
    project.edit("t/3", "'plain':0", "'plain':3");
    project.save("t/4", "{'plain':3}");
    project.sync();

    assertRows("SELECT * FROM t WHERE id = 1", "1,5,3,7,3,8,5,0");
    assertRows("SELECT id, plain FROM t", "1,5; 2,5; 4,5");
    assertThat(project.expect(0, "conflicts", "--json").rows()).hasSize(8);
    assertThat(conflicts()).contains("x+y", "{\"x\":5,\"y\":0}");
  }

  @Test
  void anOpenConflictHoldsUpNothingButItself() throws IOException {
    beginWith("merge: {a: manual}");
    meetInEveryWay();
    project.expect(1, "sync");
    assertRows("SELECT id, a, b FROM t", "1,5,1; 2,5,0; 4,5,0");
    assertThat(project.document("t/1")).contains("'a':3");
    assertThat(project.file("t/2")).doesNotExist();
    project.sql("UPDATE t SET a = 6, b = 2 WHERE id = 1");
    project.expect(1, "sync");
    assertThat(project.document("t/1")).contains("'a':3,'b':2");
    assertThat(conflicts())
        .containsPattern(
            "t 1 a: edited on both sides \\(OPEN\\)\\s+shop: 6  at 20.*\\s+docs: 3  at 20");

    assertThat(project.expect(2, "conflicts", "resolve", idOf(1), "--value", "many").err())
        .contains("not a whole number");
    project.expect(1, "conflicts", "resolve", idOf(1), "--value", "42");
    project.expect(1, "conflicts", "resolve", idOf(2), "--take", "shop");
    project.sql("INSERT INTO t VALUES (3, 3, 0, NULL)");
    project.expect(1, "sync");
    project.expect(0, "conflicts", "resolve", idOf(4), "--value", "{\"a\": 4, \"b\": 4}");
    project.sync();
    assertRows("SELECT id, a, b FROM t", "1,42,2; 2,5,0; 3,3,0; 4,4,4");
    assertThat(conflicts()).doesNotContain("OPEN");
  }

  private String idOf(int key) {
    return project.twinbase("conflicts", "--json").rows().stream()
        .filter(conflict -> conflict.get("key").equals(new Value.Int(key)))
        .map(conflict -> Values.text(conflict.get("id")))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void theApplicationsOwnTimeDecides() throws IOException {
    beginWith("edited_at: at");
    project.sql(
        "UPDATE t SET a = 5, at = '2021-06-01' WHERE id = 1; UPDATE t SET a = 5, at = '2999-01-01'"
            + " WHERE id = 2");
    CliProjectFixture.later();
    project.save("t/1", "{'a':3,'b':1,'at':'2021-01-01T00:00:00Z'}");
    remove("t/2");
    project.sync();
    assertRows("SELECT id, a, b, at FROM t WHERE id < 3", "1,5,1,2021-06-01; 2,5,0,2999-01-01");
    assertThat(conflicts()).contains("docs: 3  at 2021-01-01T00:00:00Z").doesNotContain("t 1 at");
  }

  @Test
  void retentionDropsOnlySettledConflicts() throws IOException {
    beginWith("conflicts: latest");
    meetInEveryWay();
    project.expect(1, "sync");
    assertThat(project.expect(1, "conflicts", "--json").rows()).hasSize(4);
    project.write("twinbase.yaml", project.read("twinbase.yaml") + "conflict_retention: 1s\n");
    CliProjectFixture.eventually(
        () -> {
          project.expect(1, "sync");
          assertThat(project.expect(1, "conflicts", "--json").rows())
              .singleElement()
              .matches(row -> row.get("open").equals(new Value.Bool(true)));
        });
  }
}
