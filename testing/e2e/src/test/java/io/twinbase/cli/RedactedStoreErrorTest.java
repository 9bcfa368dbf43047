package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

/** With {@code exclude}, some stores' messages are withheld, and so name no column. */
final class RedactedStoreErrorTest extends SqliteAndFolderScenario {
  @Test
  void aRequiredColumnStillGetsItsRemedy() throws SQLException {
    String url = "jdbc:h2:mem:withheld";
    try (Connection application = DriverManager.getConnection(url);
        Statement statement = application.createStatement()) {
      statement.execute(
          "CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(9), password VARCHAR(9) NOT NULL)");
      project.configure(
          "{shop: '" + url + "', docs: 'folder:docs'}",
          "users: {from: docs.users, to: shop.users, exclude: [password]}");
      project.save("users/1", "{'_id':1,'name':'Ann'}");

      assertThat(parked())
          .contains("withheld", "no value for column password", "'on_insert: {password: VALUE}'");
    }
  }
}
