package io.twinbase.cli;

import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Unique indexes and cascades go on working after a column is renamed. */
final class RenamedConstraintTest extends SqliteAndFolderScenario {
  private static final String USERS =
      "CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT UNIQUE, name TEXT, pin TEXT);"
          + " INSERT INTO users VALUES (1, 'a', 'ann', NULL), (2, 'b', 'bob', NULL);";

  @Test
  void aRowThatIsSavedByDeleteAndInsertIsKnownByItsRenamedUniqueColumn() {
    begin(USERS, "users: {between: [shop.users, docs.users], exclude: [pin]}");
    project.edit("users/1", "'name'", "'extra':1,'name'");
    project.sync();
    project.sql("ALTER TABLE users RENAME email TO address");
    project.sync();
    project.sql("DELETE FROM users WHERE id = 1");
    project.sql("INSERT INTO users VALUES (1, 'a', 'anne', NULL)");
    project.sync();
    assertDocument("users/1", "{'_id':1,'email':'a','extra':1,'name':'anne'}");
  }

  @Test
  void aCascadedRowComesBackWithItsRenamedColumn() throws IOException {
    begin(
        USERS
            + "CREATE TABLE posts (id INTEGER PRIMARY KEY, user_id INT REFERENCES users ON DELETE"
            + " CASCADE, title TEXT); INSERT INTO posts VALUES (1, 1, 'x'), (2, 2, 'y'), (3, 2,"
            + " 'z')",
        SqlAndMongoFixture.plain("users", "posts"));
    remove("users/1");
    project.sync();
    project.sql("ALTER TABLE posts RENAME title TO headline");
    project.sync();
    project.expect(0, "trash", "restore", "1");
    project.sync();
    assertRows("SELECT headline FROM posts ORDER BY id", "x; y; z");
  }
}
