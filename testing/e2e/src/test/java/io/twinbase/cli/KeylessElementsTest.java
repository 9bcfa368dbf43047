package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Elements that have not been given their rows' keys, as a copy must not change its source. */
final class KeylessElementsTest extends SqliteAndFolderScenario {
  private static final String MAPPING =
      "o: {between: [docs.o, shop.o], evolve: true, embed: {lines: {table: o_lines}}}";

  @BeforeEach
  void copy() {
    project.save("o/1", "{'lines':[{'x':1},{'x':2},{'x':2}]}");
    begin("PRAGMA user_version = 1", MAPPING);
  }

  @Test
  void aNewColumnKeepsTheirRows() {
    project.sql("ALTER TABLE o_lines ADD note TEXT; UPDATE o_lines SET note = 'n' || _key");
    project.sync();
    assertRows("SELECT _key, x, note FROM o_lines", "1,1,n1; 2,2,n2; 3,2,n3");
    assertThat(project.document("o/1")).contains("'x':1", "'note':'n3'").doesNotContain("'_key':4");
  }

  @Test
  void soDoesANewFieldInAnotherDocument() {
    project.save("o/2", "{'lines':[{'x':9,'y':1}]}");
    project.sync();
    assertRows("SELECT _key, x FROM o_lines", "1,1; 2,2; 3,2; 4,9");
  }

  @ParameterizedTest
  @ValueSource(strings = {"docs.o, shop.o", "shop.o, docs.o"})
  void withoutTheLedgerTheyAreFoundByTheirValues(String sides) throws IOException {
    Files.move(project.home.resolve(".twinbase"), project.home.resolve("lost"));
    configure(MAPPING.replace("docs.o, shop.o", sides));
    project.sync();
    assertRows("SELECT _key, x FROM o_lines", "1,1; 2,2; 3,2");
  }

  @Test
  void aDefaultDoesNotHideTheirRows() throws IOException {
    project.sql("ALTER TABLE o_lines ADD q INT DEFAULT 7");
    Files.move(project.home.resolve(".twinbase"), project.home.resolve("lost"));
    project.expect(0, "sync", "--prefer", "shop");
    assertThat(project.document("o/1")).contains("{'x':1,'_key':1,'q':7}");
    assertRows("SELECT _key, x FROM o_lines", "1,1; 2,2; 3,2");
  }
}
