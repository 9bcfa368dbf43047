package io.twinbase.jdbc.generic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import io.twinbase.spi.TableStore;
import io.twinbase.testkit.SharedTestServers;
import io.twinbase.testkit.TableStoreContract;
import io.twinbase.testkit.TestValues;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Tests the generic connector on H2, which represents any database that has only a JDBC driver. */
final class GenericJdbcStoreTest extends TableStoreContract {
  private final String url = "jdbc:h2:mem:" + SharedTestServers.newDatabase() + ";LOCK_TIMEOUT=200";
  private final Connection application = closeLater(DriverManager.getConnection(url));

  GenericJdbcStoreTest() throws SQLException {}

  @Override
  protected TableStore connect(String writer) {
    return connect(url, writer);
  }

  private static TableStore connect(String url, String writer) {
    return (TableStore)
        new GenericConnector()
            .open(
                new StoreSettings(
                    "other", StoreUrl.forAnyDriver(url).orElseThrow(), Path.of("."), writer));
  }

  @Override
  protected void define(String statement, Table table) {
    try (Statement running = application.createStatement()) {
      running.execute(statement);
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }

  @Override
  protected boolean holdsJson() {
    return false;
  }

  @Override
  protected boolean hasFeed() {
    return false;
  }

  @Override
  protected boolean keepsLog() {
    return false;
  }

  @Test
  void valuesComeBackAsTheyWentAndAnUnderscoreIsNoWildcard() {
    TableStore store = open("w");
    define(
        "CREATE TABLE axb (other INT PRIMARY KEY); CREATE TABLE a_b (id UUID PRIMARY KEY, price"
            + " DECIMAL(9,2), ratio DOUBLE PRECISION, ok BOOLEAN, born DATE, seen TIMESTAMP(6),"
            + " essay CLOB, scan BLOB, twice DECIMAL(9,2) GENERATED ALWAYS AS (2 * price))",
        null);
    Table table = store.describe("a_b").orElseThrow();
    assertThat(table.columnNames()).doesNotContain("other");
    assertThat(table.column("twice").generated()).isTrue();
    Row row =
        TestValues.row(
                "{'id': '0a5c7e1e-7b5e-4c39-9d55-0d8d6f0f7a11', 'price': 0.10, 'ok': true, 'essay':"
                    + " 'é'}")
            .with("ratio", new Value.Real(0.1))
            .with("born", new Value.Day(LocalDate.of(1900, 3, 1)))
            .with("seen", new Value.Time(Instant.parse("2025-03-09T02:30:05.123456Z")))
            .with("scan", new Value.Bytes(new byte[] {0, -1}));
    write(store, writes -> writes.insert(table, List.of(row)));
    assertThat(select(store, table, row.key(table.key())).orElseThrow().only(row::has).values())
        .isEqualTo(row.values());
  }

  @Test
  void aUrlThatNoDriverTakesIsToldWithoutItsPassword() {
    assertThatThrownBy(() -> connect("jdbc:db2://127.0.0.1:1/shop:password=s3cret;", "w"))
        .hasMessageContaining("jdbc:db2:")
        .hasMessageContaining("TWINBASE_CLASSPATH")
        .hasMessageNotContaining("s3cret");
    assertThatThrownBy(() -> connect("jdbc:h2:relative;PASSWORD=s3cret", "w"))
        .isInstanceOf(Problem.class)
        .hasMessageNotContaining("s3cret");
  }
}
