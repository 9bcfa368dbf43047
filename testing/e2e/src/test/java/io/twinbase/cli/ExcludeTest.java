package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Names under {@code exclude} that are no columns, or none yet. */
final class ExcludeTest extends SqliteAndFolderScenario {
  private String columns(String table) {
    return project.query("SELECT name FROM pragma_table_info('" + table + "') ORDER BY 1");
  }

  @Test
  void anExcludedFieldGetsNoColumnAtFirstOrLater() {
    project.save("users/1", "{'_id':1,'name':'a','password':'p','cards':[{'id':1,'cvv':7}]}");
    begin(
        "CREATE TABLE unrelated (id INTEGER PRIMARY KEY)",
        "users: {between: [docs.users, shop.users], evolve: true, exclude: [password, token,"
            + " profile.ssn], embed: {cards: {table: cards, exclude: [cvv, pin]}}}");
    assertThat(project.expect(0, "check").out())
        .contains("'token' under 'exclude' matches no", "'profile.ssn' under", "'pin' under")
        .doesNotContain("'password'", "'cvv'");

    String later =
        "{'_id':2,'name':'b','city':'c','token':'t','profile':{'ssn':1},'cards':[{'id':2,'brand':'v','pin':9}]}";
    project.save("users/2", later);
    project.sync();
    assertThat(columns("users")).isEqualTo("_id; city; name");
    assertThat(columns("cards")).isEqualTo("brand; id; users_id");
    assertDocument("users/2", later);
  }

  @Test
  void aColumnThatAppearsLaterStaysOutInBothDirections() {
    begin(
        "CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO users VALUES (1, 'a')",
        "users: {between: [shop.users, docs.users], exclude: [token]}");
    project.sql("ALTER TABLE users ADD token TEXT; UPDATE users SET token = 'row'");
    project.save("users/2", "{'_id':2,'name':'b','token':'document'}");
    project.sync();
    assertDocument("users/1", "{'_id':1,'name':'a'}");
    assertRows("SELECT token FROM users", "row; null");
  }

  @Test
  void aRenamedColumnStaysHiddenInTheTrash() throws IOException {
    begin(
        "CREATE TABLE users (id INTEGER PRIMARY KEY, pin TEXT, name TEXT); INSERT INTO users VALUES"
            + " (1, 'secret', 'ann')",
        "users: {between: [shop.users, docs.users], exclude: [pin]}");
    remove("users/1");
    project.sync();
    project.sql("ALTER TABLE users RENAME pin TO passcode");
    configure("users: {between: [shop.users, docs.users], exclude: [passcode]}");
    project.sync();
    assertThat(project.expect(0, "trash", "show", "1").out())
        .contains("ann")
        .doesNotContain("secret");
  }

  @Test
  void noFilterRemovesADocumentWhoseExcludedValuesWouldBeLost() {
    begin(
        "CREATE TABLE users (id INTEGER PRIMARY KEY, active INT); INSERT INTO users VALUES (1, 1)",
        "users: {between: [shop.users, docs.users], where: active = 1, exclude: [token]}");
    project.save("users/1", "{'_id':1,'active':1,'extra':'plain','token':'secret'}");
    project.sync();
    project.sql("UPDATE users SET active = 0");
    assertThat(parked()).contains("excluded values in token").doesNotContain("secret");
    assertThat(project.document("users/1")).contains("secret");

    project.edit("users/1", ",'token':'secret'", "");
    project.sync();
    assertThat(project.file("users/1")).doesNotExist();
    assertThat(project.twinbase("conflicts", "--json").out()).contains("plain");
  }

  @Test
  void aNewExclusionHidesOlderConflictsAndTrashEvenOnceItsMappingHasGone() throws IOException {
    String mapping = "users: {between: [shop.users, docs.users]%s}\n";
    begin(
        "CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, pin TEXT); CREATE TABLE tags (id"
            + " INTEGER PRIMARY KEY); INSERT INTO users VALUES (1, 'ann', 'secret'), (2, 'bob',"
            + " 'secret')",
        mapping.formatted(""));
    project.sql("UPDATE users SET pin = 'secret-row' WHERE id = 1");
    project.edit("users/1", "secret", "secret-document");
    project.sync();
    assertThat(conflicts()).contains("secret-row");

    configure(mapping.formatted(", exclude: [pin]"));
    remove("users/2");
    project.sync();
    assertThat(conflicts()).contains("(hidden)").doesNotContain("secret");
    assertThat(project.expect(0, "trash", "show", "1").out())
        .contains("bob")
        .doesNotContain("secret");
    configure(SqlAndMongoFixture.plain("tags"));
    assertThat(project.expect(0, "trash", "show", "1").out())
        .contains("bob")
        .doesNotContain("secret");
  }

  @Test
  void onlyANewExclusionIsTakenForATypingError() {
    String mapping = "users: {between: [shop.users, docs.users], evolve: true, exclude: [%s]}";
    begin("CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT)", mapping.formatted("token"));
    project.save("users/1", "{'_id':1,'email':'a','open':'yes'}");
    project.sync();
    assertRows("SELECT open FROM users", "yes");

    configure(mapping.formatted("emial"));
    for (int start = 0; start < 2; start++) {
      assertThat(project.twinbase("sync").toString()).contains("Did you mean 'email'?");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theTrashHidesWhatARenamedEmbedExcluded(boolean deletedInSql) throws IOException {
    String mapping =
        "users: {between: [shop.users, docs.users], embed: {%s: {table: cards, exclude: [cvv]}}}";
    begin(
        "CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT); CREATE TABLE cards (id INTEGER"
            + " PRIMARY KEY, user_id INT REFERENCES users, brand TEXT, cvv TEXT); INSERT INTO users"
            + " VALUES (1, 'ann'); INSERT INTO cards VALUES (1, 1, 'visa', 'secret')",
        mapping.formatted("cards"));
    project.edit("users/1", "'visa'", "'visa','cvv':'secret'");
    project.sync();
    if (deletedInSql) {
      project.sql("DELETE FROM cards; DELETE FROM users");
    } else {
      remove("users/1");
    }
    project.sync();
    configure(mapping.formatted("payments"));
    assertThat(project.expect(0, "trash", "show", "1").out())
        .contains("ann")
        .doesNotContain("secret");
  }
}
