package io.twinbase.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A deleted record can be erased for good. */
final class TrashPurgeTest extends TrashScenario {
  @Test
  void purgingAnElementKeepsTheOtherConflictsOfItsRecord() {
    begin(SCHEMA, ORDERS);
    project.sql("UPDATE orders SET note = 'in-sql'; UPDATE lines SET qty = 77 WHERE id = 13");
    project.edit("orders/1", "first", "in-docs");
    project.edit("orders/1", "'qty':3", "'qty':88");
    project.sync();
    project.sql("DELETE FROM lines WHERE id = 13");

    project.expect(0, "trash", "purge", "--mapping", "orders");

    assertThat(conflicts()).contains("in-sql").doesNotContain("lines[13]");
  }

  @Test
  void aPurgeLeavesNothingOfARecordInTheLedger() throws IOException {
    begin(SCHEMA, ORDERS);
    project.sql("UPDATE orders SET note = 'private-sql' WHERE id = 1");
    project.edit("orders/1", "first", "private-doc");
    project.sync();
    assertThat(conflicts()).contains("private-sql");
    remove("orders/2");
    project.sync();
    project.save("orders/3", "{}");
    remove("orders/1");

    project.expect(0, "trash", "purge", "--mapping", "orders", "--key", "1");

    assertThat(conflicts()).contains("No conflicts");
    assertThat(ledgerFiles()).contains("hidden-2").doesNotContain("hidden-1", "private-");
    project.expect(2, "trash", "--mapping", "orders", "purge");
    project.expect(2, "trash", "purge", "--key", "2");
    project.expect(0, "trash", "purge");
    assertThat(ledgerFiles()).doesNotContain("hidden-2");
    assertThat(project.expect(0, "trash").out()).contains("The trash is empty");
  }

  private String ledgerFiles() throws IOException {
    StringBuilder all = new StringBuilder();
    try (Stream<Path> files = Files.walk(project.home.resolve(".twinbase"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        all.append(Files.readString(file, ISO_8859_1));
      }
    }
    return all.toString();
  }

  @Test
  void aRetentionOfZeroKeepsNothing() throws IOException {
    begin(SCHEMA + "INSERT INTO orders (id) VALUES (3)", ORDERS);
    remove("orders/1");
    project.sync();
    project.write("twinbase.yaml", "trash_retention: 0\n" + project.read("twinbase.yaml"));
    remove("orders/2");
    project.sync();
    assertRows("SELECT id FROM orders", "3");
    assertThat(trash()).isEmpty();
  }
}
