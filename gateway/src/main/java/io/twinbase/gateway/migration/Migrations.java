package io.twinbase.gateway.migration;

import io.twinbase.core.Problem;
import io.twinbase.engine.sync.Levers;
import io.twinbase.engine.sync.Request;
import io.twinbase.gateway.session.WriteGate;
import io.twinbase.gateway.switched.Routes;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Copies one table at a time, and holds its writes for as much of that as its mode says. The sync
 * patches whatever changes meanwhile, in any mode.
 */
public final class Migrations {
  /**
   * How long writes are held for open transactions to end, and again for a switch to go through.
   */
  static final Duration HOLD = Duration.ofSeconds(5);

  static final Duration WITHOUT_END = Duration.ofDays(365);

  private final Routes routes;
  private final WriteGate gate;
  private final Map<String, Request.Mode> running = new ConcurrentHashMap<>();

  public Migrations(Routes routes, WriteGate gate) {
    this.routes = routes;
    this.gate = gate;
  }

  static Levers.Movable movable(Routes routes, String mapping) {
    return routes.levers.movable(routes.patience()).stream()
        .filter(each -> each.mapping().name().equals(mapping))
        .findFirst()
        .orElseThrow(
            () ->
                Problem.setup(
                    "'"
                        + mapping
                        + "' is no mapping from the gateway's store to HBase or MongoDB that fits"
                        + " its table.",
                    "See 'twinbase status'."));
  }

  public void migrate(String mapping, Request.Mode mode) {
    List<String> tables =
        movable(routes, mapping)
            .mapping()
            .root()
            .all()
            .map(node -> node.table().name())
            .distinct()
            .toList();
    if (running.putIfAbsent(mapping, mode) != null) {
      throw Problem.setup(
          "Mapping " + mapping + " is being copied already.",
          "'twinbase status' shows how far that is.");
    }
    try {
      WriteGate.Hold hold =
          gate.hold(
              mode == Request.Mode.DIRECT
                  ? Set.of()
                  : routes.definitions.schema().programs().waysTo(tables),
              HOLD);
      try (hold) {
        routes.levers.copy(mapping, mode == Request.Mode.BLOCKING_DUMP, WITHOUT_END);
        if (mode == Request.Mode.BLOCKING_TRANSFORMATION) {
          drain(mapping);
        }
      }
      drain(mapping);
    } finally {
      running.remove(mapping);
    }
  }

  private void drain(String mapping) {
    routes.levers.drain(Levers.Reach.ROWS, Map.of(mapping, List.of()), WITHOUT_END);
  }

  public Optional<Request.Mode> modeOf(String mapping) {
    return Optional.ofNullable(running.get(mapping));
  }
}
