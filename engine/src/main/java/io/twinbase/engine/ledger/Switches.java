package io.twinbase.engine.ledger;

import java.time.Instant;
import java.util.List;

/** The mappings whose tables the gateway serves from their documents. */
public final class Switches {
  private final Db db;

  /** One of them. */
  public record Switch(String mapping, String table, Instant since) {}

  Switches(Db db) {
    this.db = db;
  }

  public List<Switch> all() {
    return db.query(
        "SELECT mapping, tbl, since FROM switches ORDER BY mapping",
        row -> new Switch(row.getString(1), row.getString(2), Db.instant(row.getLong(3))));
  }

  public void add(Switch switched) {
    db.update(
        "REPLACE INTO switches VALUES (?, ?, ?)",
        switched.mapping(),
        switched.table(),
        switched.since());
  }

  public void remove(String mapping) {
    db.update("DELETE FROM switches WHERE mapping = ?", mapping);
  }
}
