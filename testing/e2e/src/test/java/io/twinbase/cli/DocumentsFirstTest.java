package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.model.IndexOptions;
import io.twinbase.testkit.SharedTestServers;
import io.twinbase.testkit.ThoroughOnly;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tables that are made from collections, and keys and indexes between real servers. */
final class DocumentsFirstTest extends DatabaseServerScenario {
  private static final String OID = "ObjectId('65a000000000000000000001')";

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB", "MYSQL"})
  @ThoroughOnly(on = SharedTestServers.MYSQL)
  void initMakesTablesThatHoldEveryDocument(SharedTestServers server) {
    open(server);
    pair.insert(
        "things",
        """
        {_id: %1$s, n: 1, mixed: 1, email: 'a@x', when: ISODate('2030-01-01T00:00:00.123Z'), tags: ['a'], owner: %1$s},
        {_id: '65a000000000000000000001', n: 2.5, mixed: 'one', email: 'A@x', Email: 'other', xmin: 3, sub: {at: ISODate('2030-01-01T00:00:00Z')}},
        {_id: 5, price: NumberDecimal('1.25'), big: NumberLong('9007199254740993'), flag: true, none: null},
        {_id: '5', flag: false},
        {_id: {a: 1}}, {_id: UUID('0b6f7c1e-8a54-4c1d-9d0e-111111111111')}\
        """
            .formatted(OID));
    pair.insert("counted", "{_id: 1, email: 'a'}");
    pair.collection("counted")
        .createIndex(Document.parse("{email: 1}"), new IndexOptions().unique(true));
    pair.collection("things").createIndex(Document.parse("{email: 1, n: -1}"));
    List<BsonDocument> before = pair.documents("things");
    project.expect(0, "init", server.url(pair.name), pair.mongo.url(pair.name));
    assertThat(project.expect(0, "check", "--sql").out()).contains("CREATE INDEX", "UNIQUE");
    project.sync();
    assertThat(pair.documents("things")).isEqualTo(before);
    assertThat(
            pair.query(
                "SELECT count(*), count(email), count(Email_2), sum(n), max(big) FROM things"
                    .replace("Email_2", server.isPostgres() ? "\"Email_2\"" : "Email_2")))
        .isEqualTo("6,2,1,3.5,9007199254740993");
    assertThatThrownBy(() -> pair.sql("INSERT INTO counted (email) VALUES ('a')"))
        .hasMessageMatching("(?is).*duplicate.*");

    pair.sql("UPDATE things SET n = 7 WHERE email = 'a@x' AND n = 1");
    pair.insert("counted", "{_id: " + OID + ", email: 'b', fresh: 1.5}");
    project.sync();
    assertThat(pair.collection("things").find(Document.parse("{n: 7}")).first().get("_id"))
        .hasToString("65a000000000000000000001")
        .isNotInstanceOf(String.class);
    assertThat(pair.query("SELECT email, fresh FROM counted ORDER BY 1"))
        .isEqualTo("a,null; b,1.5");
  }

  @Test
  void embedsGetTablesOfTheirOwn() {
    open(SharedTestServers.POSTGRES);
    String documents =
        "{_id: 1, tags: ['b', 'a', 'b'], home: {town: 'Ulm'}, lines: [{qty: 1, parts: [{id: 1}]},"
            + " {qty: 1, parts: [{id: 1}]}]}";
    pair.insert("orders", documents);
    pair.configure(
        """
        orders:
          between: [docs.orders, shop.orders]
          embed:
            tags: {table: order_tags, value: tag, order: place}
            home: {table: homes}
            lines: {table: order_lines, embed: {parts: {table: parts}}}
        """);
    project.sync();
    pair.assertHolds("orders", documents);
    assertThat(
            pair.query(
                "SELECT string_agg(tag, '' ORDER BY place), (SELECT count(*) FROM parts), (SELECT"
                    + " town FROM homes) FROM order_tags"))
        .isEqualTo("bab,2,Ulm");
    pair.sql("UPDATE order_lines SET qty = 2 WHERE _key = 2");
    project.sync();
    assertThat(pair.document("orders", 1).getList("lines", Document.class))
        .map(line -> line.get("_key") + "/" + line.get("qty"))
        .containsExactly("1/1", "2/2");
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB", "MYSQL"})
  @ThoroughOnly(on = SharedTestServers.MYSQL)
  void objectIdsGetGeneratedKeysAndCollectionsGetIndexes(SharedTestServers server) {
    open(server);
    pair.sql(
        """
        CREATE TABLE person (id %1$s PRIMARY KEY, email varchar(20) UNIQUE, boss int, FOREIGN KEY (boss) REFERENCES person (id));
        CREATE TABLE card (id %1$s PRIMARY KEY, person_id int NOT NULL, pos int, FOREIGN KEY (person_id) REFERENCES person (id), UNIQUE (person_id, pos));
        CREATE TABLE token (id %2$s PRIMARY KEY, n int);
        CREATE TABLE rate (code varchar(5) NOT NULL, n int);
        INSERT INTO person (email) VALUES (NULL), (NULL); %3$s\
        """
            .formatted(
                server.isPostgres() ? "serial" : "int AUTO_INCREMENT",
                server == SharedTestServers.MYSQL ? "char(36)" : "uuid",
                server.isPostgres() ? "ALTER TABLE rate REPLICA IDENTITY FULL" : "DO 0"));
    pair.configure(
        "person: {between: [shop.person, docs.person], embed: {cards: {table: card, order: pos}}}\n"
            + "rate: {between: [shop.rate, docs.rate], key: [code]}\n"
            + SqlAndMongoFixture.plain("token"));
    project.sync();
    pair.insert(
        "person",
        "{_id: ObjectId('65a000000000000000000000'), email: 'b', boss: "
            + OID
            + "}, {_id: "
            + OID
            + ", email: 'a', cards: [{}, {}]}");
    pair.insert(
        "token",
        "{_id: UUID('0b6f7c1e-8a54-4c1d-9d0e-111111111111'), n: 1}, {_id: " + OID + ", n: 2}");
    pair.insert("rate", "{_id: 'eur', n: 1}");
    project.sync();
    assertThat(pair.query("SELECT b.email FROM person p JOIN person b ON b.id = p.boss"))
        .isEqualTo("a");
    assertThat(pair.query("SELECT id FROM token WHERE n = 1"))
        .isEqualTo("0b6f7c1e-8a54-4c1d-9d0e-111111111111");
    assertThatThrownBy(() -> pair.insert("person", "{email: 'a'}"))
        .hasMessageContaining("duplicate key");

    pair.collection("person")
        .updateOne(
            Document.parse("{email: 'a'}"),
            List.of(Document.parse("{$set: {cards: {$reverseArray: '$cards'}}}")));
    pair.sql(
        "UPDATE person SET boss = 3 WHERE id = 1; UPDATE token SET n = n + 10; UPDATE rate SET n ="
            + " 2");
    project.sync();
    assertThat(pair.query("SELECT id FROM card ORDER BY pos")).isEqualTo("2; 1");
    assertThat(pair.document("person", 1).get("boss")).hasToString("65a000000000000000000001");
    assertThat(pair.documents("token")).hasSize(2);
    assertNoConflicts();
  }
}
