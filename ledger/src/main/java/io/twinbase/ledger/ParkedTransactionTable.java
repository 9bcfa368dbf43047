package io.twinbase.ledger;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.function.Predicate;

/**
 * Stores the records of the source transactions that have a parked record. Those parked records are
 * a transaction's <em>blockers</em>. Transactions that build on each other are stored as one.
 */
public final class ParkedTransactionTable {
  private final LedgerConnection db;
  private final LedgerTableEmptinessCache emptiness;

  /** A record's place in a stored transaction. */
  public record Member(long transaction, TargetRecord record, boolean blocks) {}

  ParkedTransactionTable(LedgerConnection db) {
    this.db = db;
    emptiness = new LedgerTableEmptinessCache(db, "parked_transactions");
  }

  /** Whether any stored transaction may have a record of this side. This check is cheap. */
  public boolean mayHave(int sideId) {
    return !db.awaitsUpgrade() && emptiness.mayHave(sideId);
  }

  /** Returns the places of some records. A record that blocks nothing may have several. */
  public List<Member> find(Collection<TargetRecord> records) {
    List<Member> found = new ArrayList<>();
    TargetRecord.keysBySide(records)
        .forEach(
            (sideId, keys) -> {
              if (mayHave(sideId)) {
                found.addAll(
                    db.queryAmong(select("lane = ? AND key IN (%s)"), sideId, keys, this::member));
              }
            });
    return found;
  }

  /** Returns the first records of a transaction, in the order of their sides and keys. */
  public List<Member> members(long transaction, int limit) {
    return db.query(select("id = ? ORDER BY lane, key LIMIT ?"), this::member, transaction, limit);
  }

  public long count(long transaction) {
    return db.count("SELECT count(*) FROM parked_transactions WHERE id = ?", transaction);
  }

  /** Returns the blockers on one side. */
  public List<Member> blockers(int sideId) {
    return mayHave(sideId)
        ? db.query(select("lane = ? AND blocks"), this::member, sideId)
        : List.of();
  }

  private static String select(String condition) {
    return "SELECT id, lane, key, blocks FROM parked_transactions WHERE " + condition;
  }

  private Member member(ResultSet row) throws SQLException {
    return new Member(
        row.getLong(1), new TargetRecord(row.getInt(2), db.key(row, 3)), row.getBoolean(4));
  }

  /**
   * Stores records as one transaction, together with all records of some stored transactions.
   *
   * @param blockers those of the records that are parked; the earlier blockers remain
   */
  public void add(
      Collection<TargetRecord> records, Set<TargetRecord> blockers, SortedSet<Long> joined) {
    long id =
        joined.isEmpty() ? db.count("SELECT max(id) FROM parked_transactions") + 1 : joined.first();
    for (long other : joined.stream().skip(1).toList()) {
      members(other, Integer.MAX_VALUE)
          .forEach(member -> put(id, member.record(), member.blocks()));
      remove(other);
    }
    records.forEach(record -> put(id, record, blockers.contains(record)));
  }

  private void put(long id, TargetRecord record, boolean blocks) {
    emptiness.added(record.sideId());
    db.update(
        "INSERT INTO parked_transactions VALUES (?, ?, ?, ?) ON CONFLICT (lane, key, id) DO UPDATE"
            + " SET blocks = parked_transactions.blocks OR excluded.blocks",
        record.sideId(),
        record.key(),
        id,
        blocks);
  }

  /** Keeps as blockers only the records that pass a test, and returns whether there are any. */
  public boolean keepBlockers(long transaction, Predicate<TargetRecord> test) {
    boolean any = false;
    for (Member blocker : db.query(select("id = ? AND blocks"), this::member, transaction)) {
      TargetRecord record = blocker.record();
      if (test.test(record)) {
        any = true;
      } else {
        db.update(
            "UPDATE parked_transactions SET blocks = false WHERE lane = ? AND key = ? AND id = ?",
            record.sideId(),
            record.key(),
            transaction);
      }
    }
    return any;
  }

  public void remove(long transaction) {
    db.update("DELETE FROM parked_transactions WHERE id = ?", transaction);
    emptiness.invalidate();
  }
}
