package io.twinbase.kernel.transaction;

import io.twinbase.core.value.Key;
import io.twinbase.ledger.TargetRecord;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Remembers which records each source transaction has changed, until that transaction is applied.
 * This matters only when some record cannot be written, because the other records of its
 * transaction must then wait too.
 *
 * <p>It also remembers the embedded rows that each transaction has changed. A change is traced to
 * the record that has the row at that time, and by then a later transaction may have moved or
 * deleted the row. Two such transactions belong together, although they seem to share no record.
 *
 * <p>Nothing here is stored. All changes that an earlier session left over count as one
 * transaction.
 */
public final class OpenTransactions {
  /**
   * Beyond this, the transactions are joined into one, so that busy records cannot fill the heap.
   */
  private static final int MAX_ENTRIES = 10 * TransactionFlow.MAX_RECORDS;

  private final Map<String, Transaction> byName = new LinkedHashMap<>();
  private final List<Transaction> unnamed = new ArrayList<>();
  private final Set<TargetRecord> conflicted = new HashSet<>();
  private int entries;

  private static final class Transaction {
    final Set<TargetRecord> records = new LinkedHashSet<>();
    final List<EmbeddedRow> rows = new ArrayList<>();

    /** Whether it may have changed embedded rows that are not listed. */
    boolean hasUnknownRows;

    /** Whether it only ties other transactions together, and so is never reported. */
    boolean isOnlyALink;

    boolean merged;
    boolean split;
  }

  /** A row of a table that some mapping embeds. */
  record EmbeddedRow(String table, Key key) {}

  /**
   * Adds a record to a transaction. Returns false if there are too many records to apply at once.
   */
  boolean add(String name, TargetRecord record) {
    return !open(name).records.add(record) || countEntry(name);
  }

  /** Like {@link #add(String, TargetRecord)}, for a row. */
  boolean add(String name, EmbeddedRow row) {
    open(name).rows.add(row);
    return countEntry(name);
  }

  private Transaction open(String name) {
    Transaction transaction = byName.computeIfAbsent(name, unused -> new Transaction());
    transaction.merged = false;
    return transaction;
  }

  private boolean countEntry(String current) {
    if (++entries <= MAX_ENTRIES) {
      return true;
    }
    Transaction all = new Transaction();
    all.hasUnknownRows = true;
    all().forEach(each -> all.records.addAll(each.records));
    byName.clear();
    unnamed.clear();
    // The current transaction may go on, so the joined one takes its name.
    byName.put(current, all);
    entries = all.records.size();
    return entries <= TransactionFlow.MAX_RECORDS;
  }

  /** Adds the records whose changes an earlier session has left over. */
  public void addLeftovers(Collection<TargetRecord> records) {
    addUnnamed(records).hasUnknownRows = true;
  }

  /**
   * Adds nested records that were read ahead of the feed. They may have lost rows whose changes are
   * still to be drained, and those changes can then no longer be traced to them.
   */
  public void addReadAhead(Collection<TargetRecord> records) {
    Transaction link = addUnnamed(records);
    link.hasUnknownRows = true;
    link.isOnlyALink = true;
  }

  /** Adds a transaction whose records have been merged already. */
  public void addMerged(Collection<TargetRecord> records) {
    addUnnamed(records).merged = true;
  }

  private Transaction addUnnamed(Collection<TargetRecord> records) {
    Transaction transaction = new Transaction();
    transaction.records.addAll(records);
    unnamed.add(transaction);
    entries += transaction.records.size();
    return transaction;
  }

  private Stream<Transaction> all() {
    return Stream.concat(unnamed.stream(), byName.values().stream());
  }

  /** Whether a transaction that has yet to be merged may have changed an embedded row. */
  public boolean hasUnmergedRows() {
    return all().anyMatch(each -> !each.merged && (each.hasUnknownRows || !each.rows.isEmpty()));
  }

  /**
   * Notes that all transactions have been merged. From now on the ledger knows their rows' records,
   * so later transactions on those rows will share a record with them.
   */
  void markMerged() {
    List<Transaction> unmerged = all().filter(each -> !each.merged).toList();
    DisjointSets<Transaction> sharingRows = new DisjointSets<>();
    Map<EmbeddedRow, Transaction> firstToChange = new HashMap<>();
    List<Transaction> withRows =
        unmerged.stream().filter(each -> each.hasUnknownRows || !each.rows.isEmpty()).toList();
    if (withRows.stream().anyMatch(each -> each.hasUnknownRows)) {
      sharingRows.link(withRows);
    }
    for (Transaction transaction : withRows.size() > 1 ? withRows : List.<Transaction>of()) {
      for (EmbeddedRow row : transaction.rows) {
        Transaction first = firstToChange.computeIfAbsent(row, unused -> transaction);
        if (!first.equals(transaction)) {
          sharingRows.link(List.of(first, transaction));
        }
      }
    }
    for (Transaction transaction : unmerged) {
      transaction.merged = true;
      transaction.rows.clear();
      transaction.hasUnknownRows = false;
    }
    sharingRows.linked().stream()
        .map(sharingRows::leaderOf)
        .distinct()
        .forEach(leader -> join(sharingRows.of(leader)));
  }

  /** Links some transactions, by grouping one record from each of them. */
  private void join(Set<Transaction> transactions) {
    Transaction link =
        addUnnamed(transactions.stream().flatMap(each -> each.records.stream().limit(1)).toList());
    link.merged = true;
    link.isOnlyALink = true;
  }

  /** Returns sets of records that have to be applied together. The sets may overlap. */
  public Stream<Set<TargetRecord>> links() {
    return all().map(transaction -> transaction.records).filter(records -> records.size() > 1);
  }

  private Stream<Transaction> withAnyOf(Set<TargetRecord> records) {
    return all()
        .filter(each -> !each.isOnlyALink && each.records.size() > 1)
        .filter(each -> each.records.stream().anyMatch(records::contains));
  }

  /** Returns the records of each transaction that has one of these records, and others too. */
  public List<Set<TargetRecord>> sharing(Set<TargetRecord> records) {
    return withAnyOf(records).map(transaction -> transaction.records).toList();
  }

  /**
   * Notes that some records do not arrive together with their transactions, and returns how many
   * transactions that splits for the first time.
   */
  public int split(Set<TargetRecord> records) {
    if (records.isEmpty()) {
      return 0;
    }
    List<Transaction> split = withAnyOf(records).filter(each -> !each.split).toList();
    split.forEach(transaction -> transaction.split = true);
    return split.size();
  }

  void noteConflict(TargetRecord record) {
    conflicted.add(record);
  }

  /** Returns the records that have had a conflict since the last call. */
  public Set<TargetRecord> takeConflicted() {
    Set<TargetRecord> taken = Set.copyOf(conflicted);
    conflicted.clear();
    return taken;
  }

  /** Forgets the merged transactions, except for those that have a record which still waits. */
  public void closeAllBut(Set<TargetRecord> waiting) {
    Predicate<Transaction> isApplied =
        each ->
            each.merged
                && (waiting.isEmpty() || each.records.stream().noneMatch(waiting::contains));
    byName.values().removeIf(isApplied);
    unnamed.removeIf(isApplied);
    entries = all().mapToInt(each -> each.records.size() + each.rows.size()).sum();
  }

  /** Forgets every transaction, because their records are being applied in parts. */
  public void clear() {
    byName.clear();
    unnamed.clear();
    conflicted.clear();
    entries = 0;
  }
}
