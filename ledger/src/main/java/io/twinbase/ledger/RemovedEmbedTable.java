package io.twinbase.ledger;

import java.util.Set;

/**
 * The embeds that each mapping once had. Their arrays stay in the documents and go out of date, so
 * an embed that returns must not be filled from them.
 */
public final class RemovedEmbedTable {
  private final LedgerConnection db;

  RemovedEmbedTable(LedgerConnection db) {
    this.db = db;
  }

  /** Notes the embeds that a mapping loses, before its new layout replaces the stored one. */
  void noteBeforeSaving(int mapping, MappingLayout next) {
    db
        .one(
            "SELECT layout FROM mappings WHERE id = ?",
            row -> LedgerDecoder.read(row.getBytes(1), MappingLayout::decode),
            mapping)
        .stream()
        .flatMap(stored -> stored.embedPaths().stream())
        .filter(path -> !next.embedPaths().contains(path))
        .forEach(
            path ->
                db.update(
                    "INSERT INTO retired_embeds VALUES (?, ?) ON CONFLICT DO NOTHING",
                    mapping,
                    path));
  }

  /**
   * Returns the paths of a mapping's removed embeds, in the form of {@link
   * MappingLayout#embedPaths}.
   */
  public Set<String> of(int mapping) {
    return db.awaitsUpgrade()
        ? Set.of()
        : Set.copyOf(
            db.query(
                "SELECT path FROM retired_embeds WHERE mapping = ?",
                row -> row.getString(1),
                mapping));
  }
}
