package io.twinbase.ledger;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Stores the {@link AuditState} of each mapping side, so that a pass or a repair resumes after a
 * restart.
 */
public final class AuditStateTable {
  private static final String COLUMNS =
      "in_store, last, visited, edits_so_far, began_at, last_pass_at, missed, repairing,"
          + " counted_ahead, edits";

  private final LedgerConnection db;
  private final Map<Integer, AuditState> known = new HashMap<>();

  AuditStateTable(LedgerConnection db) {
    this.db = db;
  }

  public AuditState get(int sideId) {
    return db.isWriter() ? known.computeIfAbsent(sideId, this::read) : read(sideId);
  }

  private AuditState read(int sideId) {
    return db.awaitsUpgrade()
        ? AuditState.NONE
        : db.one("SELECT " + COLUMNS + " FROM audits WHERE lane = ?", this::stateOf, sideId)
            .orElse(AuditState.NONE);
  }

  private AuditState stateOf(ResultSet row) throws SQLException {
    AuditState.Pass pass =
        row.getObject(1) == null
            ? null
            : new AuditState.Pass(
                row.getBoolean(1),
                row.getBytes(2) == null ? null : db.key(row, 2),
                row.getLong(3),
                row.getLong(4));
    return new AuditState(
        pass,
        instantAt(row, 5),
        instantAt(row, 6),
        row.getLong(7),
        row.getBoolean(8) ? new AuditState.Repair(row.getLong(9)) : null,
        row.getLong(10));
  }

  private static @Nullable Instant instantAt(ResultSet row, int column) throws SQLException {
    return row.getObject(column) == null ? null : LedgerConnection.instant(row.getLong(column));
  }

  /** The names of the mappings that have a side under repair. */
  public List<String> repairingMappings() {
    return db.awaitsUpgrade()
        ? List.of()
        : db.query(
            "SELECT DISTINCT name FROM mappings JOIN audits ON lane / 2 = id WHERE repairing ORDER"
                + " BY name",
            row -> row.getString(1));
  }

  public void update(int sideId, UnaryOperator<AuditState> change) {
    AuditState state = change.apply(get(sideId));
    if (state.equals(known.put(sideId, state))) {
      return;
    }
    AuditState.Pass pass = Objects.requireNonNullElse(state.pass(), AuditState.Pass.START);
    db.update(
        LedgerConnection.upsert("audits", "lane", COLUMNS, "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
        sideId,
        state.pass() == null ? null : pass.inStore(),
        pass.last(),
        pass.visited(),
        pass.targetEdits(),
        state.beganAt(),
        state.lastPassAt(),
        state.missedChanges(),
        state.isRepairing(),
        state.repair() == null ? 0 : state.repair().countedAhead(),
        state.targetEdits());
  }

  void forget(int sideId) {
    known.remove(sideId);
    db.update("DELETE FROM audits WHERE lane = ?", sideId);
  }
}
