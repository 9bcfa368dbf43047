package io.twinbase.ledger;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.KeyReuseDetectionState;
import io.twinbase.core.reconcile.RecordState;
import java.time.Instant;
import java.util.Map;

/**
 * Encodes and decodes the two {@link KeyReuseDetectionState}s of a record state. Their times mostly
 * repeat other times in the record state, so each is written as the index of an earlier time, or as
 * the next index followed by the time itself.
 */
final class KeyReuseStateCodec {
  /** Each side has its last read and three further times. */
  private final Instant[] known = new Instant[8];

  private int count;

  KeyReuseStateCodec(PerSide<RecordState.SideState> sideStates) {
    known[count++] = sideStates.first().lastReadAt();
    known[count++] = sideStates.second().lastReadAt();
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
    int index = 0;
    while (index < count && !known[index].equals(moment)) {
      index++;
    }
    out.number(index);
    if (index == count) {
      out.instant(moment);
      known[count++] = moment;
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
    if (index == count) {
      known[count++] = in.instant();
    }
    return known[index];
  }
}
