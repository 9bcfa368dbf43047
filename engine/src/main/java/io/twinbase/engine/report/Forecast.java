package io.twinbase.engine.report;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.mapping.Operation;
import io.twinbase.core.mapping.Side;
import io.twinbase.engine.endpoint.TableEndpoint;
import io.twinbase.engine.ledger.Layout;
import io.twinbase.engine.ledger.LayoutChange;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.sync.RemovedMappings;
import io.twinbase.engine.sync.Wired;
import io.twinbase.engine.sync.Wiring;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What a start, or a reload, will make of a configuration that is not the one that last ran. */
public final class Forecast {
  private Forecast() {}

  /** One mapping that is new, changed or gone, with what follows from that. */
  public record Change(String mapping, String effect) {}

  /** None if nothing has run yet. */
  public static List<Change> of(Wiring wiring, Ledger ledger) {
    Map<String, Mappings.State> states = new LinkedHashMap<>(ledger.mappings().all());
    states.values().removeIf(state -> state.task() == Mappings.Task.REMOVED);
    List<Change> changes = new ArrayList<>();
    for (Wired wired : wiring.mappings()) {
      Mappings.State state = states.get(wired.mapping().name());
      String made =
          wired.missing().stream()
              .map(blueprint -> "Table " + blueprint.table().name() + " is created. ")
              .collect(joining());
      Optional<Mappings.State> predecessor = new RemovedMappings(ledger).predecessorOf(wired);
      if (predecessor.isPresent()) {
        states.remove(predecessor.get().name());
        changes.add(
            new Change(
                wired.mapping().name(),
                "carries on where "
                    + predecessor.get().name()
                    + " stopped. Edits and deletes that were made since then are replicated."));
      } else if (state == null && (!states.isEmpty() || !made.isEmpty())) {
        changes.add(
            new Change(
                wired.mapping().name(), "new. " + made + "It is copied, which deletes nothing."));
      } else if (state != null && !state.layout().equals(wired.layout())) {
        changes.add(
            new Change(state.name(), "changed. " + made + effect(wired.layout(), state.layout())));
      }
    }
    wiring.mappings().forEach(wired -> changes.addAll(heldDeletes(wired)));
    wiring.config().mappings().forEach(spec -> states.remove(spec.name().text()));
    states
        .values()
        .forEach(
            state -> {
              long owed =
                  Stream.of(Side.values())
                      .map(state::lane)
                      .mapToLong(
                          lane ->
                              ledger.outbox().countReady(lane) + ledger.outbox().countParked(lane))
                      .sum();
              changes.add(
                  new Change(
                      state.name(),
                      "removed. Its records stay on both sides"
                          + (owed == 0
                              ? "."
                              : ", and "
                                  + owed
                                  + " have changes that are replicated only if it returns.")));
            });
    return changes;
  }

  private static List<Change> heldDeletes(Wired wired) {
    List<Change> changes = new ArrayList<>();
    for (Side side : Side.values()) {
      if (wired.mapping().receives(side)
          && wired.mapping().root().allows(Operation.DELETE)
          && !wired.lacks(side)
          && wired.endpoints().get(side) instanceof TableEndpoint tables
          && !tables.forbiddenCascades().isEmpty()) {
        changes.add(
            new Change(
                wired.mapping().name(),
                "a delete in "
                    + wired.mapping().store(side.other())
                    + " is parked if it would cascade into rows of "
                    + String.join(", ", tables.forbiddenCascades())
                    + ", which no mapping has. Add 'cascade: true' to allow that."));
      }
    }
    return changes;
  }

  private static String effect(Layout layout, Layout earlier) {
    if (!layout.continues(earlier) || layout.retypedKey(earlier).isPresent()) {
      return "Its records or elements are told apart in another way, so it starts afresh: nothing"
          + " is deleted, and records that differ are open conflicts.";
    }
    return "Its records are read again"
        + new LayoutChange(earlier, layout)
            .describe().stream().map(change -> "; " + change).collect(joining())
        + ".";
  }
}
