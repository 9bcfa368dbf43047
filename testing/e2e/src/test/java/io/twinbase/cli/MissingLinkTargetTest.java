package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A value in an array {@code through} a link table, for which there is no row yet. */
class MissingLinkTargetTest extends DatabaseServerScenario {
  private void begin(SharedTestServers server, String key, String embed) {
    open(server);
    pair.sql(
        """
        CREATE TABLE post (id int PRIMARY KEY);
        CREATE TABLE tag (id %s PRIMARY KEY, name varchar(9), origin varchar(9));
        CREATE TABLE post_tag (post_id int, tag_id int, PRIMARY KEY (post_id, tag_id),
          FOREIGN KEY (post_id) REFERENCES post (id), FOREIGN KEY (tag_id) REFERENCES tag (id));
        INSERT INTO tag (name) VALUES ('old')
        """
            .formatted(key));
    configure(embed);
    project.sync();
  }

  private void configure(String embed) {
    pair.configure(
        SqlAndMongoFixture.plain("tag")
            + "post: {between: [shop.post, docs.post], embed: {tags: {table: tag, through:"
            + " post_tag, "
            + embed
            + "}}}");
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, serial", "MARIADB, int AUTO_INCREMENT"})
  void documentsThatBringTheSameTagShareOneRow(SharedTestServers server, String key) {
    begin(server, key, "value: name, allow: [insert, delete, create], on_insert: {origin: docs}");
    pair.insert(
        "post",
        "{_id: 1, tags: ['new', 'old']}, {_id: 2, tags: ['new']}, {_id: 3, tags: ['lost', 'much too"
            + " long']}");
    assertThat(pair.parked()).contains("post 3");
    assertThat(pair.query("SELECT name, origin FROM tag ORDER BY id"))
        .isEqualTo("old,null; new,docs");
    assertThat(
            pair.query("SELECT post_id, name FROM post_tag JOIN tag ON id = tag_id ORDER BY 1, 2"))
        .isEqualTo("1,new; 1,old; 2,new");
    assertThat(pair.collection("tag").countDocuments()).isEqualTo(2);

    pair.collection("post").deleteMany(new Document());
    project.sync();
    assertThat(pair.query("SELECT count(*) FROM tag")).isEqualTo("2");
    assertNoConflicts();
  }

  @Test
  void onlyCreateMakesTheRow() {
    begin(SharedTestServers.POSTGRES, "serial", "value: name, allow: [insert, update, delete]");
    pair.insert("post", "{_id: 1, tags: ['new']}");
    assertThat(pair.parked()).contains("no row of tag", "allow: [insert, delete, create]");

    configure("value: name, allow: [insert, delete, create]");
    project.sync();
    assertThat(pair.query("SELECT name FROM post_tag JOIN tag ON id = tag_id")).isEqualTo("new");
  }

  @Test
  void theValueMayBeTheRowsKey() {
    begin(SharedTestServers.POSTGRES, "serial", "value: id, allow: [insert, create]");
    pair.insert("post", "{_id: 1, tags: [1, 7]}, {_id: 2, tags: [7]}");
    project.sync();
    assertThat(pair.query("SELECT id FROM tag ORDER BY 1")).isEqualTo("1; 7");
    project.expect(0, "verify");
  }
}
