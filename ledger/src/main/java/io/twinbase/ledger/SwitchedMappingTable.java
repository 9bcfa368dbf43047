package io.twinbase.ledger;

import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The mappings whose tables the gateway serves from their documents. */
public final class SwitchedMappingTable {
  private final LedgerConnection db;
  private volatile Set<String> lastRead = Set.of();

  /**
   * A switched mapping. Its {@code terms} are the parts of the configuration that determine where
   * and how its documents are stored.
   */
  public record SwitchedMapping(String mapping, String table, String terms, Instant since) {}

  SwitchedMappingTable(LedgerConnection db) {
    this.db = db;
  }

  public List<SwitchedMapping> all() {
    List<SwitchedMapping> all =
        db.query(
            "SELECT mapping, tbl, terms, since FROM switches ORDER BY mapping",
            row ->
                new SwitchedMapping(
                    row.getString(1),
                    row.getString(2),
                    row.getString(3),
                    LedgerConnection.instant(row.getLong(4))));
    lastRead = all.stream().map(SwitchedMapping::mapping).collect(Collectors.toSet());
    return all;
  }

  /**
   * Whether a mapping was switched as of the last call of another method. Any thread may call this.
   */
  public boolean has(String mapping) {
    return lastRead.contains(mapping);
  }

  public void add(SwitchedMapping switched) {
    db.update(
        LedgerConnection.upsert("switches", "mapping", "tbl, terms, since", "(?, ?, ?, ?)"),
        switched.mapping(),
        switched.table(),
        switched.terms(),
        switched.since());
    all();
  }

  public void remove(String mapping) {
    db.update("DELETE FROM switches WHERE mapping = ?", mapping);
    all();
  }
}
