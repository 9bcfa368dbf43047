package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Stores a fingerprint of what one journal last recorded for each row or document of its source.
 * The journal uses the fingerprints to omit changes that alter nothing, and records that a read
 * after a gap finds unchanged.
 */
public final class JournaledRowFingerprintTable {
  private final LedgerConnection db;
  private final int journal;

  JournaledRowFingerprintTable(LedgerConnection db, int journal) {
    this.db = db;
    this.journal = journal;
  }

  /** Returns the fingerprints of each known key, by element. */
  public Map<Key, Map<String, Long>> of(Collection<Key> keys) {
    Map<Key, Map<String, Long>> known = new HashMap<>();
    db.queryAmong(
            "SELECT key, elements FROM fingerprints WHERE journal = ? AND key IN (%s)",
            journal,
            List.copyOf(keys),
            row ->
                Map.entry(
                    db.key(row, 1),
                    LedgerDecoder.read(row.getBytes(2), in -> in.pairs(in::text, in::number))))
        .forEach(found -> known.put(found.getKey(), found.getValue()));
    return known;
  }

  /** A page of keys, in the ledger's own order. */
  public List<Key> keysAfter(@Nullable Key after, int limit) {
    return db.query(
        "SELECT key FROM fingerprints WHERE journal = ? AND key > ? ORDER BY key LIMIT ?",
        row -> db.key(row, 1),
        journal,
        after == null ? new byte[0] : after,
        limit);
  }

  void update(List<JournalSpool.Item> written) {
    Map<Key, Optional<Map<String, Long>>> latest = new LinkedHashMap<>();
    written.stream()
        .filter(item -> item.kind().isOfARecord())
        .forEach(item -> latest.put(item.key(), item.fingerprints()));
    List<List<Object>> rows = new ArrayList<>();
    latest.forEach(
        (key, elements) ->
            elements.ifPresentOrElse(
                present ->
                    rows.add(
                        List.of(
                            key,
                            LedgerEncoder.bytes(
                                out ->
                                    out.each(
                                        present.entrySet(),
                                        element -> {
                                          out.text(element.getKey());
                                          out.number(element.getValue());
                                        })))),
                () ->
                    db.update(
                        "DELETE FROM fingerprints WHERE journal = ? AND key = ?", journal, key)));
    db.updateRows(
        LedgerConnection.upsert("fingerprints", "journal, key", "elements", "%s"), journal, rows);
  }

  void clear() {
    db.update("DELETE FROM fingerprints WHERE journal = ?", journal);
  }
}
