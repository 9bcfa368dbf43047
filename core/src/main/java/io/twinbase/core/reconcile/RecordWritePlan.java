package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.record.EmbeddedRowKeyChanges;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans the write of one record's pending changes to one side, and checks the precondition of that
 * write.
 */
public final class RecordWritePlan {
  private final Mapping mapping;
  private final RecordState state;
  private final Side side;
  private final RecordContent lastRead;
  private final List<FieldPath> fields = new ArrayList<>(2);
  private @Nullable RecordContent planned;

  /**
   * The order in which writes are applied, so that foreign keys hold and moved rows are claimed by
   * their new parents first. The ledger stores the phase.
   */
  public enum Phase {
    UPSERT,
    /** Removes embedded rows. */
    PRUNE,
    DELETE
  }

  public RecordWritePlan(Mapping mapping, RecordState state, Side side) {
    this.mapping = mapping;
    this.state = state;
    this.side = side;
    lastRead = state.lastRead(side);
    if (state.sideState(side).pending().containsKey(FieldPath.RECORD)) {
      fields.add(FieldPath.RECORD);
      return;
    }
    SortedSet<FieldPath> pending = new TreeSet<>();
    for (FieldPath field : state.sideState(side).pending().keySet()) {
      // A row that either content lacks can only be written whole.
      pending.add(
          field
              .row()
              .topmost(row -> !lastRead.has(row) || !state.merged().has(row))
              .map(FieldPath::existenceOf)
              .orElse(field));
    }
    RowPath whole = null;
    for (FieldPath field : pending) {
      if (whole == null || !whole.contains(field.row())) {
        fields.add(field);
        whole = field.isExistence() ? field.row() : null;
      }
    }
  }

  /** What the side held when it was last read. */
  public RecordContent lastRead() {
    return lastRead;
  }

  /** Whether this plan was made from the given state, and not merely from an equal one. */
  @SuppressWarnings("ReferenceEquality")
  public boolean isFor(RecordState current) {
    return state == current;
  }

  /**
   * Returns {@link #lastRead} in place of an equal content, as is usual for what a write finds. The
   * other methods then need not compare the two again, and work out the target only once.
   */
  public RecordContent intern(RecordContent current) {
    return current.equals(lastRead) ? lastRead : current;
  }

  /** Whether the whole record is being copied, and is not an application's new insert. */
  public boolean copies() {
    PendingChange root = state.sideState(side).pending().get(FieldPath.RECORD);
    return root != null && root.origin() == PendingChange.Origin.COPY;
  }

  /** Whether this write restores anything from the trash. */
  public boolean restores() {
    return UndeletePlanner.isPending(state, side);
  }

  /**
   * Whether this write restores the row from the trash, and is not writing a newer row under the
   * same key.
   */
  public boolean restores(RowPath row) {
    SortedMap<FieldPath, PendingChange> pending = state.sideState(side).pending();
    Stream<FieldPath> own =
        pending.tailMap(FieldPath.existenceOf(row)).keySet().stream()
            .takeWhile(field -> field.row().equals(row));
    Stream<FieldPath> above =
        IntStream.range(0, row.depth()).mapToObj(row::ancestor).map(FieldPath::existenceOf);
    return Stream.concat(own, above)
        .flatMap(field -> Stream.ofNullable(pending.get(field)))
        .anyMatch(change -> change.origin() == PendingChange.Origin.RESTORE);
  }

  /** Returns the fields to write. Each is a column, or a row with its subtree. */
  List<FieldPath> fields() {
    return fields;
  }

  /**
   * Whether a field is written only as a repair, or as a store-generated change from the other
   * store.
   */
  boolean isStoreGenerated(FieldPath field) {
    PendingChange change = state.sideState(side).pending().get(field);
    return change != null && change.origin() == PendingChange.Origin.ANSWER;
  }

  public boolean evicts() {
    return state.evicted() == side;
  }

  /**
   * Whether this write only deletes the side's record, and leaves the new record to the next write.
   */
  public boolean deletesFirst() {
    return ReusedKeyDeleteInsertPlanner.isPending(state, side);
  }

  public Phase phase() {
    if (evicts()
        || deletesFirst()
        || (!state.merged().exists() && state.openConflicts().isEmpty())) {
      return Phase.DELETE;
    }
    boolean prunes =
        lastRead.size() > 1
            && fields.stream()
                .filter(field -> field.isExistence() && isOwned(field.row()))
                .flatMap(
                    field ->
                        mapping.editable(lastRead.subtree(field.row())).rows().keySet().stream())
                .anyMatch(row -> !state.merged().has(row));
    return prunes ? Phase.PRUNE : Phase.UPSERT;
  }

  /**
   * A record state can have rows of an embed that has since been removed; see {@link
   * OldMappingWriteRecovery}.
   */
  private boolean isOwned(RowPath row) {
    return mapping.root().find(row).filter(TableNode::isOwned).isPresent();
  }

  /** Whether the side's record is to be replaced by a new record under the same key. */
  public boolean replaces() {
    return lastRead.exists() && state.merged().exists() && fields.contains(FieldPath.RECORD);
  }

  /** Returns the side's elements that are to be replaced by new rows under the same keys. */
  public List<RowPath> replacedElements() {
    return fields.stream()
        .filter(field -> field.isExistence() && !field.row().isRoot())
        .filter(field -> lastRead.has(field.row()) && state.merged().has(field.row()))
        .filter(field -> isInsert(state.sideState(side).pending().get(field)))
        .map(FieldPath::row)
        .toList();
  }

  /** The ids that the document's elements have had. A new row under an old key inherits none. */
  public Map<RowPath, Value> elementIds() {
    if (state.elementIds().isEmpty() || replaces()) {
      return Map.of();
    }
    Set<RowPath> replaced = Set.copyOf(replacedElements());
    Map<RowPath, Value> ids = new HashMap<>(state.elementIds());
    ids.keySet().removeIf(row -> row.topmost(replaced::contains).isPresent());
    return ids;
  }

  private static boolean isInsert(@Nullable PendingChange change) {
    return change != null
        && change.origin() == PendingChange.Origin.EDIT
        && !change.equals(PendingChange.FOUND_BY_WRITE);
  }

  /**
   * Checks the precondition of the compare-and-set write. Only the pending fields must equal their
   * last-read version, and a sum need not, so a busy record cannot starve. {@link KeyReuseDetector}
   * makes one exception.
   */
  public boolean preconditionHolds(RecordContent current) {
    if (current.sharesRowsWith(lastRead)) {
      return true;
    } else if (current.exists() != lastRead.exists()) {
      return false;
    } else if (evicts()) {
      return current.sameAs(lastRead);
    }
    if (refreshesDerived() && !mapping.derivedDifferences(lastRead, current).isEmpty()) {
      return false;
    }
    if (!KeyReuseDetector.allowsWrite(mapping, state, side, current)) {
      return false;
    }
    for (FieldPath field : fields) {
      if (!preconditionHolds(field, current)) {
        return false;
      }
      for (FieldPath pointer :
          field.isExistence() ? List.<FieldPath>of() : mapping.pointers(field.row())) {
        if (!current.get(pointer).equals(lastRead.get(pointer))) {
          return false;
        }
      }
    }
    return true;
  }

  private boolean preconditionHolds(FieldPath field, RecordContent current) {
    RowPath row = field.row();
    if (field.isExistence()) {
      return (row.isRoot() || current.has(row.parent()) == lastRead.has(row.parent()))
          && mapping.editable(current.subtree(row)).sameAs(mapping.editable(lastRead.subtree(row)));
    }
    return current.has(row)
        && (sum(field, current) != null || current.get(field).equals(lastRead.get(field)));
  }

  /** What the side is to hold, given what it holds now. */
  public RecordContent applyTo(RecordContent current) {
    if (!current.sharesRowsWith(lastRead)) {
      return target(current);
    } else if (planned == null) {
      planned = target(lastRead);
    }
    return planned;
  }

  private RecordContent target(RecordContent current) {
    if (evicts() || deletesFirst()) {
      return RecordContent.ABSENT;
    }
    RecordContent.Editor target = current.edit();
    for (FieldPath field : fields) {
      Value sum = sum(field, current);
      if (sum != null) {
        target.set(field, sum);
      } else {
        target.take(field, state.merged());
      }
    }
    if (refreshesDerived()) {
      RecordContent source = state.lastRead(side.other());
      Map<FieldPath, PendingChange> pendingInTables = state.sideState(side.other()).pending();
      // Until the tables have a new reference, they show the old row. The document keeps its own
      // copy meanwhile, so that WriteFinalizer can compare that copy with the right row.
      mapping.derivedDifferences(source, target.view()).stream()
          .filter(field -> !RecordStateEditor.isRepointing(mapping, pendingInTables, field))
          .forEach(field -> target.take(field, source));
    }
    ElementOrderMerger.fit(mapping, target, current, state.merged());
    return target.done();
  }

  /** Returns the part of the side's current content that need not be rewritten in another form. */
  public RecordContent keptOf(RecordContent current) {
    Map<FieldPath, PendingChange> pending = state.sideState(side).pending();
    if (replaces() || !current.exists()) {
      return RecordContent.ABSENT;
    }
    RecordContent.Editor kept =
        current
            .only(
                field ->
                    !(pending.containsKey(field) && requireNonNull(pending.get(field)).rewrites()))
            .edit();
    replacedElements().forEach(kept::remove);
    return kept.done();
  }

  /** Whether the other side holds a row. */
  public boolean existsOnOtherSide(RowPath row) {
    return state.lastRead(side.other()).has(row);
  }

  private boolean refreshesDerived() {
    return side != mapping.columnSide()
        && mapping.root().derivesAny()
        && (state.sideState(side).derivedStale()
            || fields.stream().anyMatch(FieldPath::isExistence));
  }

  private @Nullable Value sum(FieldPath field, RecordContent current) {
    return mapping.sums(field)
        ? SumMergeArithmetic.add(
            mapping, field, current.get(field), lastRead.get(field), state.merged().get(field))
        : null;
  }

  /**
   * Works out how the outcome of the write differs from the plan.
   *
   * @param current what the side held before, which may include edits not yet merged
   * @param expected the target in the side's own precision, under the new keys
   * @param readBack what the side holds after the write, read in the same transaction
   * @param keyChanges the keys that {@code readBack} has in place of the target's
   * @throws ValueMismatchException if the write has to be rolled back
   */
  public WriteResult resultOf(
      RecordContent current,
      RecordContent expected,
      RecordContent readBack,
      EmbeddedRowKeyChanges keyChanges) {
    RecordContent target = keyChanges.apply(applyTo(current));
    if (target.exists() != readBack.exists()) {
      throw new ValueMismatchException(
          (current.exists()
                  ? ""
                  : "the inserted record was not found under its key: either the store changed the"
                      + " key's form, or ")
              + "a trigger or rule reverted the write");
    }

    List<WriteResult.Deviation> deviations = new ArrayList<>();
    for (FieldPath field : target.differences(readBack)) {
      boolean storeGenerated = !Values.nearlyEqual(expected.get(field), readBack.get(field));
      if (storeGenerated && mapping.sums(field) && target.get(field) != NULL) {
        throw new ValueMismatchException(
            mapping.label(field)
                + " is merged by 'sum', but a trigger in the store changes its value");
      }
      deviations.add(
          new WriteResult.Deviation(
              field,
              Conflict.Version.of(field, readBack, PendingChange.UNKNOWN_TIME).content(),
              storeGenerated));
    }
    return deviations.isEmpty() && keyChanges.keys().isEmpty()
        ? WriteResult.AS_PLANNED
        : new WriteResult(deviations, keyChanges);
  }

  /**
   * Finds a derived field whose value exists only in a document that is being copied. The document
   * would lose that value when it is refreshed from its new row.
   */
  public Optional<FieldPath> fieldLostByCopy(
      RecordContent readBack, EmbeddedRowKeyChanges keyChanges) {
    if (!mapping.root().derivesAny()
        || !copies()
        || side != mapping.columnSide()
        || !mapping.receives(side.other())) {
      return Optional.empty();
    }
    RecordContent document = keyChanges.apply(state.lastRead(side.other()));
    return mapping.derivedDifferences(readBack, document).stream()
        .filter(
            field ->
                document.holds(field)
                    && !mapping.alike(field, document.get(field), readBack.get(field)))
        .filter(field -> !mayBeOverwritten(field, readBack))
        .findFirst();
  }

  /**
   * Whether the table's value may overwrite the document's. A document's copy of another row may be
   * stale, and the row key in a document may be taken.
   */
  private boolean mayBeOverwritten(FieldPath field, RecordContent readBack) {
    RowPath owner = field.isExistence() ? field.row().parent() : field.row();
    return mapping.node(owner).derived()
        ? !readBack.row(owner).differences(Row.EMPTY).isEmpty()
        : mapping
            .binding(field)
            .filter(binding -> binding.role() == ColumnBinding.Role.ROW_KEY)
            .isPresent();
  }

  /**
   * Whether the document must be saved in the conflict log if this write removes unmapped fields
   * from it.
   */
  public boolean logsUnmapped() {
    return evicts()
        || (state.logsUnmapped()
            && side != mapping.columnSide()
            && (replaces() || phase() != Phase.UPSERT || state.sideState(side).derivedStale()));
  }

  /**
   * Returns the record state after this write, begun at the given time, is known to have committed.
   */
  public RecordMergeResult finalizeWrite(WriteResult result, Instant began, Instant now) {
    if (evicts()) {
      return new RecordMergeResult(
          RecordState.NONE, UnmappedFieldBackup.of(result, Conflict.Kind.FILTERED, side));
    }
    Optional<RecordState> uncontested =
        result.deviations().isEmpty() && result.keyChanges().keys().isEmpty()
            ? UncontestedRecordMerger.finalizePlannedWrite(
                mapping, state, side, applyTo(lastRead), began, now)
            : Optional.empty();
    RecordMergeResult finalized =
        uncontested.isPresent()
            ? new RecordMergeResult(
                uncontested.get().withElementIds(result.elementIds()), List.of())
            : new AppliedPendingChangeFinalizer(
                    mapping, state.rekeyed(result.keyChanges()), side, copies())
                .finalizeWrite(
                    result.keyChanges().apply(applyTo(lastRead)),
                    UnmappedFieldBackup.without(result),
                    began,
                    now);
    if (deletesFirst()) {
      return new RecordMergeResult(
          ReusedKeyDeleteInsertPlanner.afterDelete(mapping, state, finalized.state(), side),
          finalized.conflicts());
    } else if (mapping.oneWay() && restores()) {
      return new RecordMergeResult(
          UndeletePlanner.leaveToTarget(mapping, state, finalized.state()), finalized.conflicts());
    }
    return logsUnmapped()
        ? new RecordMergeResult(
            finalized.state().withLogsUnmapped(false),
            Stream.concat(
                    finalized.conflicts().stream(),
                    UnmappedFieldBackup.of(result, Conflict.Kind.UNMAPPED, side).stream())
                .toList())
        : finalized;
  }
}
