package io.twinbase.core.reconcile;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.EmbeddedRowKeyChanges;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the ledger knows about one record.
 *
 * @param merged the merged content, without derived fields and without rows that are in an open
 *     conflict
 * @param openConflicts the rows and columns in an open conflict, with the time of each side's
 *     version; nothing in them is replicated
 * @param assignedKeys the keys of rows whose elements do not contain them yet, by the elements'
 *     placeholder paths
 * @param elementIds the {@code _id} of each row's element, by which an element is known after an
 *     application has stripped its key
 * @param evicted the side that is to lose its document through {@link FilterEviction}. Any other
 *     transition cancels the eviction
 * @param filterExempt whether the document came first, and its row has never been seen inside the
 *     filter
 * @param logsUnmapped whether the next removal from the document would drop unmapped fields that
 *     nobody meant to delete, so that they must go to the conflict log
 * @param derivedUnedited whether the document's derived fields once matched the tables, and no
 *     application has changed them since. They may be outdated, but overwriting them loses nothing.
 */
public record RecordState(
    RecordContent merged,
    PerSide<SideState> sideStates,
    SortedMap<FieldPath, PerSide<Instant>> openConflicts,
    Map<RowPath, Key> assignedKeys,
    Map<RowPath, Value> elementIds,
    @Nullable Side evicted,
    boolean filterExempt,
    boolean logsUnmapped,
    boolean derivedUnedited) {
  public static final RecordState NONE =
      new RecordState(
          RecordContent.ABSENT,
          new PerSide<>(SideState.NONE, SideState.NONE),
          Collections.emptySortedMap(),
          Map.of(),
          Map.of(),
          null,
          false,
          false,
          false);

  /**
   * One side of a record.
   *
   * @param lastRead what the side held when it was last read or written
   * @param lastReadAt when {@code lastRead} last changed, by a read or by a write
   * @param pending the changes that have yet to be written to the side
   * @param derivedStale whether the side's copies of derived fields must be refreshed
   */
  public record SideState(
      RecordContent lastRead,
      Instant lastReadAt,
      SortedMap<FieldPath, PendingChange> pending,
      boolean derivedStale,
      KeyReuseDetectionState keyReuse) {
    static final SideState NONE =
        new SideState(
            RecordContent.ABSENT, PendingChange.UNKNOWN_TIME, Collections.emptySortedMap(), false);

    /** Creates a side state that accounts for every delete before {@code lastReadAt}. */
    public SideState(
        RecordContent lastRead,
        Instant lastReadAt,
        SortedMap<FieldPath, PendingChange> pending,
        boolean derivedStale) {
      this(lastRead, lastReadAt, pending, derivedStale, KeyReuseDetectionState.since(lastReadAt));
    }

    boolean hasPendingFrom(PendingChange.Origin origin) {
      // This is asked several times for each record, and most sides have one change or none.
      if (pending.size() <= 1) {
        return !pending.isEmpty()
            && requireNonNull(pending.get(pending.firstKey())).origin() == origin;
      }
      return pending.values().stream().anyMatch(change -> change.origin() == origin);
    }
  }

  RecordState withFilter(@Nullable Side nowEvicted, boolean nowExempt) {
    return nowEvicted == evicted && nowExempt == filterExempt
        ? this
        : new RecordState(
            merged,
            sideStates,
            openConflicts,
            assignedKeys,
            elementIds,
            nowEvicted,
            nowExempt,
            logsUnmapped,
            derivedUnedited);
  }

  public RecordState withLogsUnmapped(boolean now) {
    return new RecordState(
        merged,
        sideStates,
        openConflicts,
        assignedKeys,
        elementIds,
        evicted,
        filterExempt,
        now,
        derivedUnedited);
  }

  /** Returns this state with the element ids that a read or a write has found in the document. */
  public RecordState withElementIds(Map<RowPath, Value> found) {
    if (elementIds.entrySet().containsAll(found.entrySet())) {
      return this;
    }
    Map<RowPath, Value> ids = new TreeMap<>(elementIds);
    ids.values().removeAll(new HashSet<>(found.values()));
    ids.putAll(found);
    ids.keySet().removeIf(row -> !lastRead(FIRST).has(row) && !lastRead(SECOND).has(row));
    return new RecordState(
        merged,
        sideStates,
        openConflicts,
        assignedKeys,
        ids,
        evicted,
        filterExempt,
        logsUnmapped,
        derivedUnedited);
  }

  /**
   * Returns this state with a conversion applied to the merged content and to one side's last-read
   * version.
   */
  public RecordState withContentConverted(Side side, UnaryOperator<RecordContent> convert) {
    SideState sideState = sideState(side);
    return new RecordState(
            convert.apply(merged),
            sideStates,
            openConflicts,
            assignedKeys,
            elementIds,
            evicted,
            filterExempt,
            logsUnmapped,
            derivedUnedited)
        .withSideState(
            side,
            new SideState(
                convert.apply(sideState.lastRead()),
                sideState.lastReadAt(),
                sideState.pending(),
                sideState.derivedStale(),
                sideState.keyReuse()));
  }

  public SideState sideState(Side side) {
    return sideStates.get(side);
  }

  public RecordContent lastRead(Side side) {
    return sideState(side).lastRead();
  }

  public boolean hasPending(Side side) {
    return !sideState(side).pending().isEmpty()
        || sideState(side).derivedStale()
        || evicted == side;
  }

  /** Whether the record is gone everywhere, so that the ledger can forget it. */
  public boolean isGoneEverywhere() {
    return !lastRead(FIRST).exists() && !lastRead(SECOND).exists() && !hasAnyPending();
  }

  public boolean hasAnyPending() {
    return hasPending(FIRST) || hasPending(SECOND);
  }

  RecordState withKeyReuseState(Side side, KeyReuseDetectionState keyReuse) {
    SideState sideState = sideState(side);
    return withSideState(
        side,
        new SideState(
            sideState.lastRead(),
            sideState.lastReadAt(),
            sideState.pending(),
            sideState.derivedStale(),
            keyReuse));
  }

  RecordState withMerged(RecordContent other) {
    return new RecordState(
        other,
        sideStates,
        openConflicts,
        assignedKeys,
        elementIds,
        evicted,
        filterExempt,
        logsUnmapped,
        derivedUnedited);
  }

  RecordState withPending(Side side, SortedMap<FieldPath, PendingChange> pending) {
    SideState sideState = sideState(side);
    return withSideState(
        side,
        new SideState(
            sideState.lastRead(),
            sideState.lastReadAt(),
            pending,
            sideState.derivedStale(),
            sideState.keyReuse()));
  }

  private RecordState withSideState(Side side, SideState sideState) {
    return new RecordState(
        merged,
        PerSide.of(side, sideState, sideState(side.other())),
        openConflicts,
        assignedKeys,
        elementIds,
        evicted,
        filterExempt,
        logsUnmapped,
        derivedUnedited);
  }

  /** Returns the open conflict on a row or column. */
  public Conflict openConflict(Mapping mapping, FieldPath field) {
    boolean inBoth = lastRead(FIRST).has(field.row()) && lastRead(SECOND).has(field.row());
    return new Conflict(
        !field.isExistence()
            ? Conflict.Kind.EDIT
            : inBoth ? Conflict.Kind.CLASH : Conflict.Kind.DELETE,
        field,
        null,
        PerSide.from(
            side ->
                Conflict.Version.of(
                    mapping.together(field),
                    lastRead(side),
                    requireNonNull(openConflicts.get(field)).get(side))),
        QuantityFieldDetector.isOpenOnAmount(mapping, field, lastRead(FIRST), lastRead(SECOND)));
  }

  public boolean isInConflict(Mapping mapping, FieldPath field) {
    return openConflictOver(mapping, openConflicts, field).isPresent();
  }

  static Optional<FieldPath> openConflictOver(
      Mapping mapping, Map<FieldPath, PerSide<Instant>> conflicts, FieldPath field) {
    return conflicts.isEmpty()
        ? Optional.empty()
        : field
            .row()
            .topmost(row -> conflicts.containsKey(FieldPath.existenceOf(row)))
            .map(FieldPath::existenceOf)
            .or(() -> mapping.together(field).stream().filter(conflicts::containsKey).findFirst());
  }

  RecordState rekeyed(EmbeddedRowKeyChanges keyChanges) {
    if (keyChanges.keys().isEmpty()) {
      return this;
    }
    Map<RowPath, Key> given = new TreeMap<>();
    assignedKeys.forEach(
        (path, key) ->
            given.put(
                keyChanges.apply(path.parent()).child(path.last().embed(), path.last().key()),
                key));
    Map<RowPath, Value> ids = new TreeMap<>();
    // A store may reuse a deleted row's key, so the rows with new keys go last.
    elementIds.keySet().stream()
        .sorted(Comparator.comparing(path -> !keyChanges.apply(path).equals(path)))
        .forEach(path -> ids.put(keyChanges.apply(path), elementIds.get(path)));
    return new RecordState(
        keyChanges.apply(merged),
        PerSide.from(
            side ->
                new SideState(
                    keyChanges.apply(lastRead(side)),
                    sideState(side).lastReadAt(),
                    rekeyed(sideState(side).pending(), keyChanges),
                    sideState(side).derivedStale(),
                    sideState(side).keyReuse())),
        rekeyed(openConflicts, keyChanges),
        given,
        ids,
        evicted,
        filterExempt,
        logsUnmapped,
        derivedUnedited);
  }

  private static <T> SortedMap<FieldPath, T> rekeyed(
      SortedMap<FieldPath, T> byField, EmbeddedRowKeyChanges keyChanges) {
    SortedMap<FieldPath, T> changed = new TreeMap<>();
    byField.forEach((field, value) -> changed.put(keyChanges.apply(field), value));
    return changed;
  }
}
