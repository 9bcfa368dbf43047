package io.twinbase.hub;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.twinbase.config.Config;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.spi.WireCodec;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/**
 * Records which records have changed since a given version, in one index for all clients.
 *
 * <p>A record's scope is its values in the columns that the filter names. The index has one row for
 * each scope that a record has had. When a record leaves a scope, that row stays as a tombstone. A
 * client therefore learns of changes to the records that it sees or once saw, and to no others. The
 * whole index can be rebuilt from the store.
 */
final class ClientChangeIndex implements AutoCloseable {
  private static final int FORMAT = 1;
  private static final int PAGE = 2000;
  // The index's own columns. Each table also has the columns that its filter names.
  private static final String OWN_COLUMNS =
      "[ id] TEXT, [ scope] TEXT, [ version] INTEGER, [ at] INTEGER, [ gone] INTEGER, [ digest]"
          + " INTEGER";

  private final OfflineClientStateDatabase file;
  private final List<PublishedDataset> publishedDatasets;
  private final ClientChangeIndexVersioner versions;

  record Change(PublishedDataset published, Key key, long version, Instant at) {}

  /**
   * A page of changes. {@code rescan} means that earlier changes are no longer known, so the client
   * must reread its records.
   */
  record Page(List<Change> changes, String version, boolean more, boolean rescan) {}

  /** Opens the index, and resets it unless it was built for the same published datasets. */
  ClientChangeIndex(Config config, List<PublishedDataset> publishedDatasets) {
    this.publishedDatasets = publishedDatasets;
    file = OfflineClientStateDatabase.open(path(config), FORMAT);
    versions = new ClientChangeIndexVersioner(file);
    String layout =
        requireNonNull(config.clients()).store()
            + publishedDatasets.stream()
                .map(
                    published ->
                        List.of(
                            published.name(),
                            published.dataset().keyNames(),
                            published.where(),
                            published.hidden()))
                .toList();
    file.atomically(
        () -> {
          file.update("CREATE TABLE IF NOT EXISTS runs (id TEXT PRIMARY KEY, last INTEGER)");
          file.update(
              "CREATE TABLE IF NOT EXISTS state (layout TEXT, version INTEGER,"
                  + " forgotten INTEGER, position TEXT)");
          if (file.number("SELECT count(*) FROM state WHERE layout = ?", layout) == 0) {
            begin(layout);
          }
          return versions.beginRun();
        });
  }

  /**
   * Makes every client reread its records and its receipt, because the store may have been restored
   * to an earlier state.
   */
  void invalidateVersions() {
    versions.invalidateAll();
  }

  static Path path(Config config) {
    return OfflineClientStateDatabase.path(config, "changes");
  }

  private void begin(String layout) {
    file.query(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB 'offer*'",
            List.of(),
            row -> row.getString(1))
        .forEach(table -> file.update("DROP TABLE " + table));
    file.update("DELETE FROM state");
    file.update("DELETE FROM runs");
    file.update("INSERT INTO state VALUES (?, 0, 0, NULL)", layout);
    for (PublishedDataset published : publishedDatasets) {
      Map<String, String> columns = published.where().columns();
      String table = table(published);
      file.update(
          "CREATE TABLE "
              + table
              + " ("
              + OWN_COLUMNS
              + columns.entrySet().stream()
                  .map(
                      column ->
                          ", " + ClientRowFilter.quote(column.getKey()) + " " + column.getValue())
                  .collect(joining())
              + ", PRIMARY KEY ([ id], [ scope]))");
      List<String> indexed =
          Stream.concat(
                  Stream.of("[ version]"),
                  columns.keySet().stream()
                      .map(column -> ClientRowFilter.quote(column) + ", [ id]"))
              .toList();
      IntStream.range(0, indexed.size())
          .forEach(
              i ->
                  file.update(
                      "CREATE INDEX "
                          + table
                          + "_"
                          + i
                          + " ON "
                          + table
                          + " ("
                          + indexed.get(i)
                          + ")"));
      file.update("CREATE INDEX " + table + "_gone ON " + table + " ([ at]) WHERE [ gone]");
    }
  }

  private String table(PublishedDataset published) {
    return "offer" + publishedDatasets.indexOf(published);
  }

  /**
   * Returns the position at which the change feed resumes, or empty until the index is complete.
   */
  Optional<String> position() {
    return file
        .query(
            "SELECT position FROM state WHERE position IS NOT NULL",
            List.of(),
            row -> row.getString(1))
        .stream()
        .findFirst();
  }

  void position(@Nullable String token) {
    file.update("UPDATE state SET position = ?", token == null ? NULL : token);
  }

  /**
   * Records the current content of some records. A record that is absent from {@code found} has
   * been deleted. An unchanged record gets no new version.
   */
  void recordChanges(
      PublishedDataset published, Map<Key, Instant> changed, Map<Key, Value.Struct> found) {
    file.atomically(
        () -> {
          long version = versions.head();
          for (Map.Entry<Key, Instant> change : changed.entrySet()) {
            version +=
                recordChanges(
                        published,
                        change.getKey(),
                        found.get(change.getKey()),
                        version + 1,
                        change.getValue().toEpochMilli())
                    ? 1
                    : 0;
          }
          return versions.advanceTo(version);
        });
  }

  private boolean recordChanges(
      PublishedDataset published, Key key, Value.@Nullable Struct record, long version, long at) {
    String id = published.idOf(key);
    String scopeText = scopeOf(published, record);
    boolean left =
        file.update(
                "UPDATE "
                    + table(published)
                    + " SET [ gone] = 1, [ version] = ?, [ at] = ? WHERE [ id] = ? AND [ scope] <>"
                    + " ? AND NOT [ gone]",
                version,
                at,
                id,
                scopeText)
            > 0;
    if (record == null) {
      return left;
    }
    return insert(
        published,
        key,
        record,
        List.of(version, at, 0),
        "UPDATE SET [ version] = ?3, [ at] = ?4, [ gone] = 0, [ digest] = ?6 WHERE [ gone] OR ["
            + " digest] <> ?6");
  }

  private boolean insert(
      PublishedDataset published,
      Key key,
      Value.Struct record,
      List<Object> versionAtAndGone,
      String onConflict) {
    List<Object> values = new ArrayList<>(List.of(published.idOf(key), scopeOf(published, record)));
    values.addAll(versionAtAndGone);
    values.add(digest(published, key, record));
    values.addAll(published.where().scope(record));
    return file.updateWith(
            "INSERT INTO "
                + table(published)
                + " VALUES (?"
                + ", ?".repeat(values.size() - 1)
                + ") ON CONFLICT DO "
                + onConflict,
            values)
        > 0;
  }

  private static String scopeOf(PublishedDataset published, Value.@Nullable Struct record) {
    return record == null ? "" : WireCodec.print(new Value.Array(published.where().scope(record)));
  }

  private static long digest(PublishedDataset published, Key key, Value.Struct record) {
    return ByteBuffer.wrap(DigestUtils.sha256(WireCodec.print(published.clientView(key, record))))
        .getLong();
  }

  /**
   * Gives a new version to each record that a client has just read and that differs from the index,
   * and returns their keys. Otherwise, if such a record changed back before the index saw it, the
   * client would never learn of that change.
   */
  List<Key> versionUnlessIndexed(
      PublishedDataset published, List<Key> keys, Map<Key, Value.Struct> found, Instant now) {
    return file.atomically(
        () -> {
          List<Key> unlisted =
              keys.stream().filter(key -> !isListed(published, key, found.get(key))).toList();
          for (Key key : unlisted) {
            long version = announce(published, key);
            Optional.ofNullable(found.get(key))
                .ifPresent(
                    record ->
                        insert(
                            published,
                            key,
                            record,
                            List.of(version, now.toEpochMilli(), 1),
                            "UPDATE SET [ version] = ?3, [ at] = iif([ gone], ?4, [ at])"));
          }
          return unlisted;
        });
  }

  private boolean isListed(PublishedDataset published, Key key, Value.@Nullable Struct record) {
    return file.query(
            "SELECT [ scope], [ digest] FROM "
                + table(published)
                + " WHERE [ id] = ? AND NOT [ gone]",
            List.of(published.idOf(key)),
            row -> List.<Object>of(row.getString(1), row.getLong(2)))
        .equals(
            record == null
                ? List.of()
                : List.of(
                    List.<Object>of(scopeOf(published, record), digest(published, key, record))));
  }

  /** Assigns the next version to a record, and returns that version. */
  private long announce(PublishedDataset published, Key key) {
    long version = versions.head() + 1;
    versions.advanceTo(version);
    file.update(
        "UPDATE " + table(published) + " SET [ version] = ? WHERE [ id] = ? AND NOT [ gone]",
        version,
        published.idOf(key));
    return version;
  }

  /**
   * Gives a new version to a record that has changed but cannot be read, so that the clients that
   * have it try to read it and see the error.
   */
  void touch(PublishedDataset published, Key key) {
    file.atomically(
        () ->
            announce(published, key)
                + file.update(
                    "UPDATE " + table(published) + " SET [ digest] = 0 WHERE [ id] = ?",
                    published.idOf(key)));
  }

  /**
   * Deletes the tombstones from before the given time. A client whose version is older than one of
   * them must reread all its records.
   */
  void forget(Instant before) {
    for (PublishedDataset published : publishedDatasets) {
      String old = " FROM " + table(published) + " WHERE [ gone] AND [ at] < ?";
      file.atomically(
          () -> {
            versions.forgetThrough(
                file.number("SELECT coalesce(max([ version]), 0)" + old, before.toEpochMilli()));
            return file.update("DELETE" + old, before.toEpochMilli());
          });
    }
  }

  /**
   * Returns a page of the changes after a version. Without a version, it returns only the current
   * version.
   */
  Page since(Optional<String> version, RegisteredClient client, List<PublishedDataset> wanted) {
    wanted.forEach(published -> published.where().arguments(client));
    return file.atomically(
        () -> {
          long head = versions.head();
          Optional<Long> given = version.flatMap(token -> versions.versionOf(token, client));
          if (given.isEmpty()) {
            return new Page(List.of(), versions.token(client, head), false, version.isPresent());
          }
          List<Change> changes =
              wanted.stream()
                  .flatMap(published -> changes(published, client, given.get()).stream())
                  .sorted(Comparator.comparing(Change::version))
                  .limit(PAGE)
                  .toList();
          boolean more = changes.size() == PAGE;
          return new Page(
              changes,
              versions.token(client, more ? changes.get(PAGE - 1).version() : head),
              more,
              false);
        });
  }

  private List<Change> changes(PublishedDataset published, RegisteredClient client, long since) {
    return file.query(
        "SELECT [ id], [ version], [ at] FROM "
            + table(published)
            + " INDEXED BY "
            + table(published)
            + "_0 WHERE [ version] > ? AND "
            + published.where().sql()
            + " GROUP BY [ version] ORDER BY [ version] LIMIT "
            + PAGE,
        Stream.concat(Stream.of(new Value.Int(since)), published.where().arguments(client).stream())
            .toList(),
        row ->
            new Change(
                published,
                published.keyOf(row.getString(1)),
                row.getLong(2),
                Instant.ofEpochMilli(row.getLong(3))));
  }

  /** Returns a page of the keys that a client may see, or of all keys if {@code client} is null. */
  List<Key> keys(
      PublishedDataset published,
      @Nullable RegisteredClient client,
      @Nullable Key after,
      int limit) {
    Stream<Value> arguments =
        Stream.concat(
            Stream.of(new Value.Text(after == null ? "" : published.idOf(after))),
            client == null ? Stream.empty() : published.where().arguments(client).stream());
    return file.query(
        "SELECT [ id] FROM "
            + table(published)
            + " WHERE [ id] > ? AND NOT [ gone]"
            + (client == null ? "" : " AND " + published.where().sql())
            + " ORDER BY [ id] LIMIT "
            + limit,
        arguments.toList(),
        row -> published.keyOf(row.getString(1)));
  }

  long count(PublishedDataset published, RegisteredClient client) {
    return file.number(
        "SELECT count(*) FROM "
            + table(published)
            + " WHERE NOT [ gone] AND "
            + published.where().sql(),
        published.where().arguments(client).toArray());
  }

  /** Returns whether a client may see a record, or could see it within the retention period. */
  boolean wasSeen(PublishedDataset published, RegisteredClient client, Key key) {
    return file.number(
            "SELECT 1 FROM " + table(published) + " WHERE [ id] = ? AND " + published.where().sql(),
            Stream.concat(
                    Stream.of(new Value.Text(published.idOf(key))),
                    published.where().arguments(client).stream())
                .toArray())
        > 0;
  }

  boolean has(PublishedDataset published, Key key) {
    return file.number(
            "SELECT 1 FROM " + table(published) + " WHERE [ id] = ? AND NOT [ gone]",
            published.idOf(key))
        > 0;
  }

  @Override
  public void close() {
    file.close();
  }
}
