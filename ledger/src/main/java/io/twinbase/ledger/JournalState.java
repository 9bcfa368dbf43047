package io.twinbase.ledger;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The ledger's state of one journal. Every change to the state is written to the ledger at once.
 */
public final class JournalState {
  static final String COLUMNS =
      "id, name, mapping, store, tbl, form, started, breach, again, seq, intended_through,"
          + " intended_seq, pass_since, pass_in_store, pass_last";

  /** The bundle id of a write that contains only the row for a {@link #gapReason}. */
  public static final long GAP_ONLY_BUNDLE = 0;

  public final String name;
  public final String mapping;
  public final Place table;
  public final JournalSpool spool;
  public final JournaledRowFingerprintTable fingerprints;
  private final LedgerConnection db;
  private final int id;
  private String form;
  private boolean started;
  private @Nullable String gapReason;
  private boolean again;
  private long seq;
  private @Nullable Intent intent;
  private @Nullable Pass pass;

  /**
   * A write that may have committed, identified by its last bundle and the number of its last row.
   */
  private record Intent(long through, long seq) {}

  /**
   * The progress of a read of the whole source, which goes through the known keys and then through
   * the store's.
   */
  public record Pass(Instant since, boolean inStore, @Nullable Key last) {}

  JournalState(LedgerConnection db, ResultSet row) throws SQLException {
    this.db = db;
    id = row.getInt(1);
    name = row.getString(2);
    mapping = row.getString(3);
    table = new Place(row.getString(4), row.getString(5));
    form = row.getString(6);
    started = row.getBoolean(7);
    gapReason = row.getString(8);
    again = row.getBoolean(9);
    seq = row.getLong(10);
    intent = row.getObject(11) == null ? null : new Intent(row.getLong(11), row.getLong(12));
    pass =
        row.getObject(13) == null
            ? null
            : new Pass(
                LedgerConnection.instant(row.getLong(13)),
                row.getBoolean(14),
                row.getBytes(15) == null ? null : db.key(row, 15));
    spool = new JournalSpool(db, id);
    fingerprints = new JournaledRowFingerprintTable(db, id);
  }

  private void save() {
    db.update(
        LedgerConnection.upsert(
            "journals", "id", COLUMNS.substring("id, ".length()), "(?" + ", ?".repeat(14) + ")"),
        id,
        name,
        mapping,
        table.store(),
        table.dataset(),
        form,
        started,
        gapReason,
        again,
        seq,
        intent == null ? null : intent.through(),
        intent == null ? null : intent.seq(),
        pass == null ? null : pass.since(),
        pass != null && pass.inStore(),
        pass == null ? null : pass.last());
  }

  /** Stores the format of the journal's rows, and returns whether an earlier format differed. */
  public boolean updateRowFormat(String present) {
    boolean changed = !form.isEmpty() && !form.equals(present);
    form = present;
    save();
    return changed;
  }

  /**
   * Whether the journal has started. Until then the feed's changes are older than the journal, and
   * are skipped.
   */
  public boolean isStarted() {
    return started;
  }

  public void start(Instant now) {
    started = true;
    readAgain(now);
  }

  /**
   * Returns why the table may have lost rows that were written to it. A gap row must report this
   * before any other row is written.
   */
  public Optional<String> gapReason() {
    return Optional.ofNullable(gapReason);
  }

  public void gapReason(String reason) {
    gapReason = reason;
    save();
  }

  /**
   * Restarts the journal after the ledger has gone back in time, since it would otherwise write
   * changes twice.
   */
  public void startOver(String reason) {
    spool.removeThrough(Long.MAX_VALUE);
    started = false;
    gapReason(reason);
  }

  public Optional<Pass> pass() {
    return Optional.ofNullable(pass);
  }

  /**
   * Schedules a read of the whole source. A read in progress finishes first, so that frequent gaps
   * cannot starve the last keys.
   */
  private void readAgain(Instant now) {
    again = pass != null && (pass.inStore() || pass.last() != null);
    pass = again ? pass : new Pass(now, false, null);
    save();
  }

  public void advance(Pass further) {
    pass = further;
    save();
  }

  public void finishPass(Instant now) {
    pass = null;
    if (again) {
      readAgain(now);
    }
    save();
  }

  /** Returns the sequence number of the last row that was written to the journal. */
  public long seq() {
    return seq;
  }

  /** Records the intent to write. The ledger must commit the intent before the write is sent. */
  public void intend(long through, long lastSeq) {
    intent = new Intent(through, lastSeq);
    save();
  }

  /** Records the outcome of the intended write, if there is one. */
  public void finalizeWrite(boolean committed, Instant now) {
    Intent intended = intent;
    if (intended == null) {
      return;
    }
    intent = null;
    seq = committed ? intended.seq() : seq;
    if (committed && intended.through() == GAP_ONLY_BUNDLE) {
      gapReason = null;
      pass = null;
      fingerprints.clear();
      readAgain(now);
    } else if (committed) {
      List<JournalSpool.Item> written = spool.through(intended.through());
      fingerprints.update(written);
      spool.removeThrough(intended.through());
      // Only now are all keys from before the gap known. Some of their records may have been
      // deleted.
      if (written.stream().anyMatch(item -> !item.kind().isOfARecord())) {
        // The pass under way may hold a page that it read before the gap.
        again |= pass != null;
        pass = requireNonNullElse(pass, new Pass(now, false, null));
      }
    }
    save();
  }

  void remove() {
    spool.removeThrough(Long.MAX_VALUE);
    fingerprints.clear();
    db.update("DELETE FROM journals WHERE id = ?", id);
  }
}
