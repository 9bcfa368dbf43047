package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.OwnServer;
import io.twinbase.testkit.Servers;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Rows in SQL and in HBase, where the other application is real Phoenix. */
final class HbaseSyncTest {
  @TempDir Path home;

  @Test
  void phoenixReadsAndWritesBesideSql() throws Exception {
    String database = Servers.newDatabase();
    Servers.MARIADB.execute("", "CREATE DATABASE " + database);
    Servers.MARIADB.execute(
        database,
        """
        CREATE TABLE sale (shop VARCHAR(9) COLLATE utf8mb4_bin, id INT, price DECIMAL(9,2), qty SMALLINT, weight DOUBLE, day DATE, sold DATETIME(6), note TEXT, PRIMARY KEY (shop, id)) CHARSET utf8mb4;
        INSERT INTO sale VALUES ('Köln', -1, -12.05, 3, -0.5, '1969-07-20', '2024-02-29 01:02:03.456', 'a note')\
        """);
    try (OwnServer hbase = new OwnServer(Servers.HBASE, Map.of("SERVER_OPTIONS", "bare"));
        Project project = new Project(home)) {
      project.configure(
          database,
          "{shop: '%s', wide: {url: '%s', layout: phoenix, family: F}}"
              .formatted(Servers.MARIADB.url(database), hbase.url("default")),
          "sale: {between: [shop.sale, wide.SALE]}");
      String definition =
          project
              .expect(0, "check", "--sql")
              .out()
              .lines()
              .filter(line -> line.startsWith("CREATE TABLE") && line.contains("SALE"))
              .findFirst()
              .orElseThrow()
              .replace(";", "");
      project.sync();
      assertThat(
              hbase.phoenix(
                  definition,
                  "SELECT shop, id, price, qty, weight, TO_CHAR(\"DAY\", 'yyyy-MM-dd'), sold, note"
                      + " FROM sale WHERE shop = 'Köln' AND id < 0",
                  "UPSERT INTO sale (shop, id, price, note) VALUES ('Köln', -1, 1000.5, NULL)",
                  "UPSERT INTO sale (shop, id, qty, sold) VALUES ('Oslo', 2, -7,"
                      + " TO_TIMESTAMP('2001-01-01 10:00:00.5'))"))
          .contains("Köln,-1,-12.05,3,-0.5,1969-07-20,2024-02-29 01:02:03.456,a note");
      Servers.MARIADB.execute(database, "UPDATE sale SET qty = 4");

      // This cluster has no endpoint, so the edits are found by a rescan.
      project.run("Caught up");
      assertThat(project.read("log")).contains("twinbase-hbase-endpoint.jar");
      project.sync();
      assertThat(
              Project.query(
                  () -> Servers.MARIADB.connect(database),
                  "SELECT shop, price, qty, sold, note FROM sale ORDER BY id"))
          .isEqualTo(
              "Köln,1000.50,4,2024-02-29 01:02:03.456000,null; Oslo,null,-7,2001-01-01"
                  + " 10:00:00.500000,null");
    } finally {
      Servers.MARIADB.drop(database);
    }
  }
}
