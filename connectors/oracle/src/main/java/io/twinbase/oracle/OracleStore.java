package io.twinbase.oracle;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Table;
import io.twinbase.jdbc.Findings;
import io.twinbase.jdbc.Identifiers;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.RowSecurity;
import io.twinbase.jdbc.Sql;
import io.twinbase.jdbc.SqlStamps;
import io.twinbase.jdbc.TriggerLog;
import io.twinbase.jdbc.WriteHooks;
import io.twinbase.spi.Stamps;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.Usage;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One schema of Oracle Database 19c or later. Its redo log is not read, so triggers are its own
 * way.
 */
final class OracleStore extends JdbcStore {
  // A cast to DATE drops the fraction of a second.
  static final String NOW_MILLIS =
      "ROUND((CAST(SYS_EXTRACT_UTC(SYSTIMESTAMP) AS DATE) - DATE '1970-01-01') * 86400) * 1000 +"
          + " TO_NUMBER(TO_CHAR(SYSTIMESTAMP, 'FF3'))";

  private final Server server;
  private final OracleDialect oracleSql;
  private final Sequences sequences;
  private @Nullable OracleCatalog catalog;

  OracleStore(StoreSettings settings, Server server, OracleDialect dialect) {
    super(settings, dialect);
    this.server = server;
    oracleSql = dialect;
    sequences = new Sequences(dialect);
  }

  @Override
  protected Sql connect() {
    return server.connect(oracleSql);
  }

  @Override
  protected OracleCatalog catalog() {
    catalog = requireNonNullElseGet(catalog, () -> new OracleCatalog(sql()));
    return catalog;
  }

  /**
   * An administrator would make it all in their own schema, and SQL*Plus ends a block only at a
   * slash.
   */
  @Override
  public String script(List<String> statements) {
    String home =
        dialect.quote(
            Identifiers.flip(sql().strings("SELECT " + OracleCatalog.HOME + " FROM dual").get(0)));
    return Stream.concat(
            Stream.of("ALTER SESSION SET CURRENT_SCHEMA = " + home), statements.stream())
        .map(statement -> statement + (statement.endsWith("END;") ? "\n/" : ";"))
        .collect(joining("\n"));
  }

  @Override
  public Instant now() {
    return now(sql());
  }

  private static Instant now(Sql sql) {
    return Instant.ofEpochMilli(sql.number("SELECT " + NOW_MILLIS + " FROM dual"));
  }

  @Override
  public List<Problem> check(Usage usage) {
    Findings findings = rehearse(usage);
    usage.written().stream()
        .flatMap(dataset -> describe(dataset.name()).stream())
        .flatMap(table -> table.columns().stream())
        .flatMap(column -> Sequences.of(column).stream())
        .forEach(sequence -> findings.attempt(() -> requireDrawable(sequence)));
    Set<String> lacking = new TreeSet<>();
    boolean makesLog =
        usesTriggers()
            && !usage.watched().isEmpty()
            && describe(TriggerLog.nameFor(settings)).isEmpty();
    if (makesLog) {
      lacking.addAll(List.of("TABLE", "SEQUENCE", "TRIGGER"));
    } else if (usage.written().stream().anyMatch(table -> describe(table.name()).isEmpty())
        || (!usage.written().isEmpty() && settings.options().keepsReceipts() && !hasReceipts())) {
      lacking.add("TABLE");
    }
    List<String> held = sql().strings("SELECT privilege FROM session_privs");
    lacking.removeIf(
        kind -> held.contains("CREATE " + kind) || held.contains("CREATE ANY " + kind));
    if (!lacking.isEmpty()) {
      findings.add(
          Problem.setup(
              "Store " + settings.name() + " lacks privileges.",
              "As an administrator, run: GRANT CREATE "
                  + String.join(", CREATE ", lacking)
                  + " TO "
                  + requireNonNullElse(settings.url().user(), "its user")));
    }
    if (!held.contains("EXEMPT ACCESS POLICY")) {
      RowSecurity.check(
              settings,
              usage,
              new OracleCatalog(sql())::filterPolicies,
              "Grant EXEMPT ACCESS POLICY to Twinbase's user. Or make the policy's function return"
                  + " no predicate for that user")
          .forEach(findings::add);
    }
    checkCapture(usage.watched()).forEach(findings::add);
    return findings.list();
  }

  /** A grant on a table does not reach the sequence of its identity. */
  private void requireDrawable(String sequence) {
    try {
      sql().strings("SELECT " + sequence + ".NEXTVAL FROM dual WHERE 1 = 0");
    } catch (Problem hidden) {
      throw Problem.setup(
          "Store " + settings.name() + " may not draw from a table's sequence.",
          "As its owner, run: GRANT SELECT ON "
              + sequence
              + " TO "
              + requireNonNullElse(settings.url().user(), "its user"),
          hidden);
    }
  }

  @Override
  protected boolean hasLog() {
    return false;
  }

  @Override
  protected Optional<TriggerLog> triggers(Sql on) {
    return Optional.of(new OracleTriggers(settings, on, dialect, new OracleCatalog(on)));
  }

  /**
   * Only an administrator may see which transactions are open, so the overlap alone covers them.
   */
  @Override
  protected Stamps stamps(Sql on, Map<String, Column> columns) {
    return new SqlStamps(on, dialect, OracleStore::now, columns);
  }

  @Override
  protected WriteHooks hooks() {
    return sequences;
  }

  @Override
  public long estimate(Dataset dataset) {
    return sql()
        .query(
            "SELECT num_rows FROM all_tables WHERE owner = ? AND table_name = ?",
            catalog().locate(dataset.name()),
            row -> row.getLong(1))
        .stream()
        .findFirst()
        .orElse(0L);
  }

  /** A cascade fires the triggers of the rows that it changes. */
  @Override
  public boolean announcesCascades() {
    return true;
  }

  @Override
  public List<Long> reserveKeys(Table table, int count) {
    return Sequences.of(table.column(table.key().get(0)))
        .filter(unused -> table.key().size() == 1)
        .map(sequence -> Sequences.draw(sql(), sequence, count))
        .orElse(List.of());
  }

  /** An administrator may have made the triggers from {@code check --sql}, before any sync. */
  @Override
  public boolean hasCapture() {
    return false;
  }
}
