package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.model.CreateCollectionOptions;
import com.mongodb.client.model.TimeSeriesOptions;
import io.twinbase.testkit.SharedTestServers;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code init} and wildcards name each table that they leave out, with the reason. */
final class UnmappableTablesTest extends DatabaseServerScenario {
  private String init(String... options) {
    String[] command =
        Stream.concat(
                Stream.of("init", pair.server.url(pair.name), pair.mongo.url(pair.name)),
                Stream.of(options))
            .toArray(String[]::new);
    return project.expect(0, command).out().replace(pair.name, "shop");
  }

  private static void assertLeftOut(String report, String name, String reason) {
    assertThat(report.lines().filter(line -> line.matches("Left out: " + name + "[ :].*")))
        .as(report)
        .singleElement()
        .asString()
        .contains(reason)
        .doesNotContain("twinbase.yaml");
  }

  private void createViewAndTimeSeries() {
    pair.docs.createView("recent", "plain", List.of());
    pair.docs.createCollection(
        "readings", new CreateCollectionOptions().timeSeriesOptions(new TimeSeriesOptions("at")));
  }

  @Test
  void initOnPostgres() {
    open(SharedTestServers.POSTGRES);
    pair.sql(
        """
        CREATE TABLE plain (id int PRIMARY KEY);
        CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY);
        CREATE TABLE cities (id int PRIMARY KEY);
        CREATE TABLE capitals (PRIMARY KEY (id)) INHERITS (cities);
        CREATE TABLE imported (id int PRIMARY KEY, _id text);
        CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE);
        CREATE TABLE loose (n int);
        CREATE TABLE readings (id int PRIMARY KEY);
        CREATE VIEW shown AS SELECT 1 AS id;
        CREATE MATERIALIZED VIEW kept AS SELECT 1 AS id
        """);
    createViewAndTimeSeries();
    pair.insert("shown", "{_id: 1}");

    String report = init();

    assertLeftOut(report, "shop.scratch", "SET LOGGED");
    assertLeftOut(report, "shop.cities", "inherits from it");
    assertLeftOut(report, "shop.imported", "'_id'");
    assertLeftOut(report, "shop.deferred", "deferrable");
    assertLeftOut(report, "shop.loose", "has no primary key");
    assertLeftOut(report, "shop.shown", "is a view");
    assertLeftOut(report, "shop.kept", "is a materialized view");
    assertLeftOut(report, "shop.readings", "docs.readings is a time series");
    assertLeftOut(report, "docs.readings", "is a time series");
    assertLeftOut(report, "docs.recent", "is a view");
    assertLeftOut(report, "docs.shown", "shop.shown is a view");
    assertThat(report).contains("2 mappings");
    project.expect(0, "check");
  }

  @Test
  void initOnMariaDbNestsOnlyTablesThatPassTheCheck() {
    open(SharedTestServers.MARIADB);
    pair.sql(
        """
        CREATE TABLE orders (id int PRIMARY KEY);
        CREATE TABLE order_lines (id int PRIMARY KEY, order_id int NOT NULL REFERENCES orders (id));
        CREATE TABLE old (id int PRIMARY KEY) ENGINE = MyISAM;
        CREATE TABLE prices (id int PRIMARY KEY) WITH SYSTEM VERSIONING;
        CREATE VIEW shown AS SELECT 1 AS id
        """);

    String report = init("--nest");

    assertLeftOut(report, "shop.old", "MyISAM");
    assertLeftOut(report, "shop.prices", "is a system-versioned table");
    assertLeftOut(report, "shop.shown", "is a view");
    assertThat(report).contains("1 mapping.");
    assertThat(project.read("twinbase.yaml")).contains("table: order_lines");
    project.sync();
  }

  @Test
  void aParentIsKeptWhenItsChildIsLeftOut() {
    open(SharedTestServers.POSTGRES);
    pair.sql(
        """
        CREATE TABLE orders (id int PRIMARY KEY);
        CREATE UNLOGGED TABLE order_locks (id int PRIMARY KEY REFERENCES orders)
        """);

    assertLeftOut(init("--nest"), "shop.order_locks", "SET LOGGED");
    project.expect(0, "check");
  }

  @Test
  void aFaultOfAWholeStoreLeavesNothingOutAndIsNamed() {
    open(SharedTestServers.MARIADB);
    pair.sql("CREATE TABLE old (id int PRIMARY KEY) ENGINE = MyISAM");

    assertThat(init()).contains("Fix this before the first sync", "MyISAM", "1 mapping.");
  }

  @Test
  void initWritesNoFileIfNothingCanBeMapped() {
    open(SharedTestServers.POSTGRES);
    pair.sql("CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY); CREATE TABLE loose (n int)");

    assertThat(
            project.expect(2, "init", pair.server.url(pair.name), pair.mongo.url(pair.name)).err())
        .contains("SET LOGGED", "loose has no primary key");
    assertThat(home.resolve("twinbase.yaml")).doesNotExist();
  }

  @Test
  void checkNamesWhatAWildcardLeavesOut() {
    open(SharedTestServers.MARIADB);
    pair.sql(
        """
        CREATE TABLE plain (id int PRIMARY KEY);
        CREATE TABLE loose (n int);
        CREATE TABLE readings (id int PRIMARY KEY);
        CREATE TABLE prices (id int PRIMARY KEY) WITH SYSTEM VERSIONING;
        CREATE VIEW ignored AS SELECT 1 AS id;
        INSERT INTO readings VALUES (1)
        """);
    createViewAndTimeSeries();
    pair.insert("prices", "{_id: 1}");
    pair.configure("all: {between: [shop.*, docs.*], exclude: [ignored]}");

    assertThat(project.expect(0, "check").out())
        .contains(
            "all.loose: left out. shop.loose has no primary key",
            "all.prices: left out. shop.prices is a system-versioned table",
            "all.readings: left out. docs.readings is a time series",
            "all.recent: left out. docs.recent is a view")
        .doesNotContain("ignored");
    project.sync();
  }
}
