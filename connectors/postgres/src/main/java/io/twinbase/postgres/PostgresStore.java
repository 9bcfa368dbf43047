package io.twinbase.postgres;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.AutoIncrementKeyRange;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableBlueprint;
import io.twinbase.core.value.Value;
import io.twinbase.jdbc.RowImageCapableStore;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlWriteHooks;
import io.twinbase.jdbc.TriggerLogInstaller;
import io.twinbase.spi.AutoIncrementSettingsReader;
import io.twinbase.spi.CascadingKeyUpdate;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.KeyChangingStore;
import io.twinbase.spi.PollingColumnReader;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.SyncedDatasets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A store in one database of a PostgreSQL server. */
final class PostgresStore extends RowImageCapableStore
    implements KeyChangingStore, AutoIncrementSettingsReader {
  private static final Logger LOG = LoggerFactory.getLogger(PostgresStore.class);

  // The first key of Twinbase's advisory locks, which is "twin" in ASCII.
  private static final int LOCKS = 0x7477696e;

  private final PostgresConnectionFactory connectionFactory;
  private final PostgresWriteHooks hooks = new PostgresWriteHooks();
  private OwnTransactionWalMarker origin = OwnTransactionWalMarker.NONE;

  PostgresStore(StoreSettings settings, PostgresConnectionFactory connectionFactory) {
    super(settings, connectionFactory.dialect());
    this.connectionFactory = connectionFactory;
  }

  @Override
  protected SqlConnection connect() {
    return connectionFactory.connect();
  }

  @Override
  protected PostgresCatalog catalog() {
    return new PostgresCatalog(settings.name(), sql());
  }

  @Override
  public Optional<Problem> whyUnwatchable(String table) {
    return usesLog()
        ? catalog().whyUnwatchable(table).or(() -> whyUnpublished(table))
        : usesTriggers() ? catalog().whyTriggersMiss(table) : Optional.empty();
  }

  @Override
  protected Optional<TriggerLogInstaller> triggers(SqlConnection on) {
    return Optional.of(new PostgresTriggerInstaller(settings, on, connectionFactory.dialect()));
  }

  @Override
  protected PollingColumnReader stamps(SqlConnection on, Map<String, Column> columns) {
    return new PostgresPollingColumnReader(on, dialect, columns);
  }

  /**
   * Returns the problem, if any, with the table's place in the publication. For example, a table
   * that was swapped for a copy is missing from a publication that only an administrator may
   * change.
   */
  private Optional<Problem> whyUnpublished(String name) {
    return describe(name)
        .map(Table::name)
        .flatMap(new PostgresPublication(settings, sql())::whyIncomplete);
  }

  @Override
  public Instant now() {
    return now(sql());
  }

  static Instant now(SqlConnection sql) {
    return Instant.ofEpochMilli(
        sql.number("SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint"));
  }

  @Override
  public List<Problem> check(SyncedDatasets usage) {
    List<String> written = new ArrayList<>(namesOf(usage.written()));
    if (!written.isEmpty() && settings.options().keepsReceipts()) {
      written.add(
          new PostgresTableName(settings.options().receiptSchema(), RECEIPTS.name()).toString());
    }
    return Stream.concat(
            new PostgresPreflightChecker(settings, sql(), connectionFactory.dialect())
                .check(namesOf(usage.watched()), written).stream(),
            checkCapture(usage.watched()).stream())
        .toList();
  }

  private static List<String> namesOf(List<Dataset> datasets) {
    return datasets.stream().map(Dataset::name).toList();
  }

  @Override
  public boolean hasCapture() {
    return new ReplicationSlot(settings, sql()).exists() || super.hasCapture();
  }

  @Override
  protected List<String> setupLog(List<Dataset> datasets) {
    ReplicationSlot slot = new ReplicationSlot(settings, sql());
    return Stream.concat(
            new PostgresPublication(settings, sql()).plan(namesOf(datasets)).stream(),
            slot.exists() ? Stream.empty() : Stream.of(slot.creation()))
        .toList();
  }

  @Override
  protected List<String> creation(TableBlueprint table) {
    String schema = PostgresTableName.parse(table.table().name()).schema();
    Stream<String> home =
        Stream.ofNullable(schema)
            .filter(
                name ->
                    sql().number("SELECT count(*) FROM pg_namespace WHERE nspname = ?", name) == 0);
    return Stream.concat(
            home.map(name -> "CREATE SCHEMA " + dialect.quote(name)),
            super.creation(table).stream())
        .toList();
  }

  /**
   * Requires REPLICA IDENTITY FULL of each table that has a TOAST table, because only those store
   * values out of line, where the WAL omits them if unchanged.
   */
  @Override
  protected Optional<Problem> whyUnlogged(String table, List<Column> columns) {
    List<String> members =
        sql()
            .strings(
                "SELECT oid::regclass::text FROM pg_class WHERE reltoastrelid <> 0 AND relreplident"
                    + " <> 'f' AND oid IN ("
                    + PostgresCatalog.FAMILY.formatted("to_regclass(?)")
                    + ") ORDER BY 1",
                dialect.table(table));
    if (members.isEmpty()) {
      return Optional.empty();
    }
    // The order matters, or following this advice would make the application's updates fail.
    List<String> statements = new ArrayList<>();
    if (describe(table).stream()
        .flatMap(found -> found.columns().stream())
        .anyMatch(Column::generated)) {
      new PostgresPublication(settings, sql()).planGeneratedColumns().ifPresent(statements::add);
    }
    members.forEach(member -> statements.add("ALTER TABLE " + member + " REPLICA IDENTITY FULL"));
    List<String> virtual = catalog().virtualColumns(table);
    return Optional.of(
        Problem.setup(
            "Table "
                + settings.name()
                + "."
                + table
                + " has a journal, but the WAL leaves out its long (TOASTed) values when they do"
                + " not change.",
            virtual.isEmpty()
                ? "Run: " + String.join("; ", statements) + ";"
                : "The table needs REPLICA IDENTITY FULL, which cannot be published with a virtual"
                    + " generated column. First replace "
                    + String.join(", ", virtual)
                    + " with a STORED column."));
  }

  /** With a WAL feed, the query of its snapshot barrier comes next, which saves a round trip. */
  @Override
  protected void fixSnapshot(String table) {
    if (!usesLog()) {
      sql().number("SELECT 1");
    }
  }

  @Override
  protected SqlWriteHooks hooks() {
    return hooks;
  }

  @Override
  protected void markOwnTransaction() {
    origin.emit(sql());
  }

  @Override
  protected ChangeFeed watchLog(List<Dataset> datasets, @Nullable String position) {
    origin =
        imaged().isEmpty()
            ? OwnTransactionWalMarker.NONE
            : OwnTransactionWalMarker.of(settings.writer(), sql());
    SqlConnection own = connect();
    try {
      return new WalFeed(
          settings,
          connectionFactory,
          sql(),
          own,
          hooks.noteCommits(),
          origin,
          heartbeat(),
          datasets,
          imaged(),
          position);
    } catch (RuntimeException e) {
      own.close();
      throw e;
    }
  }

  @Override
  protected List<String> unwatchLog() {
    ReplicationSlot slot = new ReplicationSlot(settings, sql());
    PostgresPublication publication = new PostgresPublication(settings, sql());
    slot.awaitRelease(connectionFactory.silenceTimeout());
    List<String> removed = new ArrayList<>();
    if (slot.drop()) {
      removed.add("slot " + slot.name());
    }
    if (!publication.isOurs()) {
      LOG.warn(
          "Store {}: the store's user does not own the publication, so Twinbase did not drop it. As"
              + " the publication's owner, run: DROP PUBLICATION {}",
          settings.name(),
          PostgresTableName.quote(publication.name()));
    } else if (publication.drop()) {
      removed.add("publication " + publication.name());
    }
    return removed;
  }

  /**
   * Terminates the previous leader's connections. Each leader's connection holds an advisory lock,
   * by which the next leader finds it.
   */
  @Override
  public void endPreviousLeaderSessions() {
    String lock = Integer.toString((settings.writer() + "/" + settings.name()).hashCode() >>> 1);
    sql()
        .number(
            "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE usename ="
                + " current_user AND datname = current_database() AND pid <> pg_backend_pid() AND"
                + " (pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND classid = "
                + LOCKS
                + " AND objid = ?::oid)"
                + " OR pid IN (SELECT active_pid FROM pg_replication_slots WHERE slot_name = ?))",
            lock,
            new ReplicationSlot(settings, sql()).name());
    sql().strings("SELECT pg_advisory_lock_shared(" + LOCKS + ", ?::integer)", lock);
  }

  @Override
  public OptionalLong retainedBytes() {
    return new ReplicationSlot(settings, sql()).retainedBytes();
  }

  @Override
  public long estimate(Dataset dataset) {
    return sql()
        .number(
            "SELECT sum(greatest(reltuples::bigint, pg_stat_get_live_tuples(oid))) FROM pg_class"
                + " WHERE relkind = 'r' AND oid IN ("
                + PostgresCatalog.FAMILY.formatted("to_regclass(?)")
                + ")",
            dialect.table(dataset.name()));
  }

  @Override
  public boolean announcesCascades() {
    return true;
  }

  @Override
  public List<Long> reserveKeys(Table table, int count) {
    return PostgresSequenceAdvancer.of(sql(), table.name()).stream()
        .filter(sequence -> table.key().equals(List.of(sequence.column())) && sequence.step() > 0)
        .findFirst()
        .map(
            sequence ->
                sql()
                    .query(
                        "SELECT nextval(?::regclass) FROM generate_series(1, ?::integer)",
                        List.of(sequence.name(), Integer.toString(count)),
                        row -> row.getLong(1)))
        .orElse(List.of());
  }

  @Override
  public Value changeKey(Writes transaction, CascadingKeyUpdate change) {
    return new CascadingKeyUpdateStatement(sql(), dialect, change).run();
  }

  @Override
  public Optional<AutoIncrementKeyRange> counterOf(Table table) {
    return PostgresSequenceAdvancer.of(sql(), table.name()).stream()
        .filter(sequence -> table.key().equals(List.of(sequence.column())))
        .findFirst()
        .flatMap(sequence -> PostgresSequenceAdvancer.counterOf(sql(), sequence));
  }
}
