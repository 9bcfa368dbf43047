package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.twinbase.standin.SqlTestDatabase;
import org.junit.jupiter.api.Test;

/** Tests that a row hidden by a security policy is not mistaken for a deleted row. */
final class RowSecurityTrialTest extends SqliteAndFolderScenario {
  private static final String MAPPING = "deals: {between: [shop.deal, docs.deals]}";

  private void configure(SqlTestDatabase shop, String more) {
    project.configure(
        "{shop: {url: '" + shop.url() + "'" + more + "}, docs: 'folder:docs'}", MAPPING);
  }

  private void assertRefusedUntilExempt(SqlTestDatabase shop, String... addingPolicy) {
    shop.execute("CREATE TABLE deal (id INT PRIMARY KEY)", "INSERT INTO deal VALUES (1)");
    configure(shop, "");
    project.sync();

    shop.execute(addingPolicy);
    assertThat(project.expect(2, "check").out())
        .containsIgnoringCase("policy tenant filters the rows of table shop.deal")
        .contains("row_security: exempt");
    project.expect(2, "sync");
    assertThat(project.file("deals/1")).exists();

    configure(shop, ", row_security: off");
    assertThat(project.expect(2, "check").out()).contains("row_security");
    configure(shop, ", row_security: exempt");
    project.sync();
  }

  @Test
  void sqlServer() {
    try (SqlTestDatabase shop = SqlTestDatabase.sqlServer()) {
      assertRefusedUntilExempt(
          shop,
          shop.isReal()
              ? new String[] {
                "CREATE FUNCTION dbo.shown(@id INT) RETURNS TABLE WITH SCHEMABINDING AS RETURN"
                    + " SELECT 1 AS shown",
                "CREATE SECURITY POLICY tenant ADD FILTER PREDICATE dbo.shown(id) ON dbo.deal"
              }
              : new String[] {
                "INSERT INTO sys.security_policies VALUES (1, 'tenant', 1)",
                "INSERT INTO sys.security_predicates SELECT 1, object_id, 'FILTER' FROM sys.tables"
                    + " WHERE name = 'deal'"
              });
    }
  }

  @Test
  void oracle() {
    try (SqlTestDatabase shop = SqlTestDatabase.oracle()) {
      assumeFalse(shop.isReal(), "The test's user may not add a policy");
      assertRefusedUntilExempt(
          shop,
          "INSERT INTO all_policies SELECT owner, table_name, 'TENANT', 'YES', 'YES' FROM"
              + " all_tables WHERE table_name = 'DEAL'");
    }
  }
}
