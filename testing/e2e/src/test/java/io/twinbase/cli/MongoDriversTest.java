package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import io.twinbase.testkit.SharedTestServers;
import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** What an application's driver or ORM expects of the collections that Twinbase fills. */
class MongoDriversTest extends DatabaseServerScenario {
  @Test
  void anApplicationCanBuildItsOwnUniqueIndexes() {
    open(SharedTestServers.POSTGRES);
    pair.begin(
        """
        CREATE TABLE users (id int PRIMARY KEY, username text NOT NULL UNIQUE, email text UNIQUE,
          org int NOT NULL, code int NOT NULL, nick text, UNIQUE (org, code), UNIQUE (org, nick));
        CREATE INDEX ON users (username text_pattern_ops);
        INSERT INTO users VALUES (1, 'ann', 'a@x', 1, 1, NULL), (2, 'bo', NULL, 2, 1, NULL),
          (3, 'cy', NULL, 3, 1, NULL)
        """,
        "users");
    MongoCollection<Document> users = pair.collection("users");
    assertThatThrownBy(
            () -> pair.insert("users", "{_id: 4, username: 'di', email: 'a@x', org: 4, code: 1}"))
        .hasMessageContaining("duplicate key");
    pair.update("users", 3, "{$set: {email: 'c@x'}}");

    // These are the calls that Mongoose makes for 'unique: true'.
    for (List<String> fields :
        List.of(
            List.of("username"),
            List.of("email"),
            List.of("org", "code"),
            List.of("org", "nick"))) {
      users.createIndex(
          Indexes.ascending(fields), new IndexOptions().unique(true).background(true));
    }
    assertThat(users.listIndexes())
        .map(index -> index.getString("name"))
        .filteredOn(name -> name.contains("username") || name.contains("code"))
        .containsExactlyInAnyOrder("username_1", "org_1_code_1");
  }

  @Test
  void aReferenceFromJsonbHasTheOrderOfADbRef() {
    open(SharedTestServers.POSTGRES);
    pair.begin(
        """
        CREATE TABLE notes (id int PRIMARY KEY, body jsonb);
        INSERT INTO notes VALUES (1, '[{"$ref": "users", "$id": 7, "$db": "crm", "x": 1}]'),
          (2, '[{"x": 1}]')
        """,
        "notes");
    pair.sql("UPDATE notes SET body = (SELECT body FROM notes WHERE id = 1)");
    project.sync();
    assertThat(pair.documents("notes"))
        .map(note -> List.copyOf(note.getArray("body").get(0).asDocument().keySet()))
        .containsExactly(List.of("$ref", "$id", "$db", "x"), List.of("$ref", "$id", "$db", "x"));
  }
}
