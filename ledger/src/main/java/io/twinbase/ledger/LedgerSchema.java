package io.twinbase.ledger;

import io.twinbase.core.Problem;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Defines the ledger's tables. Each {@link LedgerConnection} replaces KEY and FLAG with its
 * database's own types.
 */
final class LedgerSchema {
  static final int FORMAT = 8;

  /** The format of the first release, which is the only one that is upgraded. */
  private static final int RELEASED_FORMAT = 3;

  private static final String RELEASED_TABLES =
      """
      CREATE TABLE stores (name TEXT PRIMARY KEY, position TEXT, landed INTEGER, intended INTEGER);
      CREATE TABLE mappings (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, layout BLOB NOT NULL,
        task TEXT NOT NULL, paused TEXT, cause TEXT, lost TEXT NOT NULL);
      CREATE TABLE records (mapping INTEGER, key KEY, entry BLOB NOT NULL,
        PRIMARY KEY (mapping, key)) WITHOUT ROWID;
      CREATE TABLE tallies (mapping INTEGER PRIMARY KEY, records INTEGER NOT NULL);
      CREATE TABLE headers (number INTEGER PRIMARY KEY, names BLOB NOT NULL);
      CREATE TABLE journal (id INTEGER PRIMARY KEY, lines BLOB NOT NULL);
      CREATE TABLE backlog (id INTEGER PRIMARY KEY, lane INTEGER NOT NULL, since INTEGER NOT NULL,
        size INTEGER NOT NULL, items BLOB NOT NULL);
      CREATE INDEX backlog_in_order ON backlog (lane, since);
      CREATE TABLE untried (id INTEGER PRIMARY KEY, lane INTEGER NOT NULL, since INTEGER NOT NULL,
        size INTEGER NOT NULL, items BLOB NOT NULL);
      CREATE TABLE marks (lane INTEGER, key KEY, state INTEGER NOT NULL DEFAULT 0, since INTEGER NOT NULL,
        edited_at INTEGER NOT NULL, deleted_at INTEGER NOT NULL, reason TEXT,
        PRIMARY KEY (lane, key)) WITHOUT ROWID;
      CREATE INDEX marks_in_order ON marks (lane, state, since);
      CREATE TABLE outbox (lane INTEGER, key KEY, state INTEGER NOT NULL DEFAULT 0, phase TEXT NOT NULL,
        since INTEGER NOT NULL, due INTEGER NOT NULL, attempts INTEGER NOT NULL DEFAULT 0,
        parked FLAG NOT NULL DEFAULT false, reason TEXT, awaits KEY, PRIMARY KEY (lane, key)) WITHOUT ROWID;
      CREATE INDEX outbox_waiting ON outbox (lane, awaits) WHERE awaits IS NOT NULL;
      CREATE INDEX outbox_in_order ON outbox (lane, state, phase, since);
      CREATE TABLE links (lane INTEGER, tbl TEXT, row KEY, cascades FLAG, record KEY,
        PRIMARY KEY (lane, tbl, row, cascades, record)) WITHOUT ROWID;
      CREATE INDEX links_by_record ON links (lane, record);
      CREATE TABLE aliases (scope TEXT, record KEY, row KEY NOT NULL, PRIMARY KEY (scope, record))
        WITHOUT ROWID;
      CREATE UNIQUE INDEX aliases_by_row ON aliases (scope, row);
      CREATE TABLE scans (lane INTEGER PRIMARY KEY, in_store FLAG NOT NULL, last KEY,
        done INTEGER NOT NULL, total INTEGER NOT NULL, since INTEGER NOT NULL, stage TEXT NOT NULL, keys_only FLAG NOT NULL);
      CREATE TABLE conflicts (id INTEGER PRIMARY KEY AUTOINCREMENT, mapping INTEGER NOT NULL,
        key KEY NOT NULL, label TEXT NOT NULL, open FLAG NOT NULL, found_at INTEGER NOT NULL,
        detail BLOB NOT NULL, first_store TEXT NOT NULL, second_store TEXT NOT NULL, changed_at INTEGER NOT NULL);
      CREATE INDEX settled_conflicts ON conflicts (changed_at) WHERE NOT open;
      CREATE INDEX open_conflicts ON conflicts (mapping, key) WHERE open;
      CREATE TABLE journals (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, mapping TEXT NOT NULL, store TEXT NOT NULL,
        tbl TEXT NOT NULL, form TEXT NOT NULL DEFAULT '', started FLAG NOT NULL DEFAULT false, breach TEXT,
        again FLAG NOT NULL DEFAULT false, seq INTEGER NOT NULL DEFAULT 0, intended_through INTEGER, intended_seq INTEGER,
        pass_since INTEGER, pass_in_store FLAG, pass_last KEY);
      CREATE TABLE spool (id INTEGER PRIMARY KEY, journal INTEGER NOT NULL, sealed FLAG NOT NULL, since INTEGER NOT NULL,
        size INTEGER NOT NULL, items BLOB NOT NULL);
      CREATE INDEX spool_in_order ON spool (journal, sealed, id);
      CREATE TABLE switches (mapping TEXT PRIMARY KEY, tbl TEXT NOT NULL, terms TEXT NOT NULL, since INTEGER NOT NULL);
      CREATE TABLE fingerprints (journal INTEGER, key KEY, elements BLOB NOT NULL, PRIMARY KEY (journal, key)) WITHOUT ROWID;
      CREATE TABLE flaws (lane INTEGER, key KEY, field TEXT, raw TEXT NOT NULL, source TEXT NOT NULL, reason TEXT NOT NULL,
        blank FLAG NOT NULL, since INTEGER NOT NULL, PRIMARY KEY (lane, key, field)) WITHOUT ROWID\
      """;

  // In audits, in_store is NULL while no pass is under way.
  private static final String ADDED_SINCE_RELEASE =
      """
      CREATE TABLE audits (lane INTEGER PRIMARY KEY, in_store FLAG, last KEY, visited INTEGER NOT NULL,
        edits_so_far INTEGER NOT NULL, began_at INTEGER, last_pass_at INTEGER, missed INTEGER NOT NULL,
        repairing FLAG NOT NULL, counted_ahead INTEGER NOT NULL, edits INTEGER NOT NULL);
      CREATE TABLE feed_faults (store TEXT, kind TEXT, since INTEGER NOT NULL, PRIMARY KEY (store, kind));
      CREATE TABLE mark_histories (lane INTEGER, key KEY, history BLOB NOT NULL, PRIMARY KEY (lane, key)) WITHOUT ROWID;
      CREATE TABLE taken_keys (id INTEGER PRIMARY KEY, lane INTEGER NOT NULL, since INTEGER NOT NULL,
        size INTEGER NOT NULL, items BLOB NOT NULL);
      CREATE TABLE outbox_needs (lane INTEGER, key KEY, fact INTEGER, PRIMARY KEY (lane, key, fact)) WITHOUT ROWID;
      CREATE INDEX outbox_needs_by_fact ON outbox_needs (fact);
      CREATE TABLE secrets (name TEXT PRIMARY KEY, secret TEXT NOT NULL);
      CREATE TABLE retired_embeds (mapping INTEGER, path TEXT, PRIMARY KEY (mapping, path));
      CREATE TABLE trash (id INTEGER PRIMARY KEY AUTOINCREMENT, mapping INTEGER NOT NULL, key KEY NOT NULL,
        store TEXT NOT NULL, state INTEGER NOT NULL, deleted_at INTEGER NOT NULL, label TEXT NOT NULL, detail BLOB NOT NULL,
        changed_at INTEGER NOT NULL);
      CREATE INDEX trash_by_record ON trash (mapping, key);
      CREATE INDEX trash_whole_records ON trash (mapping, key, id) WHERE label = '';
      CREATE INDEX trash_by_age ON trash (deleted_at);
      CREATE INDEX trash_in_doubt ON trash (store) WHERE state = 0;
      CREATE TABLE trash_rows (mapping INTEGER, row KEY, tbl TEXT, item INTEGER, record KEY NOT NULL,
        PRIMARY KEY (mapping, row, tbl, item)) WITHOUT ROWID;
      CREATE INDEX trash_rows_by_item ON trash_rows (item);
      CREATE TABLE deleted_keys (mapping INTEGER, hash INTEGER, item INTEGER, deleted_at INTEGER NOT NULL,
        restored_at INTEGER, store TEXT NOT NULL, other_side_at INTEGER NOT NULL,
        PRIMARY KEY (mapping, hash, item, restored_at)) WITHOUT ROWID;
      CREATE INDEX deleted_keys_by_item ON deleted_keys (item);
      CREATE INDEX deleted_keys_by_age ON deleted_keys (deleted_at);
      CREATE TABLE deleted_key_bundles (id INTEGER PRIMARY KEY, mapping INTEGER NOT NULL, store TEXT NOT NULL,
        deleted_at INTEGER NOT NULL, notes BLOB NOT NULL);
      CREATE TABLE expiry_rules (lane INTEGER, cause TEXT, evidence TEXT NOT NULL, field TEXT, seconds INTEGER,
        gone_at INTEGER NOT NULL, unanswered FLAG NOT NULL, PRIMARY KEY (lane, cause, field, seconds));
      CREATE TABLE fan_outs (lane INTEGER, tbl TEXT, row KEY, since INTEGER NOT NULL, size INTEGER NOT NULL,
        done INTEGER NOT NULL, last KEY, again_since INTEGER, change BLOB NOT NULL, PRIMARY KEY (lane, tbl, row)) WITHOUT ROWID;
      CREATE INDEX fan_outs_by_age ON fan_outs (lane, since, tbl, row);
      CREATE INDEX fan_outs_by_size ON fan_outs (lane, size, tbl, row);
      CREATE TABLE partial_flows (lane INTEGER PRIMARY KEY, reason TEXT NOT NULL);
      CREATE TABLE parked_transactions (lane INTEGER, key KEY, id INTEGER, blocks FLAG NOT NULL,
        PRIMARY KEY (lane, key, id)) WITHOUT ROWID;
      CREATE INDEX parked_transactions_by_id ON parked_transactions (id);
      CREATE INDEX parked_transactions_blockers ON parked_transactions (lane) WHERE blocks;
      CREATE TABLE expired_keys (lane INTEGER, key KEY, PRIMARY KEY (lane, key)) WITHOUT ROWID\
      """;

  private static final Pattern TABLE = Pattern.compile("CREATE TABLE (\\w+)(.*)", Pattern.DOTALL);
  private static final Pattern COLUMN =
      Pattern.compile("\\b([a-z_]+) (KEY|FLAG|INTEGER|TEXT|BLOB)");

  enum StorageType {
    KEY,
    FLAG,
    INTEGER,
    TEXT,
    BLOB
  }

  /** A table's name, and its columns in their order. */
  record TableDefinition(String name, Map<String, StorageType> columns) {}

  private LedgerSchema() {}

  static List<String> statements() {
    return split(RELEASED_TABLES + ";\n" + ADDED_SINCE_RELEASE);
  }

  /** Whether a ledger of this format can be read, and upgraded if it is older. */
  static boolean isSupported(long format) {
    return format == RELEASED_FORMAT || format == FORMAT;
  }

  /** The statements that take a ledger from the released format to the present one. */
  static List<String> upgradeStatements() {
    return split(ADDED_SINCE_RELEASE);
  }

  private static List<String> split(String script) {
    return List.of(script.split(";\n", -1));
  }

  static List<TableDefinition> tables() {
    return statements().stream()
        .map(TABLE::matcher)
        .filter(Matcher::matches)
        .map(
            table -> {
              Map<String, StorageType> columns = new LinkedHashMap<>();
              COLUMN
                  .matcher(table.group(2))
                  .results()
                  .forEach(
                      column -> columns.put(column.group(1), StorageType.valueOf(column.group(2))));
              return new TableDefinition(table.group(1), columns);
            })
        .toList();
  }

  /** Replaces the types KEY and FLAG with a database's own types. */
  static String typed(String statement, String key, String flag) {
    return statement.replaceAll("(?<=[a-z] )KEY", key).replace("FLAG", flag);
  }

  static Problem otherFormat(String ledger, long format) {
    String found = "The ledger " + ledger + " has format " + format;
    return format > FORMAT
        ? Problem.setup(
            found + ", and this version of Twinbase reads format " + FORMAT + ".",
            "Use the newer version of Twinbase that wrote the ledger.")
        : Problem.setup(
            found
                + ", which only a development build wrote. This Twinbase reads formats "
                + RELEASED_FORMAT
                + " and "
                + FORMAT
                + ".",
            "Run a last 'twinbase sync' with the build that wrote the ledger, and then move the"
                + " ledger away. A start without a ledger deletes nothing.");
  }
}
