package io.twinbase.ledger;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Place;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Twinbase's own state database, in a SQLite file or in PostgreSQL. All changes between two commits
 * are atomic, so closing the ledger without a commit is the same as a crash.
 *
 * <p>Many tables have a column {@code lane}, which holds the id of one side of one mapping; see
 * {@link MappingStateTable.State#sideId}.
 */
public final class Ledger implements AutoCloseable {
  private final LedgerConnection db;
  private final RecordStateStore records;
  private final RecordCountTable recordCounts;
  private final BackReferences backReferences;
  private final DirtyKeys dirtyKeys;
  private final PendingWriteQueue pendingWrites;
  private final SwitchedMappingTable switches;
  private final ScanProgressTable scans;
  private final InvalidValueTable invalidValues;
  private final AuditStateTable audits;
  private final ParkedTransactionTable parkedTransactions;
  private final Map<String, KeyAliasTable> aliases = new ConcurrentHashMap<>();

  Ledger(LedgerConnection db) {
    this.db = db;
    records = new RecordStateStore(db);
    recordCounts = new RecordCountTable(db);
    backReferences = new BackReferences(db);
    dirtyKeys = new DirtyKeys(db, backReferences);
    pendingWrites = new PendingWriteQueue(db);
    switches = new SwitchedMappingTable(db);
    scans = new ScanProgressTable(db);
    invalidValues = new InvalidValueTable(db);
    audits = new AuditStateTable(db);
    parkedTransactions = new ParkedTransactionTable(db);
  }

  /** Opens a ledger for writing, and creates it if it does not exist. */
  public static Ledger open(Path file) {
    return new Ledger(SqliteLedgerConnection.open(file));
  }

  /**
   * Opens a ledger read-only, even while another process writes to it. A missing ledger reads as
   * empty.
   */
  public static Ledger view(Path file) {
    return new Ledger(SqliteLedgerConnection.view(file));
  }

  /**
   * Makes a read-only ledger keep its present snapshot. Close it soon, because the database retains
   * old row versions meanwhile.
   */
  public Ledger frozen() {
    db.freeze();
    return this;
  }

  /** Whether the records are divided among partitions. */
  public boolean isSplit() {
    return db.isSplit();
  }

  /** Whether this is one partition's part of a split ledger. */
  public boolean isPartition() {
    return db.isPartition();
  }

  /** Returns the queue of deleted rows, which only a split ledger has. */
  public CrossPartitionDeleteQueue deletedRows() {
    return new CrossPartitionDeleteQueue(db);
  }

  public CrossPartitionMoveQueue movedRows() {
    return new CrossPartitionMoveQueue(db);
  }

  /** Replaces the content of another ledger with the content of this one, and commits both. */
  public void copyTo(Ledger other) {
    records.storeAll();
    deletedKeys().indexBundles();
    commit();
    LedgerCopier.copy(db, other.db);
  }

  public MaskKeyStore maskKeyStore() {
    return new MaskKeyStore(db);
  }

  public CheckpointTable checkpoints() {
    return new CheckpointTable(db);
  }

  public MappingStateTable mappings() {
    return new MappingStateTable(db, this::forget);
  }

  private void forget(MappingStateTable.State state, Instant now) {
    records.forget(state.id());
    recordCounts.forget(state.id());
    conflicts().close(state.id(), now);
    trash().abandonRestores(state.id());
    for (int sideId : List.of(state.sideId(FIRST), state.sideId(SECOND))) {
      dirtyKeys.forget(sideId);
      pendingWrites.forget(sideId);
      backReferences.forget(sideId);
      invalidValues.forget(sideId);
      movedRows().forget(sideId);
      scans.remove(sideId);
      audits.forget(sideId);
    }
  }

  public RecordStateStore records() {
    return records;
  }

  public RecordCountTable recordCounts() {
    return recordCounts;
  }

  public DirtyKeys dirtyKeys() {
    return dirtyKeys;
  }

  public PendingWriteQueue pendingWrites() {
    return pendingWrites;
  }

  /** Gives every parked record of a side one more attempt, whether it was refused or unreadable. */
  public void retryParked(int sideId, Instant now) {
    pendingWrites.wakeAll(sideId);
    dirtyKeys.retryUnreadable(sideId, now);
  }

  public BackReferences backReferences() {
    return backReferences;
  }

  public KeyAliasTable aliases(Mapping mapping) {
    return aliasesIn(KeyAliasTable.scopeOf(mapping));
  }

  public List<KeyAliasTable> aliases(Place table, String documentStore) {
    return KeyAliasTable.scopesOf(db, table, documentStore).stream().map(this::aliasesIn).toList();
  }

  /** A writer has one table for each scope, because the table caches its lookups. */
  KeyAliasTable aliasesIn(String scope) {
    return db.isWriter() && !db.isSplit()
        ? aliases.computeIfAbsent(scope, unused -> new KeyAliasTable(db, scope))
        : new KeyAliasTable(db, scope);
  }

  public InvalidValueTable invalidValues() {
    return invalidValues;
  }

  public JournalStateTable journals() {
    return new JournalStateTable(db);
  }

  public SwitchedMappingTable switches() {
    return switches;
  }

  public ScanProgressTable scans() {
    return scans;
  }

  public AuditStateTable audits() {
    return audits;
  }

  public ParkedTransactionTable parkedTransactions() {
    return parkedTransactions;
  }

  public PartialFlowTable partialFlows() {
    return new PartialFlowTable(db);
  }

  public FeedFaultTable feedFaults() {
    return new FeedFaultTable(db);
  }

  public ConflictLog conflicts() {
    return new ConflictLog(db);
  }

  public TrashedKeyHistoryLog deletedKeys() {
    return new TrashedKeyHistoryLog(db);
  }

  public Trash trash() {
    return new Trash(db);
  }

  /** Commits, and then rewrites the ledger's file so that it holds no trace of removed data. */
  void compact() {
    records.storeAll();
    commit();
    db.compact();
  }

  /** Returns false for a ledger that was opened read-only. */
  public boolean isWritable() {
    return db.isWriter();
  }

  /**
   * Rolls back, and clears the position of a store's feed. Afterwards the ledger can only be
   * closed.
   */
  public void discardPosition(String store) {
    db.rollback();
    checkpoints().position(store, null);
    db.commit();
  }

  public void commit() {
    records.save();
    recordCounts.save();
    dirtyKeys.save();
    pendingWrites.save();
    db.commit();
  }

  @Override
  public void close() {
    db.close();
  }
}
