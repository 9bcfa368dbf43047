package io.twinbase.engine.ledger;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Place;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Twinbase's durable memory, in one SQLite file. All changes between two commits land together, so
 * closing it without a commit is the same as a crash.
 *
 * <p>A <em>lane</em> is one side of one mapping; see {@link Mappings.State#lane}.
 */
public final class Ledger implements AutoCloseable {
  private static final int FORMAT = 3;
  private static final String SCHEMA =
      """
      CREATE TABLE stores (name TEXT PRIMARY KEY, position TEXT, landed INTEGER, intended INTEGER);
      CREATE TABLE mappings (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, layout BLOB NOT NULL,
        task TEXT NOT NULL, paused TEXT, cause TEXT, lost TEXT NOT NULL);
      CREATE TABLE records (mapping INTEGER, key BLOB, entry BLOB NOT NULL,
        PRIMARY KEY (mapping, key)) WITHOUT ROWID;
      CREATE TABLE tallies (mapping INTEGER PRIMARY KEY, records INTEGER NOT NULL);
      CREATE TABLE headers (number INTEGER PRIMARY KEY, names BLOB NOT NULL);
      CREATE TABLE journal (id INTEGER PRIMARY KEY, lines BLOB NOT NULL);
      CREATE TABLE backlog (id INTEGER PRIMARY KEY, lane INTEGER NOT NULL, since INTEGER NOT NULL,
        size INTEGER NOT NULL, items BLOB NOT NULL);
      CREATE INDEX backlog_in_order ON backlog (lane, since);
      CREATE TABLE untried (id INTEGER PRIMARY KEY, lane INTEGER NOT NULL, since INTEGER NOT NULL,
        size INTEGER NOT NULL, items BLOB NOT NULL);
      CREATE TABLE marks (lane INTEGER, key BLOB, state INTEGER NOT NULL DEFAULT 0, since INTEGER NOT NULL,
        edited_at INTEGER NOT NULL, deleted_at INTEGER NOT NULL, reason TEXT,
        PRIMARY KEY (lane, key)) WITHOUT ROWID;
      CREATE INDEX marks_in_order ON marks (lane, state, since);
      CREATE TABLE outbox (lane INTEGER, key BLOB, state INTEGER NOT NULL DEFAULT 0, phase TEXT NOT NULL,
        since INTEGER NOT NULL, due INTEGER NOT NULL, attempts INTEGER NOT NULL DEFAULT 0,
        parked INTEGER NOT NULL DEFAULT 0, reason TEXT, awaits BLOB, PRIMARY KEY (lane, key)) WITHOUT ROWID;
      CREATE INDEX outbox_waiting ON outbox (lane, awaits) WHERE awaits IS NOT NULL;
      CREATE INDEX outbox_in_order ON outbox (lane, state, phase, since);
      CREATE TABLE links (lane INTEGER, tbl TEXT, row BLOB, cascades INTEGER, record BLOB,
        PRIMARY KEY (lane, tbl, row, cascades, record)) WITHOUT ROWID;
      CREATE INDEX links_by_record ON links (lane, record);
      CREATE TABLE aliases (scope TEXT, record BLOB, row BLOB NOT NULL, PRIMARY KEY (scope, record))
        WITHOUT ROWID;
      CREATE UNIQUE INDEX aliases_by_row ON aliases (scope, row);
      CREATE TABLE scans (lane INTEGER PRIMARY KEY, in_store INTEGER NOT NULL, last BLOB,
        done INTEGER NOT NULL, total INTEGER NOT NULL, since INTEGER NOT NULL, stage TEXT NOT NULL, keys_only INTEGER NOT NULL);
      CREATE TABLE conflicts (id INTEGER PRIMARY KEY AUTOINCREMENT, mapping INTEGER NOT NULL,
        key BLOB NOT NULL, label TEXT NOT NULL, open INTEGER NOT NULL, found_at INTEGER NOT NULL,
        detail BLOB NOT NULL, first_store TEXT NOT NULL, second_store TEXT NOT NULL, changed_at INTEGER NOT NULL);
      CREATE INDEX settled_conflicts ON conflicts (changed_at) WHERE NOT open;
      CREATE INDEX open_conflicts ON conflicts (mapping, key) WHERE open\
      """;

  // What format 3 has more than format 2.
  private static final String ADDITIONS =
      """
      CREATE TABLE journals (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, mapping TEXT NOT NULL, store TEXT NOT NULL,
        tbl TEXT NOT NULL, form TEXT NOT NULL DEFAULT '', started INTEGER NOT NULL DEFAULT 0, breach TEXT,
        again INTEGER NOT NULL DEFAULT 0, seq INTEGER NOT NULL DEFAULT 0, intended_through INTEGER, intended_seq INTEGER,
        pass_since INTEGER, pass_in_store INTEGER, pass_last BLOB);
      CREATE TABLE spool (id INTEGER PRIMARY KEY, journal INTEGER NOT NULL, sealed INTEGER NOT NULL, since INTEGER NOT NULL,
        size INTEGER NOT NULL, items BLOB NOT NULL);
      CREATE INDEX spool_in_order ON spool (journal, sealed, id);
      CREATE TABLE switches (mapping TEXT PRIMARY KEY, tbl TEXT NOT NULL, terms TEXT NOT NULL, since INTEGER NOT NULL);
      CREATE TABLE fingerprints (journal INTEGER, key BLOB, elements BLOB NOT NULL, PRIMARY KEY (journal, key)) WITHOUT ROWID;
      CREATE TABLE flaws (lane INTEGER, key BLOB, field TEXT, raw TEXT NOT NULL, source TEXT NOT NULL, reason TEXT NOT NULL,
        blank INTEGER NOT NULL, since INTEGER NOT NULL, PRIMARY KEY (lane, key, field)) WITHOUT ROWID\
      """;

  private final Db db;
  private final Records records;
  private final Tallies tallies;
  private final Links links;
  private final Marks marks;
  private final Outbox outbox;
  private final Switches switches;
  private final Scans scans;
  private final Flaws flaws;

  private Ledger(Db db) {
    this.db = db;
    records = new Records(db);
    tallies = new Tallies(db);
    links = new Links(db);
    marks = new Marks(db, links);
    outbox = new Outbox(db);
    switches = new Switches(db);
    scans = new Scans(db);
    flaws = new Flaws(db);
  }

  /** Opens a ledger to work on, and makes it if there is none. */
  public static Ledger open(Path file) {
    return open(new Db(file.toString(), true), file).orElseGet(() -> create(file.toString()));
  }

  /**
   * Opens a ledger to look at, beside any process that works on it. An empty one stands in for
   * none.
   */
  public static Ledger view(Path file) {
    Optional<Ledger> existing =
        Files.exists(file) ? open(new Db(file.toString(), false), file) : Optional.empty();
    return existing.orElseGet(() -> create(":memory:"));
  }

  /**
   * Like {@link #view}, at one moment. It must be closed soon, as the file's log grows meanwhile.
   */
  public static Ledger snapshot(Path file) {
    Ledger ledger = view(file);
    ledger.db.freeze();
    return ledger;
  }

  private static Optional<Ledger> open(Db db, Path file) {
    long format = db.count("PRAGMA user_version");
    if (format == FORMAT || format == 2) {
      if (format == 2) {
        upgrade(db);
      }
      return Optional.of(new Ledger(db));
    }
    db.close();
    if (format != 0) {
      throw Problem.setup(
          "The ledger "
              + file
              + " has format "
              + format
              + ", and this Twinbase reads format "
              + FORMAT
              + ".",
          format > FORMAT
              ? "Use the newer Twinbase that wrote it."
              : "Run a last sync with the Twinbase that wrote it, and move it away. A start without"
                  + " it deletes nothing.");
    }
    return Optional.empty();
  }

  private static Ledger create(String file) {
    Db db = new Db(file, true);
    Stream.of(SCHEMA.split(";\n", -1)).forEach(db::update);
    upgrade(db);
    return new Ledger(db);
  }

  /** One that only looks at the file is shown the new tables, empty, and leaves it as it is. */
  private static void upgrade(Db db) {
    Stream<String> additions = Stream.of(ADDITIONS.split(";\n", -1));
    if (db.isWriter()) {
      additions.forEach(db::update);
      db.update("PRAGMA user_version = " + FORMAT);
      db.commit();
    } else {
      db.update("PRAGMA query_only = false");
      additions.forEach(
          statement -> db.update(statement.replace("CREATE TABLE", "CREATE TEMP TABLE")));
      db.update("PRAGMA query_only = true");
    }
  }

  public Checkpoints checkpoints() {
    return new Checkpoints(db);
  }

  public Mappings mappings() {
    return new Mappings(db, this::forget);
  }

  private void forget(Mappings.State state) {
    records.forget(state.id());
    tallies.forget(state.id());
    conflicts().close(state.id());
    for (int lane : List.of(state.lane(FIRST), state.lane(SECOND))) {
      marks.forget(lane);
      outbox.forget(lane);
      links.forget(lane);
      flaws.forget(lane);
      scans.remove(lane);
    }
  }

  public Records records() {
    return records;
  }

  public Tallies tallies() {
    return tallies;
  }

  public Marks marks() {
    return marks;
  }

  public Outbox outbox() {
    return outbox;
  }

  public Links links() {
    return links;
  }

  public Aliases aliases(Mapping mapping) {
    return Aliases.of(db, mapping);
  }

  public List<Aliases> aliases(Place table, String documentStore) {
    return Aliases.of(db, table, documentStore);
  }

  public Flaws flaws() {
    return flaws;
  }

  public JournalStates journals() {
    return new JournalStates(db);
  }

  public Switches switches() {
    return switches;
  }

  public Scans scans() {
    return scans;
  }

  public ConflictLog conflicts() {
    return new ConflictLog(db);
  }

  /** False for one that is only looked at. */
  public boolean isWorkedOn() {
    return db.isWriter();
  }

  /**
   * Drops what has not been committed, and where a store's feed stands. The ledger can then only be
   * closed.
   */
  public void giveUpPosition(String store) {
    db.rollback();
    checkpoints().position(store, null);
    db.commit();
  }

  public void commit() {
    records.save();
    tallies.save();
    marks.save();
    outbox.save();
    db.commit();
  }

  @Override
  public void close() {
    db.close();
  }
}
