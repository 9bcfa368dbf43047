package io.twinbase.ledger;

import java.util.Optional;

/** Stores why the source transactions of some mapping sides are being applied in parts. */
public final class PartialFlowTable {
  private final LedgerConnection db;

  PartialFlowTable(LedgerConnection db) {
    this.db = db;
  }

  /** Returns the reason, or nothing if the transactions that are made on a side arrive whole. */
  public Optional<String> reason(int sourceSideId) {
    return db.awaitsUpgrade()
        ? Optional.of("the ledger was last used by a version that did not keep them whole")
        : db.one(
            "SELECT reason FROM partial_flows WHERE lane = ?",
            row -> row.getString(1),
            sourceSideId);
  }

  public void put(int sourceSideId, Optional<String> reason) {
    if (reason.isPresent()) {
      db.update(
          LedgerConnection.upsert("partial_flows", "lane", "reason", "(?, ?)"),
          sourceSideId,
          reason.get());
    } else {
      db.update("DELETE FROM partial_flows WHERE lane = ?", sourceSideId);
    }
  }
}
