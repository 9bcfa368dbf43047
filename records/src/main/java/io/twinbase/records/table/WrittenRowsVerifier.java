package io.twinbase.records.table;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.reconcile.WriteResult;
import io.twinbase.core.record.EmbeddedRowKeyChanges;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.ledger.BackReferences;
import io.twinbase.records.BatchWriteOutcomeCollector;
import io.twinbase.records.table.TableRecordWriter.Planned;
import io.twinbase.spi.StoreRefusedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Reads records back in the transaction that wrote them. That finds the keys, defaults and other
 * changes that the store has generated, and the writes that would lose a value.
 */
final class WrittenRowsVerifier {
  private final TableRecordMapper mapper;
  private final BackReferenceFinder backReferences;
  private final KeyGeneratingTransaction transaction;
  private final BatchWriteOutcomeCollector attempt;

  WrittenRowsVerifier(
      TableRecordMapper mapper,
      BackReferenceFinder backReferences,
      KeyGeneratingTransaction transaction,
      BatchWriteOutcomeCollector attempt) {
    this.backReferences = backReferences;
    this.mapper = mapper;
    this.transaction = transaction;
    this.attempt = attempt;
  }

  /**
   * Reports each record as written, and throws a refusal if the transaction must be rolled back.
   *
   * @param independent whether no row has moved between records or been restored
   */
  void readBack(Map<Key, Planned> plans, boolean independent) {
    List<StoreRefusedException> refusals = new ArrayList<>();
    new RecordRowsReader(
            mapper,
            transaction,
            (node, by, values) -> transaction.select(mapper.table(node), by, values))
        .read(
            plans.keySet(),
            key -> rowKey(requireNonNull(plans.get(key))),
            (key, stored) ->
                reportWritten(key, requireNonNull(plans.get(key)), stored, independent)
                    .ifPresent(
                        refusal -> {
                          attempt.rejectAfterWrite(key, refusal);
                          refusals.add(refusal);
                        }));
    if (!refusals.isEmpty()) {
      throw refusals.get(0);
    }
  }

  /** Reports a record as written, and returns the reason if the write must be rolled back. */
  private Optional<StoreRefusedException> reportWritten(
      Key key, Planned plan, StoredRecordRows stored, boolean independent) {
    try {
      EmbeddedRowKeyChanges keyChanges = keyChanges(plan);
      RecordContent held = mapper.project(key, stored);
      WriteResult result =
          plan.write()
              .resultOf(
                  plan.current(), keyChanges.apply(plan.edits().expected()), held, keyChanges);
      attempt.written(key, result.withRowKey(generatedKey(plan).orElse(null)));
      if (independent && backReferences.isNeeded() && isWhollyKnown(plan, result)) {
        attempt.verified(key, backReferences.of(stored), exclusiveRows(plan));
      }
      return plan.write()
          .fieldLostByCopy(held, keyChanges)
          .map(field -> lostFieldRefusal(field, held));
    } catch (ValueMismatchException e) {
      throw new StoreRefusedException(e);
    }
  }

  /**
   * Whether the record's state will show all that was read back. Otherwise an application's edit
   * may still be on its way, and its event needs the old back-references.
   */
  private boolean isWhollyKnown(Planned plan, WriteResult result) {
    return plan.current().equals(plan.write().lastRead())
        && plan.write().phase() == RecordWritePlan.Phase.UPSERT
        && plan.edits().deletes().isEmpty()
        && plan.edits().rekeyings().isEmpty()
        && result.deviations().stream().noneMatch(deviation -> deviation.field().isExistence());
  }

  private List<BackReferences.BackReference> exclusiveRows(Planned plan) {
    return Stream.concat(plan.edits().inserts().stream(), plan.edits().updates().stream())
        .filter(edit -> backReferences.isExclusive(edit.node()))
        .map(
            edit ->
                new BackReferences.BackReference(
                    edit.node().table().name(), transaction.resolve(edit.key()), false))
        .toList();
  }

  private StoreRefusedException lostFieldRefusal(FieldPath field, RecordContent held) {
    Mapping mapping = mapper.mapping();
    String loss =
        mapping.label(field)
            + " is read-only, and the new row of table "
            + mapping.node(field.row()).table().name()
            + " would not have that value, so the document would lose it; ";
    List<FieldPath> pointers = mapping.pointers(field.row());
    if (pointers.stream().anyMatch(held::holds)) {
      return new StoreRefusedException(
          StoreRefusedException.Kind.BLOCKED,
          loss + "the record will be written once the row that it refers to exists in that table");
    }
    return new StoreRefusedException(
        StoreRefusedException.Kind.MISFIT,
        loss
            + (pointers.isEmpty()
                ? "make the field writable"
                : "give the document " + mapping.label(pointers.get(0)))
            + ", or leave the field out of the mapping");
  }

  private Optional<Key> rowKey(Planned plan) {
    return generatedKey(plan).or(plan::rowKey);
  }

  private Optional<Key> generatedKey(Planned plan) {
    return Optional.ofNullable(plan.edits().pending().get(RowPath.ROOT)).map(transaction::resolve);
  }

  private EmbeddedRowKeyChanges keyChanges(Planned plan) {
    if (plan.edits().pending().isEmpty()) {
      return EmbeddedRowKeyChanges.NONE;
    }
    Map<RowPath, Key> keys = new TreeMap<>();
    plan.edits()
        .pending()
        .forEach(
            (path, key) -> {
              if (!path.isRoot()) {
                List<Value> parts = new ArrayList<>(path.last().key().parts());
                for (int i = 0; i < parts.size(); i++) {
                  parts.set(
                      i,
                      parts.get(i) instanceof Value.Pending
                          ? transaction.resolve(key.parts().get(i))
                          : parts.get(i));
                }
                keys.put(path, new Key(parts));
              }
            });
    EmbeddedRowKeyChanges keyChanges = new EmbeddedRowKeyChanges(keys);
    if (keys.keySet().stream().map(keyChanges::apply).anyMatch(plan.write()::existsOnOtherSide)) {
      throw new StoreRefusedException(
          StoreRefusedException.Kind.BUSY,
          "a new element was given the key of a deleted element that is still in the document");
    }
    return keyChanges;
  }
}
