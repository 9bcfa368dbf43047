package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Which tables a wildcard stands for. */
final class WildcardsTest extends SqliteAndFolderScenario {
  private static final String STORES =
      "{shop: 'sqlite:shop.db', docs: 'folder:docs', backup: 'folder:backup'}";
  private static final String ORDERS =
      "orders: {between: [shop.orders, docs.sales], embed: {lines: {table: lines}}}\n";

  @BeforeEach
  void createTables() {
    project.sql(
        """
        CREATE TABLE towns (id INTEGER PRIMARY KEY);
        CREATE TABLE orders (id INTEGER PRIMARY KEY);
        CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders);
        INSERT INTO towns VALUES (1); INSERT INTO orders VALUES (1); INSERT INTO lines VALUES (1, 1)
        """);
  }

  private String[] collectionsOf(String folder) {
    return project.home.resolve(folder).toFile().list((parent, name) -> !name.startsWith("."));
  }

  @Test
  void aTableIsSkippedOnlyIfItIsMappedToTheSameStore() {
    project.configure(
        STORES, ORDERS + "rest: {between: [shop.*, docs.*]}\ncopy: {from: shop.*, to: backup.*}");
    project.sync();

    assertThat(collectionsOf("docs")).containsExactlyInAnyOrder("sales", "towns");
    assertThat(collectionsOf("backup")).containsExactlyInAnyOrder("orders", "lines", "towns");
  }

  @Test
  void aJournalIsSkippedWhateverTheStore() {
    project.configure(
        "{shop: 'sqlite:shop.db', docs: 'folder:docs', ods: 'sqlite:ods.db'}",
        "all: {from: shop.*, to: ods.*, journal: ods.*_history}\ncopy: {from: ods.*, to: docs.*}");
    project.sync();
    project.sync();

    assertThat(collectionsOf("docs")).containsExactlyInAnyOrder("orders", "lines", "towns");
  }
}
