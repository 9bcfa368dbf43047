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
import org.jspecify.annotations.Nullable;

/**
 * Which records have changed since a version, for all clients at once. A record has a line for each
 * scope that it has had: its values in the columns that the filter names. The line of a scope that
 * it has left stays as a tombstone, so a client hears of the rows that it sees or saw, and of no
 * others. All of it can be made again from the store.
 */
final class ClientChangeIndex implements AutoCloseable {
  private static final int FORMAT = 1;
  private static final int PAGE = 2000;
  // The filter's columns stand beside these.
  private static final String OWN =
      "[ id] TEXT, [ scope] TEXT, [ version] INTEGER, [ at] INTEGER, [ gone] INTEGER, [ digest]"
          + " INTEGER";

  private final PrivateSqliteDatabase file;
  private final List<PublishedDataset> publishedDatasets;
  private final ChangeVersionTracker versions;

  record Change(PublishedDataset published, Key key, long version, Instant at) {}

  /** {@code rescan} says that the changes before it are no longer known. */
  record Page(List<Change> changes, String version, boolean more, boolean rescan) {}

  /** It begins anew unless it was made for the same offers. */
  ClientChangeIndex(Config config, List<PublishedDataset> publishedDatasets) {
    this.publishedDatasets = publishedDatasets;
    file = PrivateSqliteDatabase.open(path(config), FORMAT);
    versions = new ChangeVersionTracker(file);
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
   * Has every client read its rows and its receipt again, as the store may have gone back in time.
   */
  void invalidateVersions() {
    versions.invalidateAll();
  }

  static Path path(Config config) {
    return PrivateSqliteDatabase.path(config, "changes");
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
              + OWN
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

  /** Where the store's feed is to go on. Empty until the list is whole. */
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
   * Enters what some records hold now. Those that are not {@code found} are gone, and those that
   * are as before get no new version.
   */
  void note(PublishedDataset published, Map<Key, Instant> changed, Map<Key, Value.Struct> found) {
    file.atomically(
        () -> {
          long version = versions.head();
          for (Map.Entry<Key, Instant> change : changed.entrySet()) {
            version +=
                note(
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

  private boolean note(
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
    List<Object> line = new ArrayList<>(List.of(published.idOf(key), scopeOf(published, record)));
    line.addAll(versionAtAndGone);
    line.add(digest(published, key, record));
    line.addAll(published.where().scope(record));
    return file.updateWith(
            "INSERT INTO "
                + table(published)
                + " VALUES (?"
                + ", ?".repeat(line.size() - 1)
                + ") ON CONFLICT DO "
                + onConflict,
            line)
        > 0;
  }

  private static String scopeOf(PublishedDataset published, Value.@Nullable Struct record) {
    return record == null ? "" : WireCodec.print(new Value.Array(published.where().scope(record)));
  }

  private static long digest(PublishedDataset published, Key key, Value.Struct record) {
    return ByteBuffer.wrap(Sha256Digests.of(WireCodec.print(published.clientView(key, record))))
        .getLong();
  }

  /**
   * A client has read records that may be ahead of the list. Were one to change back before the
   * list saw it, the client would never hear of that. Returns those that were.
   */
  List<Key> announceUnlessListed(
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

  /** Gives a record the next version, and returns that. */
  private long announce(PublishedDataset published, Key key) {
    long version = versions.head() + 1;
    versions.advanceTo(version);
    file.update(
        "UPDATE " + table(published) + " SET [ version] = ? WHERE [ id] = ? AND NOT [ gone]",
        version,
        published.idOf(key));
    return version;
  }

  /** For a record that has changed, and cannot be read. Those who saw it are to find that out. */
  void touch(PublishedDataset published, Key key) {
    file.atomically(
        () ->
            announce(published, key)
                + file.update(
                    "UPDATE " + table(published) + " SET [ digest] = 0 WHERE [ id] = ?",
                    published.idOf(key)));
  }

  /**
   * Drops the tombstones from before a moment. A client whose version is older than one of those
   * has to rescan.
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

  /** Without a version, it gives only the present one. */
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

  /** A page of the records that a client sees, or without one of all. */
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

  /** Whether a client sees a record, or did within the retention. */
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
