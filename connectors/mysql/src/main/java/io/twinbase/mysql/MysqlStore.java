package io.twinbase.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.AutoIncrementKeyRange;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.core.value.Value;
import io.twinbase.jdbc.GatewayCapableStore;
import io.twinbase.jdbc.RowImageCapableStore;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlStoreDialect;
import io.twinbase.jdbc.SqlWriteHooks;
import io.twinbase.jdbc.TriggerLogInstaller;
import io.twinbase.spi.AutoIncrementSettingsReader;
import io.twinbase.spi.CascadingKeyUpdate;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.KeyChangingStore;
import io.twinbase.spi.PollingColumnReader;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.SyncedDatasets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.Connection;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.util.constants.ServerStatus;

/** A store in one database of a MySQL or MariaDB server. */
final class MysqlStore extends RowImageCapableStore
    implements GatewayCapableStore, KeyChangingStore, AutoIncrementSettingsReader {
  private final MysqlConnectionFactory connectionFactory;
  private @Nullable SqlWriteHooks hooks;
  private volatile boolean permitsZeroDates;

  MysqlStore(StoreSettings settings, MysqlConnectionFactory connectionFactory) {
    super(settings, connectionFactory.dialect());
    this.connectionFactory = connectionFactory;
  }

  static boolean isMariaDb(SqlConnection sql) {
    return MysqlServerVersion.of(sql).isMariaDb();
  }

  @Override
  protected SqlConnection connect() {
    return connectionFactory.connect();
  }

  /**
   * Reads the global {@code sql_mode} to learn whether applications may write zero dates.
   * Twinbase's own session always accepts them.
   */
  @Override
  protected void prepare(SqlConnection own) {
    String mode = own.strings("SELECT @@global.sql_mode").get(0);
    permitsZeroDates = !(mode.contains("NO_ZERO_DATE") && mode.contains("STRICT_"));
  }

  @Override
  public boolean permitsZeroDates() {
    return permitsZeroDates;
  }

  @Override
  public ZeroDates zeroDates() {
    return ZeroDates.AS_DATES;
  }

  @Override
  protected TableCatalog catalog() {
    return new MysqlCatalog(sql());
  }

  /** {@code WITH CONSISTENT SNAPSHOT} has taken the snapshot already. */
  @Override
  protected void fixSnapshot(String table) {}

  @Override
  protected SqlWriteHooks hooks() {
    if (hooks == null) {
      hooks = isMariaDb(sql()) ? new MariaDbSequenceAdvancer() : SqlWriteHooks.NONE;
    }
    return hooks;
  }

  /**
   * Queries {@code information_schema} directly for another schema, because that is another
   * database, which the catalog does not cover.
   */
  @Override
  protected boolean hasTable(@Nullable String schema, String table) {
    return schema == null
        ? super.hasTable(null, table)
        : sql()
                .number(
                    "SELECT count(*) FROM information_schema.tables WHERE table_schema = ? AND"
                        + " table_name = ?",
                    schema,
                    table)
            > 0;
  }

  @Override
  public Instant now() {
    return now(sql());
  }

  static Instant now(SqlConnection sql) {
    return Instant.ofEpochMilli(sql.number("SELECT FLOOR(UNIX_TIMESTAMP(NOW(3)) * 1000)"));
  }

  @Override
  protected Optional<TriggerLogInstaller> triggers(SqlConnection on) {
    return Optional.of(new MysqlTriggerInstaller(settings, on, dialect));
  }

  @Override
  protected PollingColumnReader stamps(SqlConnection on, Map<String, Column> columns) {
    return new MysqlPollingColumnReader(on, dialect, columns);
  }

  @Override
  public List<Problem> check(SyncedDatasets usage) {
    MysqlPreflightChecker preflight = new MysqlPreflightChecker(settings, connectionFactory, sql());
    if (!preflight.hasSupportedVersion()) {
      return preflight.problems();
    }
    if (!usage.watched().isEmpty() && usesLog()) {
      preflight.binlog(usage.watched());
    }
    List<String> existing = names();
    usage.watched().stream()
        .filter(table -> existing.contains(table.name()))
        .forEach(preflight::readable);
    if (!usage.written().isEmpty()) {
      String schema = settings.options().receiptSchema();
      if (schema != null && !hasTable(schema, RECEIPTS.name())) {
        preflight.creatableIn(schema, RECEIPTS.name());
      }
      boolean ownReceipts = settings.options().keepsReceipts() && schema == null;
      for (Dataset dataset :
          Stream.concat(
                  usage.written().stream(),
                  Stream.of(RECEIPTS.dataset()).filter(unused -> ownReceipts))
              .toList()) {
        if (describe(dataset.name()).isPresent()) {
          preflight.writable(dataset);
        } else {
          preflight.creatable(dataset);
        }
      }
    }
    return Stream.concat(preflight.problems().stream(), checkCapture(usage.watched()).stream())
        .toList();
  }

  /**
   * Writes the heartbeat row first, so that a journal knows that this sync wrote the transaction.
   * The receipt comes last, which is too late if the transaction is too large for the feed to
   * buffer.
   */
  @Override
  protected void markOwnTransaction() {
    if (!imaged().isEmpty() && settings.options().keepsReceipts()) {
      touchHeartbeatRow();
    }
  }

  @Override
  protected ChangeFeed watchLog(List<Dataset> datasets, @Nullable String position) {
    return new BinlogFeed(
        settings, connectionFactory, sql(), datasets, imaged(), heartbeat(), position);
  }

  @Override
  protected Optional<Problem> whyUnlogged(String table, List<Column> columns) {
    return describe(table)
        .flatMap(
            found -> BinlogJournalImageBuilder.whyNoImages(settings.name(), sql(), found, columns));
  }

  /**
   * Kills the previous leader's connection. Each leader's connection holds a named lock, by which
   * the next leader finds it. A user needs no privilege to kill their own connections.
   */
  @Override
  public void endPreviousLeaderSessions() {
    String lock = leaderLock();
    long earlier = sql().number("SELECT NULLIF(IS_USED_LOCK(?), CONNECTION_ID())", lock);
    if (earlier != 0) {
      sql().executeQuietly("KILL " + earlier);
    }
    sql().number("SELECT GET_LOCK(?, 2)", lock);
  }

  /**
   * Returns the name of the leader's lock. It may have at most 64 characters, and must be the same
   * in every release. The digest is computed here because MySQL 9.6 has no MD5 function.
   */
  private String leaderLock() {
    String database = sql().strings("SELECT DATABASE()").get(0);
    String owner = String.join("/", database, settings.writer(), settings.name());
    try {
      byte[] digest = MessageDigest.getInstance("MD5").digest(owner.getBytes(UTF_8));
      return "twinbase " + HexFormat.of().formatHex(digest);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("The Java runtime lacks the algorithm MD5.", e);
    }
  }

  @Override
  public long estimate(Dataset dataset) {
    return sql()
        .number(
            "SELECT table_rows FROM information_schema.tables WHERE table_schema = DATABASE() AND"
                + " table_name = ?",
            dataset.name());
  }

  @Override
  public boolean announcesCascades() {
    return false;
  }

  /**
   * Reserves keys by inserting rows and rolling them back. Only an insert advances the counter, and
   * a rollback does not reset it.
   */
  @Override
  public List<Long> reserveKeys(Table table, int count) {
    List<Long> keys = new ArrayList<>();
    sql().execute("SET foreign_key_checks = 0");
    try {
      for (int i = 0; i < count; i++) {
        sql().execute("START TRANSACTION");
        if (sql()
                .update(
                    "INSERT IGNORE INTO " + dialect.quote(table.name()) + " () VALUES ()",
                    List.of())
            == 0) {
          return List.of();
        }
        keys.add(sql().number("SELECT LAST_INSERT_ID()"));
        sql().rollback();
      }
      return keys;
    } finally {
      sql().rollback();
      sql().execute("SET foreign_key_checks = 1");
    }
  }

  @Override
  public Connection connectAsApplication() {
    return connectionFactory.connectAsApplication();
  }

  @Override
  public boolean isInTransaction(Connection connection) {
    return (((org.mariadb.jdbc.Connection) connection).getContext().getServerStatus()
            & ServerStatus.IN_TRANSACTION)
        != 0;
  }

  @Override
  public SqlStoreDialect dialect() {
    return dialect;
  }

  /**
   * Changes a row's key and the references to it. InnoDB checks foreign keys row by row, so the
   * references are updated with the checks off. The row itself is updated with the checks on, so
   * that a foreign key that the caller did not know of still refuses or cascades.
   */
  @Override
  public Value changeKey(Writes transaction, CascadingKeyUpdate change) {
    sql().execute("SET foreign_key_checks = 0");
    try {
      change.updateReferences(transaction);
    } finally {
      sql().execute("SET foreign_key_checks = 1");
    }
    change.row().set(transaction, change.value());
    return change.value();
  }

  @Override
  public Optional<AutoIncrementKeyRange> counterOf(Table table) {
    Optional<MariaDbSequenceAdvancer.Default> sequence =
        MariaDbSequenceAdvancer.defaultsOf(sql(), table.name()).stream()
            .filter(found -> table.key().contains(found.column()))
            .findFirst();
    return sequence.isPresent()
        ? MariaDbSequenceAdvancer.counterOf(sql(), sequence.get().sequence())
        : Optional.of(
            AutoIncrementKeyRange.after(
                lastKey(table),
                sql().number("SELECT @@global.auto_increment_increment"),
                sql().number("SELECT @@global.auto_increment_offset")));
  }
}
