package io.twinbase.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.DedicatedTestServer;
import io.twinbase.testkit.SharedTestServers;
import io.twinbase.testkit.ThoroughOnly;
import java.nio.file.Path;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests a sync between SQL and HBase, where the other application uses HBase's own client or real
 * Phoenix.
 */
final class HbaseSyncTest {
  @TempDir Path home;

  @Test
  void nestedRowsCrossBothWaysThroughTheFeed() throws Exception {
    String space = SharedTestServers.newDatabase();
    try (CliProjectFixture project = new CliProjectFixture(home)) {
      project.sql(
          """
          CREATE TABLE cart (id INTEGER PRIMARY KEY, note TEXT);
          CREATE TABLE item (id INTEGER PRIMARY KEY, cart INTEGER REFERENCES cart, qty INTEGER);
          INSERT INTO cart VALUES (1, 'a'); INSERT INTO item VALUES (7, 1, 2)\
          """);
      project.configure(
          space,
          "{shop: 'sqlite:shop.db', wide: '" + SharedTestServers.HBASE.url(space) + "'}",
          "cart: {between: [shop.cart, wide.cart], embed: {items: {table: item}}}");
      project.run("Caught up");
      Configuration settings = HBaseConfiguration.create();
      settings.set(HConstants.ZOOKEEPER_QUORUM, "127.0.0.1:" + SharedTestServers.HBASE.port());
      try (Connection hbase = ConnectionFactory.createConnection(settings);
          Table carts = hbase.getTable(TableName.valueOf(space, "cart"))) {
        byte[] row = Bytes.toBytes("1");
        byte[] family = Bytes.toBytes("d");
        carts.put(
            new Put(row)
                .addColumn(
                    family,
                    Bytes.toBytes("items"),
                    Bytes.toBytes("[{\"id\":7,\"qty\":3},{\"id\":8,\"qty\":1}]")));
        project.sql("UPDATE cart SET note = 'b'");
        CliProjectFixture.eventually(
            () -> assertThat(project.query("SELECT * FROM item")).isEqualTo("7,1,3; 8,1,1"));
        CliProjectFixture.eventually(
            () ->
                assertThat(carts.get(new Get(row)).getValue(family, Bytes.toBytes("note")))
                    .asString(UTF_8)
                    .isEqualTo("b"));
        carts.delete(new Delete(row));
        CliProjectFixture.eventually(
            () ->
                assertThat(project.query("SELECT id FROM cart UNION SELECT id FROM item"))
                    .isEmpty());
      } finally {
        project.expect(0, "uninstall");
      }
    }
  }

  @Test
  @ThoroughOnly
  void phoenixReadsAndWritesBesideSql() throws Exception {
    String database = SharedTestServers.newDatabase();
    SharedTestServers.MARIADB.execute("", "CREATE DATABASE " + database);
    SharedTestServers.MARIADB.execute(
        database,
        """
        CREATE TABLE sale (shop VARCHAR(9) COLLATE utf8mb4_bin, id INT, price DECIMAL(9,2), qty SMALLINT, weight DOUBLE, day DATE, sold DATETIME(6), note TEXT, PRIMARY KEY (shop, id)) CHARSET utf8mb4;
        INSERT INTO sale VALUES ('Köln', -1, -12.05, 3, -0.5, '1969-07-20', '2024-02-29 01:02:03.456', 'a note')\
        """);
    try (DedicatedTestServer hbase =
            new DedicatedTestServer(SharedTestServers.HBASE, Map.of("SERVER_OPTIONS", "bare"));
        CliProjectFixture project = new CliProjectFixture(home)) {
      project.configure(
          database,
          "{shop: '%s', wide: {url: '%s', layout: phoenix, family: F}}"
              .formatted(SharedTestServers.MARIADB.url(database), hbase.url("default")),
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
      SharedTestServers.MARIADB.execute(database, "UPDATE sale SET qty = 4");

      // This cluster has no replication endpoint, so a reconciliation scan finds the edits.
      project.run("Caught up");
      assertThat(project.read("log")).contains("twinbase-hbase-endpoint.jar");
      project.sync();
      assertThat(
              CliProjectFixture.query(
                  () -> SharedTestServers.MARIADB.connect(database),
                  "SELECT shop, price, qty, sold, note FROM sale ORDER BY id"))
          .isEqualTo(
              "Köln,1000.50,4,2024-02-29 01:02:03.456000,null; Oslo,null,-7,2001-01-01"
                  + " 10:00:00.500000,null");
    } finally {
      SharedTestServers.MARIADB.drop(database);
    }
  }
}
