package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.DedicatedTestServer;
import io.twinbase.testkit.SharedTestServers;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** TTL indexes and capped collections on a real MongoDB. */
final class ExpiryTest extends DatabaseServerScenario {
  private static final String SESSIONS = "sessions: {between: [shop.sessions, docs.sessions]%s}";

  private void command(String command) {
    pair.docs.runCommand(Document.parse(command));
  }

  private void awaitDocuments(long count) {
    CliProjectFixture.eventually(
        () -> assertThat(pair.collection("sessions").countDocuments()).isEqualTo(count));
  }

  @Test
  void aTtlIndexDeletesNoRowUnlessTheMappingSaysSo() {
    // The server looks for expired documents only once a minute, unless it is told otherwise.
    open(
        SharedTestServers.POSTGRES, closeLater(new DedicatedTestServer(SharedTestServers.MONGODB)));
    pair.client
        .getDatabase("admin")
        .runCommand(Document.parse("{setParameter: 1, ttlMonitorSleepSecs: 1}"));
    pair.begin(
        """
        CREATE TABLE sessions (id int PRIMARY KEY, seen timestamptz);
        INSERT INTO sessions SELECT i, now() - interval '2 days' FROM generate_series(1, 200) i;
        INSERT INTO sessions VALUES (201, now()), (202, now()), (203, now())\
        """,
        "sessions");

    command(
        "{createIndexes: 'sessions', indexes: [{key: {seen: 1}, name: 'ttl', expireAfterSeconds:"
            + " 86400}]}");
    awaitDocuments(3);
    assertThat(project.twinbase("check").toString()).contains("TTL index ttl", "expired: keep");
    assertThat(project.expect(1, "sync").out()).contains("sessions is paused", "TTL index ttl");
    assertThat(pair.query("SELECT count(*) FROM sessions")).isEqualTo("203");

    pair.delete("sessions", 201);
    pair.configure(SESSIONS.formatted(", expired: keep"));
    project.sync();
    assertThat(pair.query("SELECT count(*), sum(id) FILTER (WHERE id > 200) FROM sessions"))
        .isEqualTo("202,405");
    assertThat(pair.documents("sessions")).hasSize(2);

    pair.configure(SESSIONS.formatted(", expired: delete"));
    pair.sql("UPDATE sessions SET seen = now() - interval '2 days' WHERE id = 202");
    project.expect(0, "sync");
    awaitDocuments(1);
    project.sync();
    assertThat(pair.query("SELECT id FROM sessions WHERE id > 200")).isEqualTo("203");
  }

  @Test
  void aCappedSourceNeedsTheSettingToStart() {
    open(SharedTestServers.POSTGRES);
    pair.sql("CREATE TABLE events (id int PRIMARY KEY)");
    command("{create: 'events', capped: true, size: 4096, max: 1}");
    pair.insert("events", "{_id: 1}");
    pair.configure("events: {from: docs.events, to: shop.events}");
    assertThat(project.expect(2, "sync").err()).contains("capped collection", "expired: keep");
    pair.configure("events: {from: docs.events, to: shop.events, expired: keep}");
    project.sync();
    pair.insert("events", "{_id: 2}");
    assertThat(project.twinbase("sync", "--dry-run").out()).doesNotContain("delete");
    project.sync();
    assertThat(pair.query("SELECT id FROM events ORDER BY id")).isEqualTo("1; 2");
  }
}
