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
 * The triggers that note changed keys as text, in the application's own transaction, and the table
 * that they fill.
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

  /** The start of the names of this sync's triggers. */
  protected final String prefix;

  private final TableCatalog catalog;

  /** A trigger that exists. One that is not enabled is made anew. */
  public record Installed(String name, String table, boolean enabled) {
    public Installed(String name, String table) {
      this(name, table, true);
    }
  }

  /** The name of a sync's log. */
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
   * Creates the log, which has {@code seq}, {@code tbl}, {@code kind}, {@code at} and the key
   * columns.
   */
  protected abstract List<String> creation();

  protected List<String> destruction() {
    return List.of("DROP TABLE " + dialect.table(logName));
  }

  /** What follows the log's name in a select, so that it does not wait for open transactions. */
  protected String readingHints() {
    return "";
  }

  protected abstract List<Installed> installed();

  protected abstract boolean seesTruncation();

  /**
   * By name, the statements that make each of a table's triggers. The names begin with {@code
   * stem}.
   */
  protected abstract Map<String, List<String>> triggers(Dataset table, String stem);

  protected abstract List<String> removal(Installed trigger);

  /** What else has to go once some triggers have, given the names of those that stay. */
  protected List<String> leftovers(Set<String> staying) {
    return List.of();
  }

  /** By table, a text that changes whenever its structure or its triggers do. */
  protected abstract Map<String, String> states(List<Dataset> tables);

  /**
   * Reads what a trigger wrote. Throws {@link ValueMismatchException} if it is not of the column's
   * type.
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
   * The statements that leave just these tables with triggers. A name tells all that its trigger
   * does.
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
            leftovers(staying),
            creations)
        .flatMap(List::stream)
        .toList();
  }

  /** Drops the triggers and then their table, which an application's writes need until then. */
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
