package io.twinbase.engine.ledger;

import io.twinbase.core.value.Key;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The {@link ChangeHistory} of each mark in the {@link MarkTable} that has one. */
final class MarkHistories {
  private final Db db;
  private final Occupancy occupancy;

  MarkHistories(Db db) {
    this.db = db;
    occupancy = new Occupancy(db, "mark_histories");
  }

  boolean mayHave(int lane) {
    return occupancy.mayHave(lane);
  }

  void review() {
    occupancy.review();
  }

  /** Replaces the stored histories of those marks that have one. */
  void put(int lane, List<Marks.Mark> marks) {
    List<List<Object>> rows =
        marks.stream()
            .filter(mark -> !mark.history().isEmpty())
            .map(
                mark ->
                    List.<Object>of(
                        mark.key(), Encoder.sealed(Headers.NONE, mark.history()::write)))
            .toList();
    if (!rows.isEmpty()) {
      occupancy.added(lane);
      db.updateRows(Db.upsert("mark_histories", "lane, key", "history", "%s"), lane, rows);
    }
  }

  /** Gives marks that were read from their table their histories. */
  List<Marks.Mark> join(int lane, List<Marks.Mark> marks) {
    return join(
        "SELECT key, history FROM mark_histories WHERE lane = ? AND key IN (%s)", lane, marks);
  }

  /** Like {@link #join}, for marks that were removed from their table. */
  List<Marks.Mark> joinAndRemove(int lane, List<Marks.Mark> marks) {
    return join(
        "DELETE FROM mark_histories WHERE lane = ? AND key IN (%s) RETURNING key, history",
        lane, marks);
  }

  private List<Marks.Mark> join(String sql, int lane, List<Marks.Mark> marks) {
    if (marks.isEmpty() || !mayHave(lane)) {
      return marks;
    }
    Map<Key, ChangeHistory> histories = new HashMap<>();
    db.queryAmong(
            sql,
            lane,
            marks.stream().map(Marks.Mark::key).toList(),
            row ->
                Map.entry(
                    db.key(row, 1),
                    Decoder.sealed(row.getBytes(2), Headers.NONE, ChangeHistory::read)))
        .forEach(found -> histories.put(found.getKey(), found.getValue()));
    return marks.stream()
        .map(mark -> mark.withHistory(histories.getOrDefault(mark.key(), ChangeHistory.NONE)))
        .toList();
  }

  void forget(int lane) {
    db.update("DELETE FROM mark_histories WHERE lane = ?", lane);
  }
}
