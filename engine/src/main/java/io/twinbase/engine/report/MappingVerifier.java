package io.twinbase.engine.report;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.value.Key;
import io.twinbase.engine.report.RecordComparer.Finding;
import io.twinbase.kernel.mapping.StoreBoundMapping;
import io.twinbase.ledger.Ledger;
import io.twinbase.records.RecordReadResult;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * Compares one mapping's sides by reading both. While a sync is running, a difference may be a
 * change that has yet to replicate. So a difference counts only if the same two values are still
 * there each time that the sync has caught up.
 */
public final class MappingVerifier {
  private static final int MOST_SUSPECTS = 5000;
  private static final int QUIET_LOOKS = 2;
  // A flag that is flipped all the time can be caught at the same two values several times running.
  private static final int BUSY_LOOKS = 20;

  private final RecordComparer comparer;
  private final BothSidesScanner scanner;
  private final Ledger ledger;

  private final BooleanSupplier catchUp;
  private final VerificationResult out;
  private final Map<Key, Suspect> suspects = new LinkedHashMap<>();

  /** {@code activity} changes whenever the sync finds or makes a change to the record. */
  private record Suspect(List<Finding> findings, List<Instant> activity, boolean busy) {}

  /**
   * Creates a verifier. {@code catchUp} waits until the running sync has replicated all committed
   * changes, or returns false if no sync is running.
   */
  public MappingVerifier(
      StoreBoundMapping plan, Ledger ledger, BooleanSupplier catchUp, VerificationResult out) {
    this.ledger = ledger;
    this.catchUp = catchUp;
    this.out = out;
    comparer = new RecordComparer(plan, ledger);
    scanner = new BothSidesScanner(plan);
  }

  /** Compares all records, and adds the differences to the result. */
  public void verify() {
    out.beginMapping();
    scanner.all(this::visit);
    confirm();
  }

  private void visit(Key key, PerSide<RecordReadResult> readResults) {
    out.compared();
    List<Finding> findings = comparer.of(key, readResults);
    if (findings.isEmpty()) {
      return;
    }
    if (isHeld(key) || findings.stream().allMatch(finding -> finding.difference().recorded())) {
      findings.forEach(finding -> out.add(finding.difference()));
    } else {
      suspects.put(key, new Suspect(findings, activity(key), false));
    }
    if (suspects.size() >= MOST_SUSPECTS) {
      confirm();
    }
  }

  /**
   * Whether a record is paused, parked or in conflict as a whole. None of its changes is being
   * replicated, so a difference is real even while the values keep changing.
   */
  private boolean isHeld(Key key) {
    return comparer
        .state
        .filter(
            known ->
                known.pause() != null
                    || Stream.of(Side.values())
                        .anyMatch(side -> ledger.pendingWrites().isParked(known.sideId(side), key))
                    || comparer.recordState(key).openConflicts().containsKey(FieldPath.RECORD))
        .isPresent();
  }

  private void confirm() {
    for (int look = 1; !suspects.isEmpty() && catchUp.getAsBoolean(); look++) {
      int looks = look;
      scanner.some(
          List.copyOf(suspects.keySet()), (key, readResults) -> lookAgain(key, readResults, looks));
    }
    suspects.values().forEach(this::report);
    suspects.clear();
  }

  private void lookAgain(Key key, PerSide<RecordReadResult> readResults, int looks) {
    Suspect before = requireNonNull(suspects.remove(key));
    List<Instant> activity = activity(key);
    Suspect now =
        new Suspect(
            comparer.of(key, readResults).stream()
                .filter(new HashSet<>(before.findings())::contains)
                .toList(),
            activity,
            before.busy() || !activity.equals(before.activity()));
    if (looks >= (now.busy() ? BUSY_LOOKS : QUIET_LOOKS)) {
      report(now);
    } else if (!now.findings().isEmpty()) {
      suspects.put(key, now);
    }
  }

  private void report(Suspect suspect) {
    suspect.findings().forEach(finding -> out.add(finding.difference()));
  }

  private List<Instant> activity(Key key) {
    RecordState state = comparer.recordState(key);
    // A record that is inserted and deleted again leaves no record state behind, so it counts as
    // active.
    return state.isGoneEverywhere()
        ? List.of(Instant.now())
        : List.of(state.sideState(FIRST).lastReadAt(), state.sideState(SECOND).lastReadAt());
  }
}
