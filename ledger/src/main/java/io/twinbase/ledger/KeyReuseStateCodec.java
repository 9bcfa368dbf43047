package io.twinbase.ledger;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.KeyReuseDetectionState;
import io.twinbase.core.reconcile.RecordState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Encodes and decodes the two {@link KeyReuseDetectionState}s of a record state. Their times mostly
 * repeat other times in the record state, so each is written as the index of an earlier time, or as
 * the next index followed by the time itself.
 */
final class KeyReuseStateCodec {
  private final List<Instant> known = new ArrayList<>();

  KeyReuseStateCodec(PerSide<RecordState.SideState> sideStates) {
    known.add(sideStates.first().lastReadAt());
    known.add(sideStates.second().lastReadAt());
  }

  static boolean hasAddedRows(PerSide<RecordState.SideState> sideStates) {
    return !sideStates.first().keyReuse().rowsAddedAt().isEmpty()
        || !sideStates.second().keyReuse().rowsAddedAt().isEmpty();
  }

  void write(LedgerEncoder out, PerSide<RecordState.SideState> sideStates) {
    for (Side side : Side.values()) {
      KeyReuseDetectionState keyReuse = sideStates.get(side).keyReuse();
      write(out, keyReuse.deletesKnownUntil());
      write(out, keyReuse.editsSeenAt());
      write(out, keyReuse.unrecognisedAt());
      out.flag(keyReuse.rechecked());
      if (hasAddedRows(sideStates)) {
        out.pairs(
            keyReuse.rowsAddedAt(),
            (row, moment) -> {
              out.path(row);
              out.instant(moment);
            });
      }
    }
  }

  private void write(LedgerEncoder out, Instant moment) {
    int index = known.indexOf(moment);
    out.number(index < 0 ? known.size() : index);
    if (index < 0) {
      out.instant(moment);
      known.add(moment);
    }
  }

  PerSide<RecordState.SideState> read(
      LedgerDecoder in, PerSide<RecordState.SideState> sideStates, boolean hasAddedRows) {
    return new PerSide<>(
        read(in, sideStates.first(), hasAddedRows), read(in, sideStates.second(), hasAddedRows));
  }

  private RecordState.SideState read(
      LedgerDecoder in, RecordState.SideState sideState, boolean hasAddedRows) {
    return new RecordState.SideState(
        sideState.lastRead(),
        sideState.lastReadAt(),
        sideState.pending(),
        sideState.derivedStale(),
        new KeyReuseDetectionState(
            instant(in),
            instant(in),
            instant(in),
            in.flag(),
            hasAddedRows ? in.pairs(in::path, in::instant) : Map.of()));
  }

  private Instant instant(LedgerDecoder in) {
    int index = (int) in.number();
    if (index == known.size()) {
      known.add(in.instant());
    }
    return known.get(index);
  }
}
