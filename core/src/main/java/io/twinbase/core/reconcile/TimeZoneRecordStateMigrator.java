package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.LocalTimeConverter;
import io.twinbase.core.value.Value;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Migrates record states after a change of the time zone in which a column's local times are read.
 * The stored values are unchanged, but now stand for different moments. So the ledger's copies are
 * reinterpreted too, and the other side receives the new moments although nobody edited them.
 */
public record TimeZoneRecordStateMigrator(ZoneId from, ZoneId to) {
  /**
   * Whether a value lies in an hour that the old zone repeats. The other side may then hold the
   * later of two moments where the ledger has the earlier, and that difference is no edit.
   */
  public boolean wasAmbiguous(Value value) {
    return value instanceof Value.Array array
        ? array.elements().stream().anyMatch(this::wasAmbiguous)
        : value instanceof Value.Time time
            && from.getRules().getTransition(LocalDateTime.ofInstant(time.value(), from)) != null;
  }

  private Value reread(Value value) {
    return ColumnType.ArrayOf.mapElements(
        value,
        time ->
            LocalTimeConverter.fromLocal(
                new ColumnType.Timestamp(9, 0, to),
                new ColumnType.Timestamp(9)
                    .fitOrKeep(
                        LocalTimeConverter.toLocal(new ColumnType.Timestamp(9, 0, from), time))));
  }

  /**
   * Migrates one record state. {@code changes} returns the zone change of a field's column on a
   * side, if there is one.
   */
  public static RecordState migrate(
      Mapping mapping,
      RecordState state,
      BiFunction<Side, FieldPath, Optional<TimeZoneRecordStateMigrator>> changes) {
    PerSide<RecordContent.Editor> seen = PerSide.from(side -> state.lastRead(side).edit());
    PerSide<SortedMap<FieldPath, PendingChange>> pending =
        PerSide.from(side -> new TreeMap<>(state.sideState(side).pending()));
    RecordContent.Editor merged = state.merged().edit();
    // If the zones of both sides change at once, the first side in this list decides.
    List<Side> sides = List.of(mapping.columnSide(), mapping.columnSide().other());
    for (FieldPath field : columnsOf(state)) {
      List<Side> changed =
          sides.stream()
              .filter(
                  side ->
                      state.lastRead(side).holds(field) && changes.apply(side, field).isPresent())
              .toList();
      for (Side side : changed) {
        Value held = state.lastRead(side).get(field);
        seen.get(side).set(field, changes.apply(side, field).orElseThrow().reread(held));
      }
      if (changed.isEmpty() || !state.merged().holds(field) || state.isInConflict(mapping, field)) {
        continue;
      }
      // A pending edit to the column is already an exact moment, so it stays unchanged.
      Value mergedValue =
          changed.stream()
              .filter(side -> mapping.sends(side) && !pending.get(side).containsKey(field))
              .findFirst()
              .flatMap(side -> changes.apply(side, field))
              .map(change -> change.reread(state.merged().get(field)))
              .orElse(state.merged().get(field));
      merged.set(field, mergedValue);
      for (Side side : sides) {
        RecordContent held = seen.get(side).view();
        if (mapping.receives(side)
            && held.holds(field)
            && !mapping.alike(field, held.get(field), mergedValue)) {
          pending.get(side).putIfAbsent(field, PendingChange.STORE_GENERATED);
        }
      }
    }
    RecordState migrated = state;
    for (Side side : sides) {
      RecordContent held = seen.get(side).done();
      migrated =
          migrated.withContentConverted(side, unused -> held).withPending(side, pending.get(side));
    }
    return migrated.withMerged(merged.done());
  }

  static List<FieldPath> columnsOf(RecordState state) {
    return Stream.of(Side.values())
        .flatMap(side -> state.lastRead(side).rows().entrySet().stream())
        .flatMap(
            row ->
                row.getValue().header().names().stream()
                    .map(name -> new FieldPath(row.getKey(), name)))
        .distinct()
        .toList();
  }
}
