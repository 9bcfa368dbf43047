package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.api.Sync;
import io.twinbase.engine.report.ConflictReport;
import io.twinbase.engine.report.Status;
import java.nio.file.Path;
import java.util.List;

/** An application with its own SQLite file, which syncs through the library. */
final class OfflineClientFixture {
  static final String TABLES =
      """
      CREATE TABLE posts (id INTEGER PRIMARY KEY, author_id INTEGER, title TEXT, published BOOLEAN NOT NULL DEFAULT 0, claps INTEGER NOT NULL DEFAULT 0);
      CREATE TABLE notes (id INTEGER PRIMARY KEY, post_id INTEGER NOT NULL REFERENCES posts ON DELETE CASCADE, author_id INTEGER, body TEXT)\
      """;

  final CliProjectFixture project;
  final Sync.Builder builder;

  /** {@code rule} decides its conflicts. */
  OfflineClientFixture(Path home, String url, String token, String rule) {
    project = new CliProjectFixture(home);
    project.configure(
        "phone",
        "{local: 'sqlite:shop.db', central: {url: '" + url + "', password: '${env:TOKEN}'}}",
        """
        posts: {between: [central.posts, local.posts], merge: {claps: sum}, conflicts: %s}
        notes: {between: [central.notes, local.notes]}\
        """
            .formatted(rule));
    project.sql(TABLES);
    builder = Sync.of(home.resolve("twinbase.yaml")).variable("TOKEN", token);
  }

  Status trySync() {
    try (Sync sync = builder.open()) {
      return sync.once();
    }
  }

  void sync() {
    Status status = trySync();
    try (Sync sync = builder.open()) {
      assertThat(status.needsPerson())
          .as("%s %s %s", status, sync.parked(), sync.conflicts())
          .isFalse();
    }
  }

  String parked() {
    try (Sync sync = builder.open()) {
      sync.once();
      return sync.parked().toString();
    }
  }

  List<ConflictReport> conflicts() {
    try (Sync sync = builder.open()) {
      return sync.conflicts();
    }
  }

  void sql(String statements) {
    project.sql(statements);
  }

  String query(String select) {
    return project.query(select);
  }
}
