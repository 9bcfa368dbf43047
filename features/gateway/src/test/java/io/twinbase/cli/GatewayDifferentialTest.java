package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import io.twinbase.testkit.ThoroughOnly;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Runs generated statements both through the gateway and directly on an identical SQL database, and
 * compares the results.
 */
final class GatewayDifferentialTest {
  private static final int EACH_TIME = Integer.getInteger("statements", 60);

  private final RandomSqlGenerator generator = new RandomSqlGenerator(Long.getLong("seed", 1));
  private final List<String> answers = new ArrayList<>();
  private final List<String> differences = new ArrayList<>();

  @ParameterizedTest
  @CsvSource({"MARIADB, HBASE, phoenix", "MARIADB, MONGODB,", "MYSQL, HBASE, text"})
  @ThoroughOnly(on = SharedTestServers.MYSQL)
  void beforeAndAfterEachSwitch(
      SharedTestServers sql, SharedTestServers documents, String layout, @TempDir Path home)
      throws Exception {
    String store =
        "{url: '" + documents.url("*") + (layout == null ? "'}" : "', layout: " + layout + "}");
    String twin = SharedTestServers.newDatabase();
    sql.execute("", "CREATE DATABASE " + twin);
    sql.execute(twin, RandomSqlGenerator.SCHEMA);
    try (GatewayTestFixture fixture =
            new GatewayTestFixture(
                    home,
                    sql,
                    RandomSqlGenerator.SCHEMA,
                    store,
                    GatewayTestFixture.mappings(RandomSqlGenerator.TABLES))
                .start();
        Connection direct = sql.connect(twin)) {
      Connection gateway = fixture.connect();
      Stream.generate(generator::write)
          .limit(200)
          .forEach(write -> compare(write, direct, gateway));
      fixture.project.expect(0, "migrate");
      for (String step : List.of("", "customer", "--all", "--back customer", "--back --all")) {
        if (!step.isEmpty()) {
          fixture.switchOver(step.split(" ", -1));
        }
        for (int i = 0; i < EACH_TIME; i++) {
          compare(i % 3 == 0 ? generator.write() : generator.query(), direct, gateway);
        }
        assertThat(differences).as("after switch %s", step).isEmpty();
      }
      for (String table : RandomSqlGenerator.TABLES) {
        assertThat(fixture.inSql("SELECT * FROM " + table + " ORDER BY 1, 2"))
            .isNotEmpty()
            .isEqualTo(
                CliProjectFixture.query(
                    () -> sql.connect(twin), "SELECT * FROM " + table + " ORDER BY 1, 2"));
      }
      assertThat(answers.stream().filter(answer -> !answer.matches("error.*|0 rows|.*\\[]")))
          .as("those that say something")
          .hasSizeGreaterThan(answers.size() / 3);
      fixture.project.expect(0, "verify");
      assertThat(fixture.project.expect(0, "conflicts").out()).contains("No conflicts");
    } finally {
      sql.execute("", "DROP DATABASE " + twin);
    }
  }

  private void compare(
      RandomSqlGenerator.GeneratedStatement statement, Connection direct, Connection gateway) {
    String expected = answer(statement, direct, false);
    String found = answer(statement, gateway, false);
    answers.add(expected);
    if (!found.equals(expected)) {
      differences.add(
          "%n%s%n  direct:  %s%n  gateway: %s%n"
              .formatted(
                  statement,
                  expected,
                  found.startsWith("error") ? answer(statement, gateway, true) : found));
    }
  }

  private static String answer(
      RandomSqlGenerator.GeneratedStatement generated, Connection connection, boolean withMessage) {
    try (PreparedStatement statement = connection.prepareStatement(generated.sql())) {
      for (int i = 0; i < generated.parameters().size(); i++) {
        statement.setObject(i + 1, generated.parameters().get(i));
      }
      if (!statement.execute()) {
        return statement.getUpdateCount() + " rows";
      }
      ResultSet result = statement.getResultSet();
      ResultSetMetaData columns = result.getMetaData();
      List<String> headings = new ArrayList<>();
      for (int column = 1; column <= columns.getColumnCount(); column++) {
        headings.add(columns.getColumnLabel(column) + " " + typeOf(columns, column));
      }
      List<String> rows = new ArrayList<>();
      while (result.next()) {
        List<Object> cells = new ArrayList<>();
        for (int column = 1; column <= headings.size(); column++) {
          cells.add(result.getObject(column));
        }
        rows.add(cells.toString());
      }
      return headings + " " + (generated.sorted() ? rows : rows.stream().sorted().toList());
    } catch (SQLException e) {
      return "error " + e.getSQLState() + (withMessage ? " " + e.getMessage() : "");
    }
  }

  /**
   * Returns a column's type name. The width of a computed integer is ignored, because it depends on
   * the server's plan.
   */
  private static String typeOf(ResultSetMetaData columns, int column) throws SQLException {
    String type = columns.getColumnTypeName(column);
    return columns.getTableName(column).isEmpty() ? type.replace("BIGINT", "INTEGER") : type;
  }
}
