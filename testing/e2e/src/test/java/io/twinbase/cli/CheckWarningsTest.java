package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** {@code check} foresees the records that would be parked, and still exits with 0. */
final class CheckWarningsTest extends SqliteAndFolderScenario {
  private static final String USERS =
      """
      CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT NOT NULL, age INTEGER,
        password TEXT NOT NULL, plan TEXT NOT NULL DEFAULT 'free');
      """;

  private String check(String statements, String mapping) {
    project.sql(statements);
    configure("users: {" + mapping + "}");
    return project.expect(0, "check").out();
  }

  @Test
  void anExcludedRequiredColumnIsNamedBeforeAndAfterItParksADocument() {
    assertThat(check(USERS, "between: [shop.users, docs.users], exclude: [password, plan]"))
        .containsOnlyOnce("Warning")
        .contains("column password of shop.users", "'on_insert: {password: VALUE}'");
    assertThat(project.expect(0, "check", "--json").out()).contains("on_insert: {password");
    project.save("users/1", "{'_id':1,'name':'Ann'}");
    assertThat(parked()).contains("'on_insert: {password: VALUE}'");
  }

  @Test
  void nothingIsSaidWhereTheColumnIsFilledOrNoRowIsInserted() {
    project.sql(USERS);
    for (String mapping :
        new String[] {
          "between: [shop.users, docs.users], exclude: [password], on_insert: {password: x}",
          "between: [shop.users, docs.users], exclude: [password], allow: [update]",
          "from: shop.users, to: docs.users, exclude: [password]"
        }) {
      assertThat(check("DELETE FROM users", mapping)).doesNotContain("Warning");
    }
  }

  @Test
  void sampledDocumentsThatLackARequiredFieldOrDoNotFitAreCounted() {
    project.save("users/1", "{'_id':1,'name':'Ann','password':'p','age':'old'}");
    project.save("users/2", "{'_id':2,'password':'p'}");
    project.save("users/3", "{'_id':3,'name':'Cy','password':'p'}");
    assertThat(check(USERS, "between: [shop.users, docs.users]"))
        .contains("its field name is missing or null in 1 of 3 sampled records")
        .contains("would park 1 of 3 sampled records. The first is 1, in shop: age");
  }

  @Test
  void theColumnsThatFieldsLeavesOutAndAnAwaitedColumnAreNamed() {
    assertThat(
            check(
                USERS,
                "from: shop.users, to: docs.users, fields: {n: name}, on_insert: {verified: 1}"))
        .contains("leaves out these columns of users: age, password, plan. Add 'others: true'")
        .contains("'on_insert' names verified, which is not a column of users");
  }

  @Test
  void aLinkToAValueThatNoRowHasIsNamedUnlessItMayBeCreated() {
    String mapping =
        "between: [shop.users, docs.users], embed: {tags: {table: tag, through: user_tag, value:"
            + " name%s}}";
    project.save("users/1", "{'_id':1,'tags':['old','new']}");
    assertThat(
            check(
                """
                CREATE TABLE users (id INTEGER PRIMARY KEY);
                CREATE TABLE tag (id INTEGER PRIMARY KEY, name TEXT UNIQUE); INSERT INTO tag VALUES (1, 'old');
                CREATE TABLE user_tag (user_id INT REFERENCES users, tag_id INT REFERENCES tag, PRIMARY KEY (user_id, tag_id))
                """,
                mapping.formatted("")))
        .contains("has \"new\" in tags, and no row of tag has that name");
    assertThat(check("DELETE FROM users", mapping.formatted(", allow: [insert, delete, create]")))
        .doesNotContain("no row of tag");
    assertThat(check("INSERT INTO tag VALUES (2, 'new')", mapping.formatted("")))
        .doesNotContain("no row of tag");
  }
}
