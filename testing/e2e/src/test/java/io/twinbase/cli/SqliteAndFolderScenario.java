package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Tables of the test's own in SQLite, and a folder. */
@Execution(ExecutionMode.CONCURRENT)
abstract class SqliteAndFolderScenario {
  CliProjectFixture project;

  @BeforeEach
  final void open(@TempDir Path home) {
    project = new CliProjectFixture(home);
  }

  /** Runs statements, writes the mappings, and makes the first copy. */
  final void begin(String statements, String mappings) {
    project.sql(statements);
    configure(mappings);
    project.sync();
  }

  final void configure(String mappings) {
    project.configure(ShopScenario.STORES, mappings);
  }

  final void assertRows(String select, String rows) {
    assertThat(project.query(select)).isEqualTo(rows);
  }

  final void assertDocument(String name, String document) {
    assertThat(project.document(name)).isEqualTo(document);
  }

  final String parked() {
    project.expect(1, "sync");
    return project.expect(1, "parked").out();
  }

  final String conflicts() {
    return project.twinbase("conflicts").out();
  }

  final void remove(String name) throws IOException {
    Files.delete(project.file(name));
  }

  @AfterEach
  final void close() {
    project.close();
  }
}
