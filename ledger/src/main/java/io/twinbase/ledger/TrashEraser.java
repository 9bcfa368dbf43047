package io.twinbase.ledger;

import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.ledger.DeletedRecord.CascadedRow;
import io.twinbase.ledger.DeletedRecord.RecordId;
import io.twinbase.spi.KeyScan;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Erases deleted records from the ledger for good: their items in the trash, their rows among those
 * that another record's delete cascaded into, and their settled conflicts.
 */
public final class TrashEraser {
  private static final int PAGE = 500;
  private static final Set<RowPath> WHOLE = Set.of(RowPath.ROOT);

  private final Ledger ledger;
  private final Trash trash;
  private final Consumer<Trash.Item> requireErasable;
  private final Map<Integer, Map<Key, Set<RowPath>>> erased = new HashMap<>();

  /** {@code requireErasable} sees each named item before any is erased, and may throw. */
  public TrashEraser(Ledger ledger, Consumer<Trash.Item> requireErasable) {
    this.requireErasable = requireErasable;
    this.ledger = ledger;
    trash = ledger.trash();
  }

  /** Erases the deleted records of one mapping, or with null of all. */
  public void eraseAll(@Nullable Integer mapping) {
    forEachItem(mapping, this::requireErasableWithDependents);
    forEachItem(mapping, this::erase);
    if (mapping != null) {
      eraseCascaded(record -> record.mapping() == mapping);
    }
    finish();
  }

  /**
   * Erases the records of a mapping whose key, or whose row's key, passes a test. Their settled
   * conflicts go even if the trash has nothing of them.
   */
  public void erase(int mapping, Predicate<Key> isNamed) {
    Set<Key> keys = new HashSet<>(ledger.conflicts().settledKeys(mapping, isNamed));
    forEachItem(
        mapping,
        item -> {
          if (isNamed.test(item.key())
              || trash.content(item.id()).map(DeletedRecord::rowKey).filter(isNamed).isPresent()) {
            keys.add(item.key());
          }
        });
    keys.forEach(key -> trash.of(mapping, key).forEach(this::requireErasableWithDependents));
    eraseLastReadVersions(mapping, key -> keys.contains(key) || isNamed.test(key));
    for (Key key : keys) {
      trash.of(mapping, key).forEach(this::erase);
      noteErased(mapping, key, WHOLE);
    }
    eraseCascaded(
        record ->
            record.mapping() == mapping
                && (keys.contains(record.key()) || isNamed.test(record.key())));
    finish();
  }

  private void requireErasableWithDependents(Trash.Item item) {
    requireErasable.accept(item);
    trash.content(item.id()).stream()
        .flatMap(deleted -> deleted.cascaded().stream())
        .flatMap(row -> Stream.ofNullable(row.root()))
        .forEach(record -> trash.of(record.mapping(), record.key()).forEach(requireErasable));
  }

  /** The documents that were deleted because their rows went with an item are erased with it. */
  private void erase(Trash.Item item) {
    DeletedRecord deleted = trash.content(item.id()).orElse(null);
    if (deleted == null) {
      return;
    }
    for (CascadedRow row : deleted.cascaded()) {
      RecordId record = row.root();
      if (record != null) {
        trash.of(record.mapping(), record.key()).forEach(document -> trash.remove(document.id()));
        noteErased(record.mapping(), record.key(), WHOLE);
      }
    }
    trash.remove(item.id());
    noteErased(item.mapping(), item.key(), deleted.paths());
  }

  /** A mapping that is no longer configured keeps its records, for the day that it returns. */
  private void eraseLastReadVersions(int mapping, Predicate<Key> isErased) {
    if (ledger.mappings().all().values().stream()
        .noneMatch(
            state -> state.id() == mapping && state.task() == MappingStateTable.Task.REMOVED)) {
      return;
    }
    KeyScan scan =
        KeyScan.paged(null, (after, limit) -> ledger.records().keysAfter(mapping, after, limit));
    for (List<Key> page = scan.next(PAGE); !page.isEmpty(); page = scan.next(PAGE)) {
      for (Key key : page.stream().filter(isErased).toList()) {
        ledger.recordCounts().update(mapping, ledger.records().get(mapping, key), RecordState.NONE);
        ledger.records().put(mapping, key, RecordState.NONE);
      }
    }
  }

  private void noteErased(int mapping, Key key, Set<RowPath> subtrees) {
    erased
        .computeIfAbsent(mapping, unused -> new HashMap<>())
        .computeIfAbsent(key, unused -> new HashSet<>())
        .addAll(subtrees);
  }

  /** The conflict log has no index by record, so it is searched once for all erased records. */
  private void finish() {
    erased.forEach(ledger.conflicts()::eraseSettled);
    ledger.compact();
  }

  private void eraseCascaded(Predicate<RecordId> isErased) {
    forEachItem(
        null,
        item ->
            trash.content(item.id()).ifPresent(deleted -> eraseCascaded(item, deleted, isErased)));
  }

  private void eraseCascaded(Trash.Item item, DeletedRecord deleted, Predicate<RecordId> isErased) {
    Set<CascadedRow> rows =
        deleted.cascaded().stream()
            .filter(row -> row.root() != null && isErased.test(row.root()))
            .collect(Collectors.toCollection(HashSet::new));
    if (!rows.isEmpty()) {
      rows.addAll(
          deleted.cascadedFrom(
              rows.stream().map(CascadedRow::reference).collect(Collectors.toSet())));
      trash.replace(
          item.id(),
          deleted.withCascaded(
              deleted.cascaded().stream().filter(row -> !rows.contains(row)).toList()));
    }
  }

  private void forEachItem(@Nullable Integer mapping, Consumer<Trash.Item> visitor) {
    Trash.Filter filter = new Trash.Filter(mapping, Instant.EPOCH);
    for (List<Trash.Item> page = trash.before(filter, Long.MAX_VALUE, PAGE);
        !page.isEmpty();
        page = trash.before(filter, page.get(page.size() - 1).id(), PAGE)) {
      page.forEach(visitor);
    }
  }
}
