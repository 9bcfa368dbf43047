package io.twinbase.engine.simulation;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.TestLedgerLocation;
import java.util.EnumMap;
import java.util.Map;

/**
 * Checks that the last edit wins. It uses a record with one field, so that the time of the record's
 * last change is also that field's time.
 */
final class LastWriteWinsOracle {
  private static final FieldPath TEXT = new FieldPath(RowPath.ROOT, "text");

  private final SimulatedEnvironment environment;
  private final LostWriteOracle lostWriteOracle;
  private final TestLedgerLocation ledgerLocation;
  private final Map<Side, Value> earlier = new EnumMap<>(Side.class);
  private Value last = new Value.Text("start");

  LastWriteWinsOracle(
      SimulatedEnvironment environment,
      LostWriteOracle lostWriteOracle,
      TestLedgerLocation ledgerLocation) {
    this.environment = environment;
    this.lostWriteOracle = lostWriteOracle;
    this.ledgerLocation = ledgerLocation;
  }

  void turn() {
    set(anySide(), lostWriteOracle.newText());
  }

  /**
   * Turns a side back to its earlier value. No state-based sync can see an edit and its revert that
   * both come between two reads, so this waits until the ledger has the edit.
   */
  boolean revert() {
    Side side = anySide();
    return revert(side) || revert(side.other());
  }

  private boolean revert(Side side) {
    try (Ledger ledger = ledgerLocation.view()) {
      RecordState state =
          ledger.records().get(ledger.mappings().all().get("dials").id(), SimulatedShopSchema.DIAL);
      Value held = valueOn(side);
      boolean visible =
          earlier.containsKey(side)
              && !earlier.get(side).equals(held)
              && state.lastRead(side).get(TEXT).equals(held);
      if (visible) {
        // An edit on the other side that comes just before the revert must lose against the revert.
        if (environment.chance(0.7)) {
          set(side.other(), lostWriteOracle.newText());
        }
        set(side, earlier.get(side));
        environment.servers.get(side).publish();
      }
      return visible;
    }
  }

  private void set(Side side, Value value) {
    earlier.put(side, valueOn(side));
    last = value;
    environment
        .servers
        .get(side)
        .change(
            contents -> {
              Row dial = contents.of("dials").get(SimulatedShopSchema.DIAL);
              lostWriteOracle.discard(dial);
              contents.of("dials").put(SimulatedShopSchema.DIAL, dial.with("text", value));
            });
  }

  void check() {
    assertThat(valueOn(FIRST)).as("the dial shows its last edit").isEqualTo(last);
  }

  private Value valueOn(Side side) {
    return environment
        .servers
        .get(side)
        .contents()
        .of("dials")
        .get(SimulatedShopSchema.DIAL)
        .get("text");
  }

  private Side anySide() {
    return environment.random.nextBoolean() ? FIRST : SECOND;
  }
}
