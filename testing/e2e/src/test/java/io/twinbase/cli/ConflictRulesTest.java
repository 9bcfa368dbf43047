package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each way to settle conflicts, against each kind of conflict. */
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

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          conflicts: shop                     | 1,5,1; 2,5,0; 4,5,0
          conflicts: docs                     | 1,3,1; 3,3,0; 4,3,0
          conflicts: shop, merge: {a: docs}   | 1,3,1; 2,5,0; 4,3,0
          conflicts: docs, merge: {a: max}    | 1,5,1; 3,3,0; 4,5,0
          conflicts: shop, merge: {a: min}    | 1,3,1; 2,5,0; 4,3,0
          conflicts: shop, merge: {a: sum}    | 1,8,1; 2,5,0; 4,5,0
          conflicts: shop, together: [[a, b]] | 1,5,0; 2,5,0; 4,5,0
          """)
  void aRuleSettlesEveryKind(String rules, String rows) throws IOException {
    beginWith(rules);
    meetInEveryWay();
    project.sync();
    assertRows("SELECT id, a, b FROM t", rows);
    assertThat(project.expect(0, "conflicts", "--json").rows())
        .hasSize(rules.contains("sum") ? 3 : 4);
  }

  @Test
  void anOpenConflictHoldsUpNothingButItself() throws IOException {
    beginWith("conflicts: manual");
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
    project.expect(1, "conflicts", "resolve", idOf(3), "--take", "shop");
    project.expect(0, "conflicts", "resolve", idOf(4), "--value", "{\"a\": 4, \"b\": 4}");
    project.sync();
    assertRows("SELECT id, a, b FROM t", "1,42,2; 2,5,0; 4,4,4");
  }

  private String idOf(int key) {
    return project.twinbase("conflicts", "--json").rows().stream()
        .filter(conflict -> conflict.get("key").equals(new Value.Int(key)))
        .map(conflict -> Values.text(conflict.get("id")))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void anOpenConflictEndsWhenTheSidesAgree() throws IOException {
    beginWith("merge: {a: manual}");
    meetInEveryWay();
    project.expect(1, "sync");
    project.sql(
        "UPDATE t SET a = 3; DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (3, 3, 0, NULL)");
    project.sync();
    assertThat(conflicts()).doesNotContain("OPEN");
  }

  @Test
  void fieldsThatGoTogetherAreNeverMixed() {
    beginWith("together: [[a, b]]");
    project.sql("UPDATE t SET a = 5 WHERE id = 1");
    CliProjectFixture.later();
    project.edit("t/1", "'b':0", "'b':7");
    project.sync();
    assertRows("SELECT a, b FROM t WHERE id = 1", "0,7");
    assertThat(conflicts()).contains("a+b", "{\"a\":5,\"b\":0}");
    project.expect(0, "conflicts", "resolve", "1", "--take", "shop");
    assertThat(project.document("t/1")).contains("'a':5,'b':0");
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
  void maxLetsAnEditThatMeetsNoOtherLowerTheValue() {
    beginWith("merge: {a: max}");
    project.edit("t/1", "'a':0", "'a':-4");
    project.sync();
    assertRows("SELECT a FROM t WHERE id = 1", "-4");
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
