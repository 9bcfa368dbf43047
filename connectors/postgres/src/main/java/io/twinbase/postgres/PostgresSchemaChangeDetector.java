package io.twinbase.postgres;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.spi.FeedEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Polls the catalog for changes that logical decoding does not report: a table that was altered,
 * rewritten, repartitioned, swapped or dropped.
 */
final class PostgresSchemaChangeDetector {
  private static final String USUAL = "usual";
  private static final State GONE = new State(0, 0, USUAL, "-");

  // The state includes relfilenode, which a rewrite changes, and enum labels, because renaming a
  // label changes the rows that have it.
  private static final String STATES =
      """
      SELECT place, c.oid,
        (SELECT r.oid FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid WHERE prrelid = c.oid AND pubname = ?
          AND pubinsert AND pubupdate AND pubdelete AND pubtruncate AND NOT pubviaroot),
        coalesce((SELECT left(md5(conname), 8) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p' AND conname <> relname || '_pkey'), '%s'),
        left(md5(concat(
          (SELECT xmin FROM pg_publication WHERE pubname = ?),
          ARRAY(SELECT (oid, relfilenode, relreplident) FROM pg_class WHERE oid = ANY (ARRAY(%s)) ORDER BY oid),
          ARRAY(SELECT (attnum, attname, atttypid, atttypmod, attnotnull, attgenerated, ARRAY(
              SELECT enumlabel FROM pg_enum WHERE enumtypid IN (atttypid, t.typelem, t.typbasetype) ORDER BY oid))
            FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
          ARRAY(SELECT (indkey, indisprimary, indisreplident)::text FROM pg_index WHERE indrelid = c.oid AND indisunique AND indisvalid ORDER BY 1),
          ARRAY(SELECT oid FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND conparentid = 0 ORDER BY oid))), 16)
      FROM unnest(?::text[]) WITH ORDINALITY AS watched (name, place) JOIN pg_class c ON c.oid = to_regclass(name)\
      """
          .formatted(USUAL, PostgresCatalog.FAMILY.formatted("c.oid"));

  // Counts the open transactions, including prepared ones, that have written to a table and are
  // older than a transaction ID. Transactions on other tables and in other databases must not delay
  // a reconciliation scan.
  private static final String OLDER_WRITERS =
      """
      WITH held AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted)
      SELECT count(*) FROM held t JOIN held x USING (virtualtransaction)
      WHERE t.mode = 'RowExclusiveLock' AND t.relation IN (%s)
        AND t.database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND age(x.transactionid) > age(?::xid)\
      """
          .formatted(PostgresCatalog.FAMILY.formatted("to_regclass(?)"));

  private final SqlConnection sql;
  private final PostgresPublication publication;
  private final List<String> tables;
  private final Map<String, State> states = new LinkedHashMap<>();
  private final Map<Long, String> everSeen = new HashMap<>();
  // The tables that joined the publication while transactions were open. Each maps to a transaction
  // ID, and waits for all older writers to end.
  private final Map<String, Long> awaitingWriters = new HashMap<>();

  /**
   * The state of one table at one time.
   *
   * @param membership the OID of the table's row in {@code pg_publication_rel}, or 0 if it is not
   *     published
   * @param origin a digest of the primary key's name, which shows whether the table was created
   *     under another name
   */
  record State(long oid, long membership, String origin, String structure) {}

  /** Creates a detector. If {@code earlier} is null, only changes from now on are reported. */
  PostgresSchemaChangeDetector(
      SqlConnection sql,
      PostgresPublication publication,
      List<String> tables,
      @Nullable Map<String, State> earlier) {
    this.sql = sql;
    this.publication = publication;
    this.tables = tables;
    Map<String, State> known = earlier == null ? read() : earlier;
    tables.forEach(table -> remember(table, known.getOrDefault(table, GONE)));
  }

  private Map<String, State> read() {
    String names =
        PostgresArrayLiteralCodec.write(
            new Value.Array(
                tables.stream()
                    .<Value>map(table -> new Value.Text(PostgresTableName.parse(table).sql()))
                    .toList()),
            false,
            Values::text);
    Map<String, State> found = new HashMap<>();
    sql.query(
            STATES,
            List.of(publication.name(), publication.name(), names),
            row ->
                Map.entry(
                    tables.get(row.getInt(1) - 1),
                    new State(row.getLong(2), row.getLong(3), row.getString(4), row.getString(5))))
        .forEach(table -> found.put(table.getKey(), table.getValue()));
    return found;
  }

  private void remember(String table, State state) {
    states.put(table, state);
    everSeen.put(state.oid(), table);
  }

  /** Returns the events for the changes since the last call. */
  List<FeedEvent> detectChanges() {
    List<FeedEvent> events = new ArrayList<>();
    Map<String, State> now = read();
    if (tables.stream()
        .anyMatch(table -> !now.getOrDefault(table, GONE).equals(states.get(table)))) {
      publication.publish(tables);
      Map<String, State> published = read();
      tables.forEach(
          table -> compare(table, published.getOrDefault(table, GONE)).ifPresent(events::add));
    }
    List<String> writersEnded = tables.stream().filter(this::haveOlderWritersEnded).toList();
    writersEnded.forEach(awaitingWriters::remove);
    writersEnded.forEach(table -> events.add(new FeedEvent.DatasetInvalidated(table)));
    return events;
  }

  private boolean haveOlderWritersEnded(String table) {
    Long joinedAt = awaitingWriters.get(table);
    return joinedAt != null
        && sql.number(
                OLDER_WRITERS,
                PostgresTableName.parse(table).sql(),
                Integer.toUnsignedString(joinedAt.intValue()))
            == 0;
  }

  private Optional<FeedEvent> compare(String table, State now) {
    State before = requireNonNull(states.get(table));
    if (now.equals(before)) {
      return Optional.empty();
    }
    remember(table, now);
    if (now.membership() != before.membership() && now.membership() != 0) {
      // What an open transaction has already written to the table will never be sent, so the table
      // is invalidated again once those transactions end.
      awaitingWriters.put(table, sql.number("SELECT pg_current_xact_id()::text"));
    }
    return Optional.of(
        wasDropped(before, now)
            ? new FeedEvent.DatasetWiped(table)
            : new FeedEvent.DatasetInvalidated(table));
  }

  /**
   * Whether the table was dropped, and not swapped for a copy. A schema migration tool builds its
   * copy under another name, and may then drop the original. A dump is restored under the same
   * name.
   */
  private boolean wasDropped(State before, State now) {
    boolean builtAside = !now.origin().equals(USUAL) && !now.origin().equals(before.origin());
    return before.oid() != 0
        && before.oid() != now.oid()
        && !builtAside
        && sql.number(
                "SELECT count(*) FROM pg_class WHERE oid = ?::oid", Long.toString(before.oid()))
            == 0;
  }

  /**
   * Returns the states to save in a position. A table that still waits for older writers is saved
   * as unpublished, so that the next start invalidates it again.
   */
  Map<String, State> states() {
    Map<String, State> saved = new LinkedHashMap<>(states);
    saved.replaceAll(
        (table, state) ->
            awaitingWriters.containsKey(table)
                ? new State(state.oid(), 0, state.origin(), state.structure())
                : state);
    return saved;
  }

  /** The watched tables, or the receipts table, that a relation is, was, or is a partition of. */
  List<String> tablesOf(long relation) {
    return sql
        .query(
            "WITH RECURSIVE line (member) AS (SELECT ?::oid UNION SELECT inhparent FROM pg_inherits"
                + " JOIN line ON inhrelid = member) SELECT member, relname = ? FROM line LEFT JOIN"
                + " pg_class ON oid = member",
            List.of(Long.toString(relation), JdbcStore.RECEIPTS.name()),
            row ->
                Optional.ofNullable(
                    row.getBoolean(2) ? JdbcStore.RECEIPTS.name() : everSeen.get(row.getLong(1))))
        .stream()
        .flatMap(Optional::stream)
        .distinct()
        .toList();
  }
}
