package io.twinbase.engine.sync;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A mapping at work: its two ends, and its state in the ledger. */
final class Route {
  private static final Logger LOG = LoggerFactory.getLogger(Route.class);
  private static final int MOST_RECORDS = 1000;
  private static final long MOST_BYTES = 8 << 20;

  private final Wiring.Wired wired;
  private final Ledger ledger;
  private Mappings.State state;
  private int batchSize = 16;

  Route(Wiring.Wired wired, Mappings.State state, Ledger ledger) {
    this.wired = wired;
    this.state = state;
    this.ledger = ledger;
  }

  Mapping mapping() {
    return wired.mapping();
  }

  Wiring.Wired wired() {
    return wired;
  }

  Mappings.State state() {
    return state;
  }

  int id() {
    return state.id();
  }

  Lane lane(Side side) {
    return new Lane(this, side);
  }

  List<Lane> lanes() {
    return List.of(lane(FIRST), lane(SECOND));
  }

  boolean isActive() {
    return state.pause() == null;
  }

  void become(Mappings.State next) {
    state = next;
    ledger.mappings().save(next);
  }

  void pauseForLoss(Side side, Mappings.Cause cause, String what) {
    become(state.havingLost(side));
    String otherwise =
        mapping().oneWay()
            ? "."
            : ", or '--restore' to copy it back from " + mapping().store(side.other()) + ".";
    pause(
        cause,
        what
            + " Run 'twinbase resume "
            + state.name()
            + " --accept-deletes' to pass that on"
            + otherwise);
  }

  void pauseAsRewound(String store) {
    pause(
        Mappings.Cause.REWOUND,
        "Store "
            + store
            + " or the ledger was restored from a backup or replaced, so old values could pass for"
            + " edits. Run 'twinbase resume "
            + state.name()
            + " --prefer STORE' with the store that is right; it deletes nothing.");
  }

  /** A graver cause replaces a milder one, since loading a backup looks like a loss at first. */
  private void pause(Mappings.Cause cause, String reason) {
    Mappings.Pause present = state.pause();
    if (present == null || cause.compareTo(present.cause()) > 0) {
      LOG.warn("Mapping {} is paused: {}", state.name(), reason);
      become(state.pausedFor(new Mappings.Pause(cause, reason)));
    }
  }

  int batchSize() {
    return batchSize;
  }

  /**
   * Sizes batches by what the last one weighed, so that memory is bounded by bytes and not by
   * records.
   */
  void weigh(int records, long bytes) {
    long fitting = MOST_BYTES * records / Math.max(1, bytes);
    batchSize = (int) Math.max(1, Math.min(fitting, Math.min(4L * batchSize, MOST_RECORDS)));
  }
}
