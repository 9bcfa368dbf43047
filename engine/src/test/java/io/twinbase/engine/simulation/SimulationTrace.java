package io.twinbase.engine.simulation;

import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.SimulatedFaultOccurrence;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;

/** What has happened in a run. Two runs of one seed must have equal traces. */
final class SimulationTrace {
  /** Something that some seed must bring about, or the simulator has stopped testing it. */
  enum Milestone {
    CRASHED,
    CONFLICT_CHECKED,
    PARKING_CHECKED,
    KEY_GENERATED,
    JOURNAL_WRITTEN,
    JOURNAL_GAP,
    TRASH_RESTORED,
    EVENT_DROPPED,
    MAPPING_CHANGED,
    CLIENT_EDITED_OFFLINE,
    CLIENT_ROW_RENUMBERED,
    CLIENT_EDIT_UNDONE_AFTER_RESTORE
  }

  final Set<Milestone> milestones = EnumSet.noneOf(Milestone.class);
  final Set<SimulatedFaultOccurrence> incidents = EnumSet.noneOf(SimulatedFaultOccurrence.class);
  private final List<String> lines = new ArrayList<>();
  private final Supplier<Instant> clock;

  SimulationTrace(Supplier<Instant> clock) {
    this.clock = clock;
  }

  void add(Object event) {
    lines.add(clock.get() + " " + event);
  }

  void reach(Milestone milestone) {
    milestones.add(milestone);
    add(milestone);
  }

  /** Adds each row that a commit to the server changes. */
  void watch(String name, MemoryServer server) {
    server.addListener(
        (writer, before, after) ->
            after
                .changesSince(before)
                .forEach(
                    address ->
                        add(
                            "%s by %s: %s %s = %s"
                                .formatted(
                                    name,
                                    writer.isEmpty() ? "application" : writer,
                                    address.dataset(),
                                    address.key(),
                                    inColumnOrder(after.at(address))))));
  }

  /** The order in which a statement names its columns makes no difference. */
  private static Map<String, Value> inColumnOrder(Row row) {
    return row == null ? null : new TreeMap<>(row.values());
  }

  @Override
  public String toString() {
    return String.join("\n", lines);
  }
}
