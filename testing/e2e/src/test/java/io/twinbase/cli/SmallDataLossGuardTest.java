package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Losses of only a few records that are grave all the same. */
final class SmallDataLossGuardTest extends SqliteAndFolderScenario {
  private void addParts(int product, int count) {
    project.sql(
        ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) INSERT INTO"
                + " parts (product_id) SELECT %d FROM n")
            .formatted(count, product));
    project.sync();
  }

  @BeforeEach
  void copyFiveProducts() {
    begin(
        """
        CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT);
        CREATE TABLE parts (id INTEGER PRIMARY KEY, product_id INTEGER REFERENCES products);
        INSERT INTO products VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (5, 'e')\
        """,
        "products: {between: [shop.products, docs.products], embed: {parts: {table: parts}}}");
  }

  @Test
  void allOfSeveralRecordsPause() throws IOException {
    for (int id = 1; id <= 5; id++) {
      remove("products/" + id);
    }
    assertThat(project.expect(1, "sync").out()).contains("All 5 records are missing");
    assertRows("SELECT count(*) FROM products", "5");
    project.expect(0, "resume", "products", "--accept-deletes");
    assertRows("SELECT count(*) FROM products", "0");
  }

  @Test
  void allButOneAndThenTheLastAreDeletes() throws IOException {
    for (int id = 1; id <= 4; id++) {
      remove("products/" + id);
    }
    project.sync();
    remove("products/5");
    project.sync();
    assertRows("SELECT count(*) FROM products", "0");
  }

  @Test
  void oneRecordPausesIfItHoldsALargeShareOfTheRows() throws IOException {
    addParts(1, 20);
    addParts(2, 500);
    remove("products/1");
    project.sync();
    remove("products/2");
    assertThat(project.expect(1, "sync").out()).contains("501 of 504 rows");
    project.expect(0, "resume", "products", "--restore");
    project.sync();
    assertRows("SELECT count(*) FROM parts", "500");
  }

  @Test
  void aLargeMissingArrayIsPutBackWithoutAPause() {
    addParts(1, 500);
    project.save("products/1", "{'name': 'a'}");
    project.sync();
    assertRows("SELECT count(*) FROM parts", "500");
  }
}
