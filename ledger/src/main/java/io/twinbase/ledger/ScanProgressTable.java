package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Stores the progress of each reconciliation scan, so that the scan resumes where it stopped. */
public final class ScanProgressTable {
  private final LedgerConnection db;
  private final Map<Integer, Optional<ScanProgress>> known = new HashMap<>();

  /**
   * The progress of one side's scan, which goes through the ledger's keys and then through the
   * store's.
   *
   * @param done how many of the store's keys the scan has passed
   * @param total about how many keys the store had when the scan began
   * @param keysOnly whether the scan looks only for inserted and deleted rows and documents
   */
  public record ScanProgress(
      boolean inStore,
      @Nullable Key last,
      long done,
      long total,
      Instant since,
      Stage stage,
      boolean keysOnly) {
    public ScanProgress at(boolean store, @Nullable Key key, long passed) {
      return new ScanProgress(
          store, key, passed, total, since, stage == Stage.NEW ? Stage.BEGUN : stage, keysOnly);
    }

    /** The same scan, which has not begun, starting with the records that the ledger knows. */
    public ScanProgress fromKnownRecords() {
      return new ScanProgress(false, null, done, total, since, stage, keysOnly);
    }

    public ScanProgress toBeRepeated() {
      return new ScanProgress(inStore, last, done, total, since, Stage.AGAIN, keysOnly);
    }
  }

  /** Whether a scan can still cover a new invalidation. */
  public enum Stage {
    NEW,
    BEGUN,
    /** An invalidation arrived after the scan had begun, so another scan must follow. */
    AGAIN
  }

  ScanProgressTable(LedgerConnection db) {
    this.db = db;
  }

  public Optional<ScanProgress> get(int sideId) {
    return db.isWriter() ? known.computeIfAbsent(sideId, this::read) : read(sideId);
  }

  private Optional<ScanProgress> read(int sideId) {
    return db.one(
        "SELECT in_store, last, done, total, since, stage, keys_only FROM scans WHERE lane = ?",
        row ->
            new ScanProgress(
                row.getBoolean(1),
                row.getBytes(2) == null ? null : db.key(row, 2),
                row.getLong(3),
                row.getLong(4),
                LedgerConnection.instant(row.getLong(5)),
                Stage.valueOf(row.getString(6)),
                row.getBoolean(7)),
        sideId);
  }

  public void put(int sideId, ScanProgress scan) {
    known.put(sideId, Optional.of(scan));
    db.update(
        LedgerConnection.upsert(
            "scans",
            "lane",
            "in_store, last, done, total, since, stage, keys_only",
            "(?, ?, ?, ?, ?, ?, ?, ?)"),
        sideId,
        scan.inStore(),
        scan.last(),
        scan.done(),
        scan.total(),
        scan.since(),
        scan.stage().name(),
        scan.keysOnly());
  }

  public void remove(int sideId) {
    known.put(sideId, Optional.empty());
    db.update("DELETE FROM scans WHERE lane = ?", sideId);
  }
}
