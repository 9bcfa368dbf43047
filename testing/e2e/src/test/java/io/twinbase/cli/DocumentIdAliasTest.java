package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A document with an id of its own stays tied to its row, whatever becomes of flags, mappings and
 * the ledger.
 */
final class DocumentIdAliasTest extends SqliteAndFolderScenario {
  private static final String ID = "0b6f7c1e-8a54-4c1d-9d0e-111111111111";
  private static final String TABLES =
      "CREATE TABLE a (id INTEGER PRIMARY KEY, n INT, gone INT NOT NULL DEFAULT 0); CREATE TABLE b"
          + " (id INTEGER PRIMARY KEY, a_id INT REFERENCES a)";
  private static final String A = "a: {between: [shop.a, docs.a], soft_delete: gone}\n";
  private static final String B = "b: {between: [shop.b, docs.b]}\n";

  private void bear() {
    begin(TABLES, A + B);
    project.save("a/" + ID, "{'n':1}");
    project.save("b/1", "{'a_id':'" + ID + "'}");
    project.sync();
  }

  @Test
  void aFlaggedRowKeepsItsDocumentsId() throws IOException {
    bear();
    for (String flag : List.of("1", "0")) {
      project.sql("UPDATE a SET gone = " + flag);
      project.sync();
    }
    assertThat(project.document("a/" + ID)).contains("'n':1");
    remove("a/" + ID);
    project.sync();
    project.save("a/" + ID, "{'n':2}");
    project.sync();
    assertRows("SELECT * FROM a", "1,2,0");
  }

  @Test
  void aKeyIsFreeAgainOnceItsFlaggedRowIsGone() {
    bear();
    for (String statement :
        List.of(
            "UPDATE a SET gone = 1",
            "DELETE FROM b; DELETE FROM a",
            "INSERT INTO a VALUES (1, 5, 0)")) {
      project.sql(statement);
      project.sync();
    }
    assertDocument("a/1", "{'_id':1,'n':5}");
  }

  @Test
  void referencesOutlastTheMappingThatTheyPointAt() {
    bear();
    configure(B);
    project.save("b/2", "{'a_id':'" + ID + "'}");
    project.sync();
    assertThat(project.document("b/1")).contains(ID);
    assertRows("SELECT * FROM b", "1,1; 2,1");
    assertThat(conflicts()).contains("No conflicts");
  }

  @Test
  void renamingAOneWayMappingMakesNoRowTwice() {
    project.save("a/" + ID, "{'n':1}");
    begin(TABLES, "a: {from: docs.a, to: shop.a, exclude: [gone]}");
    configure("renamed: {from: docs.a, to: shop.a, exclude: [gone]}");
    project.sync();
    assertRows("SELECT id, n FROM a", "1,1");
  }

  @Test
  void aReferenceNamesADocumentAndNeverTheRowThatTookItsKey() throws IOException {
    begin(TABLES, A + B);
    project.run("Caught up");
    project.save("b/1", "{'a_id':1}");
    CliProjectFixture.eventually(() -> project.expect(1, "parked"));
    project.save("a/" + ID, "{'n':1}");
    CliProjectFixture.eventually(() -> assertRows("SELECT id FROM a", "1"));
    project.save("a/1", "{'n':2}");
    CliProjectFixture.eventually(() -> assertRows("SELECT n FROM b JOIN a ON a.id = a_id", "2"));
    project.sync();
    assertThat(project.document("b/1")).contains("'a_id':1");
  }

  @Test
  void withoutTheLedgerDocumentsThatGaveWayFindTheirRows() throws IOException {
    bear();
    for (int id = 1; id <= 3; id++) {
      project.save("a/" + id, "{'n':" + (id + 1) + "}");
      project.sync();
    }
    Files.move(project.home.resolve(".twinbase"), project.home.resolve("lost"));
    project.sync();
    assertRows("SELECT id, n FROM a", "1,1; 2,2; 3,3; 4,4");
    assertThat(project.file("a/4")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"DELETE FROM a WHERE id = 1", "UPDATE a SET gone = 1 WHERE id = 1"})
  void theyDoSoEvenIfTheRowThatTookTheirKeyIsGone(String removal) throws IOException {
    bear();
    project.save("a/1", "{'n':2}");
    project.sync();
    project.sql("DELETE FROM b; " + removal);
    project.sync();
    Files.move(project.home.resolve(".twinbase"), project.home.resolve("lost"));
    project.sync();
    assertRows("SELECT id, n FROM a WHERE NOT gone", "2,2");
    assertThat(project.file("a/2")).doesNotExist();
  }
}
