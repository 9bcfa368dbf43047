package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import io.twinbase.testkit.ThoroughOnly;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Chinook and Sakila go from each SQL server to MongoDB, and from there into empty tables with all
 * their foreign keys.
 */
@Timeout(value = 40, unit = TimeUnit.MINUTES)
final class RoundTripTest extends DatabaseServerScenario {

  private SqlAndMongoFixture open(SharedTestServers server, String folder) throws IOException {
    return closeLater(new SqlAndMongoFixture(server, Files.createDirectory(home.resolve(folder))));
  }

  private static void copy(SqlAndMongoFixture from, String to) {
    from.project.expect(0, "init", from.server.url(from.name), to);
    // Every column is to come back, Sakila's passwords too.
    from.project.write(
        "twinbase.yaml", from.project.read("twinbase.yaml").replace("exclude: [password]", ""));
    from.project.expect(0, "sync");
  }

  private void assertComesBack(
      SqlAndMongoFixture original, SqlAndMongoFixture empty, int tables, int rows) {
    String documents = original.mongo.url(original.name);
    copy(original, documents);
    copy(empty, documents);
    assertThat(empty.project.expect(0, "verify").out())
        .contains(
            String.format(
                Locale.ROOT, "No differences in %,d records of %d mappings", rows, tables));
    for (String table : original.docs.listCollectionNames().into(new ArrayList<>())) {
      if (!table.startsWith("_twinbase")) {
        assertThat(rows(empty, table)).as(table).isEqualTo(rows(original, table));
      }
    }
  }

  private static List<String> rows(SqlAndMongoFixture pair, String table) {
    return Stream.of(pair.query("SELECT * FROM " + table + " ORDER BY 1, 2").split("; ", -1))
        .toList();
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, PostgreSql", "MARIADB, MySql", "MYSQL, MySql"})
  @ThoroughOnly(on = {SharedTestServers.MARIADB, SharedTestServers.MYSQL})
  void chinook(SharedTestServers server, String dialect) throws IOException {
    String script =
        SampleDatabaseScripts.read("chinook/Chinook_" + dialect + ".sql")
            .replaceAll("(?m)^(DROP DATABASE|CREATE DATABASE|USE|\\\\c) .*", "");
    SqlAndMongoFixture original = open(server, "original");
    SqlAndMongoFixture empty = open(server, "empty");
    original.sql(script);
    empty.sql(script.substring(0, script.indexOf("INSERT INTO")));
    assertComesBack(original, empty, 11, 15_607);
  }

  /**
   * Each store has a manager, and each of the staff a store. No order of inserts allows that unless
   * one can be NULL.
   */
  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL"})
  @ThoroughOnly
  void sakila(SharedTestServers server) throws Exception {
    SqlAndMongoFixture original = open(server, "original");
    SqlAndMongoFixture empty = open(server, "empty");
    SampleDatabaseScripts.load(original, sakila("schema") + sakila("data"));
    SampleDatabaseScripts.load(
        empty,
        sakila("schema")
                .replace(
                    "manager_staff_id TINYINT UNSIGNED NOT NULL",
                    "manager_staff_id TINYINT UNSIGNED")
            + "DROP TRIGGER ins_film;");
    assertComesBack(original, empty, 16, 47_273);
  }

  /**
   * Sakila has no script for PostgreSQL, so Twinbase makes its tables there, and they have no
   * foreign keys.
   */
  @Test
  @ThoroughOnly
  void sakilaOnPostgres() throws Exception {
    SqlAndMongoFixture source = open(SharedTestServers.MARIADB, "source");
    SqlAndMongoFixture noRows = open(SharedTestServers.MARIADB, "no rows");
    SqlAndMongoFixture original = open(SharedTestServers.POSTGRES, "original");
    SqlAndMongoFixture empty = open(SharedTestServers.POSTGRES, "empty");
    SampleDatabaseScripts.load(source, sakila("schema") + sakila("data"));
    SampleDatabaseScripts.load(noRows, sakila("schema"));
    copy(source, original.server.url(original.name));
    copy(noRows, empty.server.url(empty.name));
    assertComesBack(original, empty, 16, 47_273);
  }

  private static String sakila(String part) throws IOException {
    return SampleDatabaseScripts.read("sakila-mysql/sakila-mv-" + part + ".sql");
  }
}
