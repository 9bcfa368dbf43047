package io.twinbase.jdbc;

import io.twinbase.core.Problem;
import io.twinbase.core.StoreOptions;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Index;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableBlueprint;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.spi.AfterImageCapableStore;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.KeyScan;
import io.twinbase.spi.PollingColumnReader;
import io.twinbase.spi.PollingFeed;
import io.twinbase.spi.SnapshotCapableStore;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.SyncedDatasets;
import io.twinbase.spi.TableStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The base class of SQL stores, which implements row access, transactions and receipts. Each
 * subclass adds its catalog and its own change data capture.
 */
public abstract class JdbcStore implements TableStore, SnapshotCapableStore {
  /** The prefix of the name of every object that Twinbase creates in a store. */
  public static final String PREFIX = "_twinbase_";

  /**
   * How long a server keeps a write transaction open, with its locks, after the connection has gone
   * silent.
   */
  public static final Duration IDLE_TRANSACTION_TIMEOUT = Duration.ofSeconds(30);

  public static final Table RECEIPTS = SqlReceiptRow.TABLE;

  protected final StoreSettings settings;
  protected final SqlStoreDialect dialect;
  private final SqlReceiptRow receipt;
  private final TimeZoneSettingApplier timeZone;
  private @Nullable SqlConnection sql;
  private @Nullable JdbcTransaction heldSnapshot;

  protected JdbcStore(StoreSettings settings, SqlStoreDialect dialect) {
    this.settings = settings;
    this.dialect = dialect;
    receipt = new SqlReceiptRow(settings, dialect);
    timeZone = new TimeZoneSettingApplier(settings, dialect);
  }

  /** Opens a new connection, in auto-commit mode. */
  protected abstract SqlConnection connect();

  /** The store's own connection, opened at its first use. */
  protected final SqlConnection sql() {
    if (sql == null) {
      sql = connect();
      prepare(sql);
    }
    return sql;
  }

  /** Sets up the connection that reads and writes records. */
  protected void prepare(SqlConnection own) {}

  protected abstract TableCatalog catalog();

  @Override
  public final List<String> names() {
    return catalog().names();
  }

  @Override
  public final Map<String, String> unsupported() {
    return catalog().otherRelations();
  }

  @Override
  public final Optional<Table> describe(String table) {
    return catalog().describe(table).map(found -> inspect(found).mapColumns(timeZone::apply));
  }

  /** Adds to a table's description what only its rows or the store's settings can reveal. */
  protected Table inspect(Table described) {
    return described;
  }

  @Override
  public final List<ForeignKey> referencesTo(String table) {
    return catalog().referencesTo(table);
  }

  @Override
  public final Map<String, String> columnIds(String table) {
    return catalog().columnIds(table);
  }

  @Override
  public final List<String> requiredColumns(String table) {
    return catalog().requiredColumns(table);
  }

  @Override
  public final List<String> jsonTextColumns(String table) {
    return catalog().jsonTextColumns(table);
  }

  @Override
  public final List<Index> indexes(String table) {
    return catalog().indexes(table);
  }

  /**
   * Whether the store has a log to capture changes from. A store without one uses {@link #triggers}
   * unless it is polled.
   */
  protected boolean hasLog() {
    return true;
  }

  /** Opens the change feed for {@code capture: log}, in a store that has a log. */
  protected ChangeFeed watchLog(List<Dataset> datasets, @Nullable String position) {
    throw Problem.setup(
        "Twinbase cannot capture the changes of store "
            + settings.name()
            + " from its transaction log.",
        "Give the store 'capture: {poll: COLUMN}'.");
  }

  /**
   * Removes what {@link #watchLog} has installed, and returns a description of each removed object.
   */
  protected List<String> unwatchLog() {
    return List.of();
  }

  /** The statements that {@link #watchLog} would run. */
  protected List<String> setupLog(List<Dataset> datasets) {
    return List.of();
  }

  /**
   * Returns the installer for {@code capture: triggers}. The result is empty if the store has no
   * such mode, or if {@link #watchLog} already uses triggers, as in SQLite.
   */
  protected abstract Optional<TriggerLogInstaller> triggers(SqlConnection on);

  protected abstract PollingColumnReader stamps(SqlConnection on, Map<String, Column> columns);

  protected final boolean hasReceipts() {
    return hasTable(settings.options().receiptSchema(), RECEIPTS.name());
  }

  /**
   * Whether a table exists. With a null schema, the table is looked up in the same schema as
   * unqualified mapped tables.
   */
  protected boolean hasTable(@Nullable String schema, String table) {
    return describe(schema == null ? table : schema + "." + table).isPresent();
  }

  protected final boolean usesLog() {
    return hasLog() && settings.options().capture() instanceof StoreOptions.Capture.Log;
  }

  protected final boolean usesTriggers() {
    return settings.options().capture() instanceof StoreOptions.Capture.Triggers
        || (settings.options().capture() instanceof StoreOptions.Capture.Log && !hasLog());
  }

  /**
   * Opens the change feed of the configured capture mode. It first removes the triggers, log table
   * or replication slot of any other mode, because nothing would consume what they collect.
   */
  @Override
  public final ChangeFeed watch(List<Dataset> datasets, @Nullable String position) {
    boolean byTriggers = usesTriggers() && triggers(sql()).isPresent();
    if (!byTriggers) {
      triggers(sql()).filter(TriggerLogInstaller::exists).ifPresent(TriggerLogInstaller::remove);
    }
    if (settings.options().capture() instanceof StoreOptions.Capture.Poll poll) {
      unwatchLog();
      return new PollingFeed(
          settings,
          poll,
          stamps(connect(), TableCaptureRequirementsChecker.stampColumns(this, poll, datasets)),
          datasets,
          position);
    } else if (!byTriggers) {
      return watchLog(datasets, position);
    }
    unwatchLog();
    SqlConnection own = connect();
    try {
      return new TriggerLogFeed(
          settings.name(), triggers(own).orElseThrow(), sql(), datasets, position);
    } catch (RuntimeException e) {
      own.close();
      throw e;
    }
  }

  /**
   * Finds missing privileges by running statements that match no row. This serves stores whose
   * privileges cannot be queried.
   */
  protected final PreflightProblemCollector probePrivileges(SyncedDatasets usage) {
    return new SqlPrivilegeProbe(this, sql(), dialect).run(usage);
  }

  /** Returns the problems that prevent capture by triggers or polling in any SQL store. */
  protected final List<Problem> checkCapture(List<Dataset> watched) {
    return usesLog() ? List.of() : TableCaptureRequirementsChecker.check(this, settings, watched);
  }

  @Override
  public List<String> unwatch() {
    return Stream.concat(
            unwatchLog().stream(), triggers(sql()).stream().flatMap(log -> log.remove().stream()))
        .toList();
  }

  /** Returns the hooks that this store adds to each write transaction. */
  protected SqlWriteHooks hooks() {
    return SqlWriteHooks.NONE;
  }

  @Override
  public final BatchReceipt fence() {
    if (!settings.options().keepsReceipts()) {
      return BatchReceipt.NONE;
    }
    define(RECEIPTS.name(), receiptsCreation());
    Instant deadline = Instant.now().plus(IDLE_TRANSACTION_TIMEOUT).plusSeconds(5);
    while (true) {
      try (JdbcTransaction transaction = writing()) {
        BatchReceipt last = receipt.raiseEpoch(sql());
        transaction.finish();
        return last;
      } catch (StoreRefusedException e) {
        if (e.kind() != StoreRefusedException.Kind.BUSY || Instant.now().isAfter(deadline)) {
          throw Problem.unreachable(
              "Twinbase cannot update its receipt in store "
                  + settings.name()
                  + ": "
                  + e.reason()
                  + ".",
              "Try again when the transaction or backup that locks the receipt has finished.",
              e);
        }
      }
    }
  }

  /** The heartbeat for a feed that reads the server's log. */
  protected final FeedSelfTestRow heartbeat() {
    return new FeedSelfTestRow(
        settings.options().receiptSchema(),
        Key.of(new Value.Text(receipt.heartbeatWriter())),
        () -> {
          try (JdbcTransaction transaction = writing()) {
            receipt.heartbeat(sql());
            transaction.finish();
          }
        });
  }

  @Override
  public boolean hasCapture() {
    return triggers(sql()).filter(TriggerLogInstaller::exists).isPresent();
  }

  @Override
  public final boolean hasReceipt() {
    return hasReceipts() && receipt.exists(sql());
  }

  @Override
  public final List<String> removeReceipt() {
    return hasReceipts() ? receipt.remove(sql()) : List.of();
  }

  @Override
  public final Optional<String> whyInvalid(String table, String condition) {
    try {
      sql()
          .number(
              "SELECT 1 FROM "
                  + dialect.table(table)
                  + " WHERE 1 = 0 AND "
                  + dialect.condition(condition));
      return Optional.empty();
    } catch (StoreRefusedException e) {
      return e.kind() == StoreRefusedException.Kind.BUSY
          ? Optional.empty()
          : Optional.of(e.reason());
    } catch (Problem e) {
      // The table's own check reports a missing privilege.
      if (e.kind() == Problem.Kind.SETUP) {
        return Optional.empty();
      } else if (sql().isStatementFault(e)) {
        return Optional.of(e.reason());
      }
      throw e;
    }
  }

  @Override
  public final KeyScan scan(Dataset dataset, @Nullable Key after) {
    Table keys = new Table(dataset.name(), dataset.key(), dataset.keyNames(), List.of(), List.of());
    return KeyScan.paged(
        after,
        (last, limit) ->
            readWithoutBlocking(
                () -> new SqlRowReader(sql(), dialect).keysAfter(keys, last, limit)));
  }

  @Override
  public boolean listsNumbersInOrder() {
    return true;
  }

  /** Runs a read outside any transaction and, if the store can, without waiting for writers. */
  protected <T> T readWithoutBlocking(Supplier<T> read) {
    return read.get();
  }

  @Override
  public final long lastKey(Table table) {
    return sql()
        .number(
            "SELECT max(" + dialect.quoted(table.key()) + ") FROM " + dialect.table(table.name()));
  }

  @Override
  public final Snapshot snapshot(List<String> tables) {
    return heldSnapshot == null
        ? reading(dialect.beginSnapshot(tables))
        : new BorrowedSnapshot(heldSnapshot);
  }

  private JdbcTransaction reading(List<String> begin) {
    return new JdbcTransaction(
        sql(), dialect, receipt, hooks(), timeZone, begin, dialect.afterSnapshot());
  }

  @Override
  public Optional<String> whyNoSnapshots() {
    return settings.options().capture().whyNoSnapshots();
  }

  @Override
  public final HeldSnapshot holdSnapshot(List<Dataset> datasets) {
    List<String> tables = datasets.stream().map(Dataset::name).toList();
    JdbcTransaction snapshot = reading(dialect.beginHeldSnapshot(tables));
    try {
      fixSnapshot(tables.get(0));
    } catch (RuntimeException e) {
      snapshot.close();
      throw e;
    }
    heldSnapshot = snapshot;
    return () -> {
      heldSnapshot = null;
      snapshot.close();
    };
  }

  /** Makes the server take a transaction's snapshot now. Most servers wait for its first read. */
  protected void fixSnapshot(String table) {
    sql().number(dialect.first(1, "SELECT 1 FROM " + dialect.table(table)));
  }

  @Override
  public final boolean hasSavepoints() {
    return dialect.savepoints() != SqlStoreDialect.Savepoints.NONE;
  }

  @Override
  public final Writes begin() {
    JdbcTransaction transaction = writing();
    try {
      markOwnTransaction();
    } catch (RuntimeException e) {
      transaction.close();
      throw e;
    }
    return transaction;
  }

  /**
   * Runs first in each transaction that writes rows, so that a change feed can tell that this sync
   * wrote the transaction.
   */
  protected void markOwnTransaction() {}

  /** Inserts and deletes the {@link #heartbeat} in the open transaction. */
  protected final void touchHeartbeatRow() {
    receipt.heartbeat(sql());
  }

  private JdbcTransaction writing() {
    return new JdbcTransaction(
        sql(), dialect, receipt, hooks(), timeZone, dialect.beginWrites(), dialect.afterWrites());
  }

  @Override
  public final void create(TableBlueprint table) {
    define(table.table().name(), creation(table));
  }

  @Override
  public final void addColumns(String table, List<Column> columns) {
    define(
        table,
        columns.stream().map(column -> new DdlBuilder(dialect).addition(table, column)).toList());
  }

  private void define(String table, List<String> statements) {
    try {
      statements.forEach(sql()::execute);
    } catch (StoreRefusedException e) {
      if (e.kind() == StoreRefusedException.Kind.BUSY) {
        throw e;
      }
      throw undefinable(table, e.reason(), e);
    } catch (Problem e) {
      throw sql().isStatementFault(e) ? undefinable(table, e.reason(), e) : e;
    }
  }

  private Problem undefinable(String table, String reason, Throwable source) {
    return Problem.setup(
        "Table "
            + table
            + " of store "
            + settings.name()
            + " cannot be created or altered. "
            + reason,
        "Create or alter the table yourself, or rename or exclude the column that causes the"
            + " error.",
        source);
  }

  @Override
  public final List<String> setup(List<TableBlueprint> missing, SyncedDatasets usage) {
    if (this instanceof AfterImageCapableStore imageSource) {
      imageSource.showImages(usage.imaged());
    }
    List<String> statements = new ArrayList<>();
    missing.forEach(table -> statements.addAll(creation(table)));
    if (!usage.written().isEmpty() && settings.options().keepsReceipts()) {
      statements.addAll(receiptsCreation());
    }
    if (!usage.watched().isEmpty() && (usesLog() || usesTriggers())) {
      statements.addAll(usesLog() ? setupLog(usage.watched()) : setupTriggers(usage.watched()));
    }
    return statements.stream().distinct().toList();
  }

  protected List<String> setupTriggers(List<Dataset> datasets) {
    return triggers(sql()).orElseThrow().plan(datasets);
  }

  private List<String> receiptsCreation() {
    return hasReceipts()
        ? List.of()
        : new DdlBuilder(dialect).creation(receipt.table, new TableBlueprint(RECEIPTS));
  }

  protected List<String> creation(TableBlueprint table) {
    return new DdlBuilder(dialect).creation(dialect.table(table.table().name()), table);
  }

  @Override
  public final void close() {
    if (sql != null) {
      sql.close();
    }
  }
}
