package io.twinbase.engine.ledger;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Place;
import java.nio.file.Path;
import java.util.List;

/**
 * Twinbase's durable memory, in a SQLite file or in PostgreSQL. All changes between two commits
 * land together, so closing it without a commit is the same as a crash.
 *
 * <p>A <em>lane</em> is one side of one mapping; see {@link Mappings.State#lane}.
 */
public final class Ledger implements AutoCloseable {
  private final Db db;
  private final Records records;
  private final Tallies tallies;
  private final Links links;
  private final Marks marks;
  private final Outbox outbox;
  private final Switches switches;
  private final Scans scans;
  private final Flaws flaws;
  private final AuditStates audits;

  Ledger(Db db) {
    this.db = db;
    records = new Records(db);
    tallies = new Tallies(db);
    links = new Links(db);
    marks = new Marks(db, links);
    outbox = new Outbox(db);
    switches = new Switches(db);
    scans = new Scans(db);
    flaws = new Flaws(db);
    audits = new AuditStates(db);
  }

  /** Opens a ledger to work on, and makes it if there is none. */
  public static Ledger open(Path file) {
    return new Ledger(SqliteDb.open(file));
  }

  /**
   * Opens a ledger to look at, beside any process that works on it. An empty one stands in for
   * none.
   */
  public static Ledger view(Path file) {
    return new Ledger(SqliteDb.view(file));
  }

  /**
   * Has one that is only looked at see no further commit. It must be closed soon, as old versions
   * of its rows pile up meanwhile.
   */
  public Ledger frozen() {
    db.freeze();
    return this;
  }

  /** Whether its records are shared out among partitions. */
  public boolean isSplit() {
    return db.isSplit();
  }

  /** Whether it is one partition's part of a split ledger. */
  public boolean isPartition() {
    return db.isPartition();
  }

  /** Only a ledger that is split has these. */
  public LostRows lostRows() {
    return new LostRows(db);
  }

  public Departures departures() {
    return new Departures(db);
  }

  /** Puts this ledger's content in the place of another's, and commits that. */
  public void copyTo(Ledger other) {
    records.storeAll();
    commit();
    Transfer.copy(db, other.db);
  }

  public MaskKeyStore maskKeyStore() {
    return new MaskKeyStore(db);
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
    trash().abandonRestores(state.id());
    for (int lane : List.of(state.lane(FIRST), state.lane(SECOND))) {
      marks.forget(lane);
      outbox.forget(lane);
      links.forget(lane);
      flaws.forget(lane);
      departures().forget(lane);
      scans.remove(lane);
      audits.forget(lane);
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

  public AuditStates audits() {
    return audits;
  }

  public FeedFaults feedFaults() {
    return new FeedFaults(db);
  }

  public ConflictLog conflicts() {
    return new ConflictLog(db);
  }

  public DeletedKeys deletedKeys() {
    return new DeletedKeys(db);
  }

  public Trash trash() {
    return new Trash(db);
  }

  /** Commits, and leaves nothing that has been removed in the ledger's file. */
  void compact() {
    records.storeAll();
    commit();
    db.compact();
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
