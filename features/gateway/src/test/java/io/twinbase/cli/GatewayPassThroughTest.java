package io.twinbase.cli;

import static io.twinbase.cli.GatewayTestFixture.assertFails;
import static io.twinbase.cli.GatewayTestFixture.update;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.testkit.SharedTestServers;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Path;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Timestamp;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests JDBC through the gateway, on tables that are still served from SQL. */
final class GatewayPassThroughTest {
  private static GatewayTestFixture fixture;

  @BeforeAll
  static void start(@TempDir Path home) throws IOException {
    fixture =
        new GatewayTestFixture(
                home,
                SharedTestServers.MARIADB,
                "CREATE TABLE item (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20) UNIQUE)",
                "'" + SharedTestServers.MONGODB.url("*") + "'",
                GatewayTestFixture.mappings("item"))
            .start();
  }

  @AfterAll
  static void stop() throws SQLException {
    if (fixture != null) {
      fixture.close();
    }
  }

  @Test
  void valuesComeBackAsFromTheServerItself() throws SQLException {
    Connection gateway = fixture.connect();
    update(
        gateway,
        "CREATE TABLE kinds (a BIGINT UNSIGNED, b DECIMAL(30,10), c DOUBLE, d DATETIME(6), e DATE,"
            + " f TIME(3), g VARBINARY(9), h TEXT CHARSET utf8mb4, i BOOLEAN, j FLOAT, k INT)");
    List<Object> values =
        Arrays.asList(
            new BigInteger("18446744073709551615"),
            new BigDecimal("-12345678901234567890.0123456789"),
            0.1 + 0.2,
            Timestamp.valueOf("1500-03-01 02:30:00.000001"),
            LocalDate.of(2024, 2, 29),
            LocalTime.parse("23:59:59.123"),
            new byte[] {0, -1, '\''},
            "'; DROP \\ 😀\0?",
            true,
            1.1f,
            null);
    try (Connection direct = fixture.server.connect(fixture.database)) {
      for (Connection each : List.of(direct, gateway)) {
        try (PreparedStatement insert =
            each.prepareStatement(
                "INSERT INTO kinds VALUES (?" + ", ?".repeat(values.size() - 1) + ")")) {
          for (int i = 0; i < values.size(); i++) {
            insert.setObject(i + 1, values.get(i));
          }
          assertThat(insert.executeUpdate()).isOne();
        }
      }
      try (ResultSet expected =
              direct.createStatement().executeQuery("SELECT DISTINCT * FROM kinds");
          ResultSet found = gateway.createStatement().executeQuery("SELECT * FROM kinds")) {
        assertThat(expected.next() && found.next()).isTrue();
        for (int column = 1; column <= values.size(); column++) {
          assertThat(found.getObject(column))
              .as("column %d", column)
              .isEqualTo(expected.getObject(column));
        }
        assertThat(expected.next()).as("the two rows differ").isFalse();
      }
    }
  }

  @Test
  void aNullDoesNotSpreadToTheNextColumn() throws SQLException {
    update(
        fixture.connect(),
        "CREATE TABLE signless (a INT, b INT UNSIGNED, c INT, d TINYINT UNSIGNED) AS SELECT NULL a,"
            + " 7 b, NULL c, 0 d");
    assertThat(fixture.query("SELECT * FROM signless")).isEqualTo("null,7,null,0");
  }

  @Test
  void transactionsAreTheServersOwn() throws SQLException {
    Connection connection = fixture.connect();
    connection.setAutoCommit(false);
    update(connection, "INSERT INTO item (name) VALUES ('t-undone')");
    connection.rollback();
    update(connection, "INSERT INTO item (name) VALUES ('t-kept')");
    Savepoint middle = connection.setSavepoint();
    update(connection, "INSERT INTO item (name) VALUES ('t-after')");
    connection.rollback(middle);
    assertThat(fixture.query("SELECT name FROM item WHERE name LIKE 't-%'")).isEmpty();
    connection.commit();
    update(connection, "INSERT INTO item (name) VALUES ('t-left')");
    connection.close();
    assertThat(fixture.inSql("SELECT name FROM item WHERE name LIKE 't-%' FOR UPDATE"))
        .isEqualTo("t-kept");
  }

  @Test
  void aBatchGivesItsKeysAndItsError() throws SQLException {
    try (PreparedStatement insert =
        fixture
            .connect()
            .prepareStatement(
                "INSERT INTO item (name) VALUES (?)", Statement.RETURN_GENERATED_KEYS)) {
      for (String name : List.of("b-1", "b-2")) {
        insert.setString(1, name);
        insert.addBatch();
      }
      assertThat(insert.executeBatch()).containsExactly(1, 1);
      StringJoiner keys = new StringJoiner("; ");
      for (ResultSet made = insert.getGeneratedKeys(); made.next(); ) {
        keys.add(made.getString(1));
      }
      assertThat(keys)
          .hasToString(fixture.inSql("SELECT id FROM item WHERE name LIKE 'b-%' ORDER BY 1"));
      assertThatThrownBy(insert::executeUpdate)
          .isInstanceOf(SQLIntegrityConstraintViolationException.class)
          .hasMessageContaining("Duplicate entry 'b-2'");
      insert.addBatch();
      assertThatThrownBy(insert::executeBatch).isInstanceOf(BatchUpdateException.class);
    }
  }

  @Test
  void keysThatAreLeftOpenCloseWithTheirStatement() throws SQLException {
    Connection connection = fixture.connect();
    try (Statement reused = connection.createStatement()) {
      for (int i = 0; i < 1001; i++) {
        try (Statement once = connection.createStatement()) {
          assertThat(once.getGeneratedKeys().next() || reused.getGeneratedKeys().next()).isFalse();
        }
      }
    }
  }

  @Test
  void aLongResultComesInPagesBesideOtherStatements() throws SQLException {
    Connection connection = fixture.connect();
    long sum = 0;
    try (ResultSet rows =
        connection.createStatement().executeQuery("SELECT seq FROM seq_1_to_20000")) {
      while (rows.next()) {
        sum += rows.getLong("seq");
        if (rows.getLong(1) == 5) {
          update(connection, "SET @meanwhile = 1");
        }
      }
    }
    assertThat(sum).isEqualTo(20_000L * 20_001 / 2);
  }

  @Test
  void aResultThatIsLeftUnreadCannotFillTheHeap() throws SQLException {
    Connection connection = fixture.connect();
    ResultSet huge =
        connection.createStatement().executeQuery("SELECT REPEAT('x', 10000) FROM seq_1_to_40000");
    update(connection, "SET @meanwhile = 1");
    assertThatThrownBy(
            () -> {
              while (huge.next()) {
                huge.getString(1);
              }
            })
        .hasMessageContaining("a quarter of its heap");
  }

  @Test
  void describesTheDatabase() throws SQLException {
    Connection connection = fixture.connect();
    assertThat(connection.getMetaData().getDatabaseProductName()).isEqualTo("MariaDB");
    try (ResultSet key =
        connection.getMetaData().getPrimaryKeys(connection.getCatalog(), null, "item")) {
      assertThat(key.next()).isTrue();
      assertThat(key.getString("COLUMN_NAME")).isEqualTo("id");
    }
  }

  @Test
  void needsATokenThatMayDoIt() throws SQLException {
    assertThatThrownBy(() -> fixture.connect("not-one-of-the-tokens"))
        .hasMessageContaining("token")
        .hasMessageNotContaining("not-one-of");
    Connection reader = fixture.connect(GatewayTestFixture.READER);
    for (String write :
        List.of(
            "DELETE FROM item",
            "DROP TABLE item",
            "SET SESSION TRANSACTION READ WRITE",
            "START TRANSACTION READ WRITE",
            "SELECT 1 INTO OUTFILE 'x'",
            "/*!DELETE FROM item*/",
            "/*!999999 SELECT */ SET SESSION tx_read_only = 0")) {
      assertFails(reader, write, "25006", "read-only");
    }
    assertThat(CliProjectFixture.query(() -> reader, "SELECT COUNT(*) >= 0 FROM item"))
        .isEqualTo("1");
  }

  @Test
  void theShellStopsAtAnError() {
    CliProjectFixture.Result result =
        fixture.project.expect(
            1, "sql", "SELECT 'a;b' AS text, NULL AS none; SELECT nothing; SELECT 'never'");
    assertThat(result.out()).isEqualTo("text  none\na;b   NULL\n");
    assertThat(result.err()).contains("ERROR 1054 (42S22)");
    assertThat(fixture.project.expect(0, "--json", "sql", "SELECT 1.50 AS n").out())
        .isEqualTo("{\"n\":1.50}\n");
  }
}
