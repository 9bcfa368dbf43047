package io.twinbase.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.spi.StoreSettings;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Installs and removes capture triggers and their log table. The triggers record each changed key
 * as text, in the application's own transaction.
 */
public abstract class TriggerLogInstaller {
  public static final int KEY_COLUMNS = 16;

  // The codes in the log's `kind` column. They are stored, so they must not change.
  protected static final int TOUCHED = 0;
  protected static final int DELETED = 1;
  protected static final int REKEYED = 2;
  protected static final int WIPE = 4;

  protected final SqlConnection sql;
  protected final SqlStoreDialect dialect;
  protected final String logName;

  /** The prefix of the names of this sync's triggers. */
  protected final String prefix;

  private final TableCatalog catalog;

  /** A trigger that exists in the store. A disabled trigger is recreated. */
  public record Installed(String name, String table, boolean enabled) {
    public Installed(String name, String table) {
      this(name, table, true);
    }
  }

  /** Returns the name of a sync's log table. */
  public static String nameFor(StoreSettings settings) {
    return JdbcStore.PREFIX + settings.writer() + "_changes";
  }

  protected TriggerLogInstaller(
      StoreSettings settings, SqlConnection sql, SqlStoreDialect dialect, TableCatalog catalog) {
    this.sql = sql;
    this.dialect = dialect;
    this.catalog = catalog;
    logName = nameFor(settings);
    prefix = JdbcStore.PREFIX + digest(settings.writer()) + "_";
  }

  /**
   * Returns the statements that create the log table, which has {@code seq}, {@code tbl}, {@code
   * kind}, {@code at} and the key columns.
   */
  protected abstract List<String> creation();

  protected List<String> destruction() {
    return List.of("DROP TABLE " + dialect.table(logName));
  }

  /** Returns the table hints that keep a select on the log from waiting for open transactions. */
  protected String readingHints() {
    return "";
  }

  protected abstract List<Installed> installed();

  protected abstract boolean seesTruncation();

  /**
   * Returns the statements that create each of a table's triggers, by trigger name. The names begin
   * with {@code stem}.
   */
  protected abstract Map<String, List<String>> triggers(Dataset table, String stem);

  protected abstract List<String> removal(Installed trigger);

  /**
   * Returns the statements that drop objects that only removed triggers used. {@code staying} names
   * the triggers that remain.
   */
  protected List<String> cleanupStatements(Set<String> staying) {
    return List.of();
  }

  /**
   * Returns a fingerprint for each table, which changes whenever the table's structure or triggers
   * change.
   */
  protected abstract Map<String, String> states(List<Dataset> tables);

  /**
   * Parses a key value that a trigger wrote. Throws {@link ValueMismatchException} if the text is
   * not of the column's type.
   */
  protected abstract Value keyPart(String text, Column column);

  protected static String keyColumns(int count, String declaration) {
    return IntStream.rangeClosed(1, count)
        .mapToObj(i -> "k" + i + declaration)
        .collect(joining(", "));
  }

  private static String digest(String text) {
    return UUID.nameUUIDFromBytes(text.getBytes(UTF_8))
        .toString()
        .replace("-", "")
        .substring(0, 16);
  }

  boolean exists() {
    return catalog.describe(logName).isPresent();
  }

  /**
   * Returns the statements that leave exactly these tables with triggers. Comparing trigger names
   * is enough, because a name includes a digest of the table and its key.
   */
  List<String> plan(List<Dataset> tables) {
    List<Installed> stale = new ArrayList<>(installed());
    List<String> creations = new ArrayList<>();
    Set<String> staying = new HashSet<>();
    for (Dataset table : tables) {
      if (catalog
          .describe(table.name())
          .filter(found -> found.columnNames().containsAll(table.keyNames()))
          .isPresent()) {
        triggers(table, prefix + digest(table.name() + table.key()))
            .forEach(
                (name, statements) -> {
                  staying.add(name);
                  if (!stale.remove(new Installed(name, table.name()))) {
                    creations.addAll(statements);
                  }
                });
      }
    }
    return Stream.of(
            tables.isEmpty() || exists() ? List.<String>of() : creation(),
            stale.stream().flatMap(trigger -> removal(trigger).stream()).toList(),
            cleanupStatements(staying),
            creations)
        .flatMap(List::stream)
        .toList();
  }

  /**
   * Drops the triggers and then the log table. In the other order, the application's writes would
   * fail in between.
   */
  List<String> remove() {
    List<String> removed =
        new ArrayList<>(installed().stream().map(trigger -> "trigger " + trigger.name()).toList());
    plan(List.of()).forEach(sql::execute);
    if (exists()) {
      destruction().forEach(sql::execute);
      removed.add("table " + logName);
    }
    return removed;
  }
}
