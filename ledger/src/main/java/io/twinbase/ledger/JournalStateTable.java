package io.twinbase.ledger;

import io.twinbase.core.mapping.Place;
import java.util.List;

/** The journals that the ledger knows. */
public final class JournalStateTable {
  private final LedgerConnection db;

  JournalStateTable(LedgerConnection db) {
    this.db = db;
  }

  /** Reads the journals' states from the ledger on every call. */
  public List<JournalState> all() {
    return db.query(
        "SELECT " + JournalState.COLUMNS + " FROM journals ORDER BY id",
        row -> new JournalState(db, row));
  }

  public JournalState add(String name, String mapping, Place table) {
    return db.one(
            "INSERT INTO journals (name, mapping, store, tbl) VALUES (?, ?, ?, ?) RETURNING "
                + JournalState.COLUMNS,
            row -> new JournalState(db, row),
            name,
            mapping,
            table.store(),
            table.dataset())
        .orElseThrow();
  }

  public void remove(JournalState state) {
    state.remove();
  }
}
