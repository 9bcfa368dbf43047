package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import io.twinbase.testkit.ThoroughOnly;
import java.io.IOException;
import java.nio.file.Path;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Sakila and Chinook, from the folder that {@code TWINBASE_DATA} names. */
final class SampleDatabasesTest {

  @Test
  void chinookInvoicesAreEditedOnBothSides(@TempDir Path home) throws IOException {
    CliProjectFixture project = new CliProjectFixture(home);
    project.sql(SampleDatabaseScripts.read("chinook/Chinook_Sqlite.sql"));
    project.configure(
        ShopScenario.STORES,
        "invoices: {between: [shop.Invoice, docs.invoices], embed: {lines: {table: InvoiceLine},"
            + " customer: {table: Customer}}}");
    project.sync();
    assertThat(home.resolve("docs/invoices").toFile().list()).hasSize(412);
    assertThat(project.document("invoices/1"))
        .contains("'InvoiceDate':'2021-01-01T00:00:00Z'", "Straße", "'Total':1.98");

    project.edit(
        "invoices/1",
        "'TrackId':2,'UnitPrice':0.99,'Quantity':1",
        "'TrackId':2,'UnitPrice':0.99,'Quantity':3");
    project.sql("UPDATE InvoiceLine SET UnitPrice = 1.49 WHERE InvoiceLineId = 2");
    project.sync();
    assertThat(project.query("SELECT UnitPrice, Quantity FROM InvoiceLine WHERE InvoiceId = 1"))
        .isEqualTo("0.99,3; 1.49,1");
    assertThat(project.document("invoices/1"))
        .contains("'UnitPrice':0.99,'Quantity':3", "'UnitPrice':1.49,'Quantity':1");
  }

  @Test
  void chinookIsNestedByItsNames(@TempDir Path home) throws IOException {
    CliProjectFixture project = new CliProjectFixture(home);
    String script = SampleDatabaseScripts.read("chinook/Chinook_Sqlite.sql");
    project.sql(script.substring(0, script.indexOf("INSERT INTO")));
    project.expect(
        0, "init", "--nest", "sqlite:" + home.resolve("shop.db"), "folder:" + home.resolve("docs"));
    assertThat(new InitOutputInspector(project.read("twinbase.yaml")).outline())
        .hasSize(9)
        .contains("Invoice(lines: InvoiceLine)", "Playlist(tracks: Track via PlaylistTrack)");
  }

  @Test
  void sakilaNestsOnlyItsLinks(@TempDir Path home) throws Exception {
    try (SqlAndMongoFixture pair = new SqlAndMongoFixture(SharedTestServers.MARIADB, home)) {
      SampleDatabaseScripts.load(
          pair, SampleDatabaseScripts.read("sakila-mysql/sakila-mv-schema.sql"));
      pair.project.expect(
          0, "init", "--nest", pair.server.url(pair.name), "folder:" + home.resolve("docs"));
      assertThat(new InitOutputInspector(pair.project.read("twinbase.yaml")).outline())
          .hasSize(14)
          .contains("film(actors: actor via film_actor, categories: category via film_category)");
    }
  }

  @Test
  @ThoroughOnly
  void sakilaIsEditedOnBothSides(@TempDir Path home) throws Exception {
    String sakila =
        SampleDatabaseScripts.read("sakila-mysql/sakila-mv-schema.sql")
            + SampleDatabaseScripts.read("sakila-mysql/sakila-mv-data.sql");
    try (SqlAndMongoFixture pair = new SqlAndMongoFixture(SharedTestServers.MARIADB, home)) {
      SampleDatabaseScripts.load(pair, sakila);
      String checksums =
          "CHECKSUM TABLE "
              + pair.query(
                  "SELECT group_concat(table_name) FROM information_schema.tables WHERE"
                      + " table_schema = DATABASE() AND table_type = 'BASE TABLE'");
      String before = pair.query(checksums);

      assertThat(
              pair.project
                  .expect(
                      0,
                      "init",
                      pair.server.url(pair.name),
                      SharedTestServers.MONGODB.url(pair.name))
                  .out())
          .contains("16 mappings");
      pair.project.sync();
      assertThat(pair.query(checksums)).isEqualTo(before);
      assertThat(pair.collection("payment").countDocuments()).isEqualTo(16049);

      pair.project.run("Caught up");
      editInSql(pair);
      editInMongoDb(pair);
      pair.project.sync();
      assertThat(pair.project.expect(0, "parked").out()).contains("No parked");
    }
  }

  private static void editInSql(SqlAndMongoFixture pair) {
    pair.sql(
        "INSERT INTO film (film_id, title, language_id) VALUES (1001, 'FROM SQL', 1); UPDATE actor"
            + " SET first_name = 'ÅSA' WHERE actor_id = 1; DELETE FROM rental WHERE rental_id ="
            + " 76");
    CliProjectFixture.eventually(
        () -> {
          assertThat(pair.document("film_text", 1001)).containsEntry("title", "FROM SQL");
          assertThat(pair.document("actor", 1)).containsEntry("first_name", "ÅSA");
          assertThat(pair.document("rental", 76)).isNull();
          assertThat(pair.document("payment", 1)).containsEntry("rental_id", null);
        });
  }

  private static void editInMongoDb(SqlAndMongoFixture pair) {
    pair.collection("film")
        .insertOne(Document.parse("{_id: 1002, title: 'FROM MONGO', language_id: 1}"));
    pair.collection("film_actor").insertOne(Document.parse("{_id: {actor_id: 1, film_id: 1002}}"));
    pair.collection("customer")
        .insertOne(
            Document.parse(
                "{_id: 600, store_id: 1, first_name: 'A', last_name: 'B', address_id: 1}"));
    pair.update("film", 1, "{$set: {title: 'RENAMED', rental_rate: 1.5}}");
    pair.collection("film").deleteOne(new Document("_id", 1001));
    CliProjectFixture.eventually(
        () -> {
          assertThat(
                  pair.query(
                      "SELECT title FROM film JOIN film_actor USING (film_id) WHERE film_id >"
                          + " 1000"))
              .isEqualTo("FROM MONGO");
          assertThat(pair.document("film", 1002)).containsEntry("rating", "G");
          assertThat(pair.document("film_text", 1002)).isNotNull();
          assertThat(pair.document("film_text", 1)).containsEntry("title", "RENAMED");
          assertThat(pair.document("film_text", 1001)).isNull();
          assertThat(pair.document("customer", 600)).containsKey("create_date");
        });
  }
}
