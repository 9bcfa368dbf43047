package io.twinbase.gateway.migration;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.engine.Notices;
import io.twinbase.engine.sync.Levers;
import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.session.WriteGate;
import io.twinbase.gateway.sql.Backend;
import io.twinbase.gateway.sql.Programs;
import io.twinbase.gateway.switched.DocumentSide;
import io.twinbase.gateway.switched.Routes;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves tables from one side to the other. All that takes time is done while writes go on. Then
 * they are held, the rest is drained, and one commit of the ledger is the switch: a crash before it
 * leaves the old route, and one after it the new.
 */
public final class Switchboard {
  private static final Logger LOG = LoggerFactory.getLogger(Switchboard.class);
  private static final Duration VERIFICATION_LASTS = Duration.ofHours(1);
  private static final Duration TO_CATCH_UP = Duration.ofSeconds(30);

  private final Routes routes;
  private final WriteGate gate;
  private final Notices notices;
  private final Map<String, Duration> pauses = new ConcurrentHashMap<>();

  public Switchboard(Routes routes, WriteGate gate, Notices notices) {
    this.routes = routes;
    this.gate = gate;
    this.notices = notices;
  }

  public synchronized void switchOver(List<String> mappings, boolean back) {
    routes.definitions.forgetSchema();
    Map<String, String> moved = new TreeMap<>();
    for (String mapping : mappings) {
      String table = Migrations.movable(routes, mapping).mapping().root().table().name();
      if (routes.switched().containsValue(mapping) == back) {
        moved.put(table, mapping);
      }
    }
    if (moved.isEmpty()) {
      return;
    }
    if (!back) {
      moved.keySet().forEach(routes.definitions::table);
    }
    requireNoCascadeAcross(moved.keySet(), back);
    drain(moved, back, TO_CATCH_UP);
    if (!back) {
      requireFit(moved);
      drain(moved, false, TO_CATCH_UP);
    }
    Instant began = Instant.now();
    WriteGate.Hold hold =
        gate.hold(
            routes.definitions.schema().programs().waysTo(withNeighbours(moved.keySet())),
            Migrations.HOLD);
    try (hold) {
      drain(moved, back, Migrations.HOLD);
      routes.levers.route(List.copyOf(moved.values()), !back, Migrations.HOLD);
      routes.reroute(moved, !back);
    }
    Duration pause = Duration.between(began, Instant.now());
    moved.values().forEach(mapping -> pauses.put(mapping, pause));
    routes.rest(back ? moved.keySet() : List.of());
    LOG.info(
        "The gateway serves {} from {}; writes were held for {} ms",
        String.join(", ", moved.keySet()),
        back ? "SQL" : "NoSQL",
        pause.toMillis());
  }

  private Stream<ForeignKey> foreignKeysOf(Set<String> tables) {
    return tables.stream()
        .flatMap(table -> routes.definitions.schema().table(table).stream())
        .flatMap(
            table ->
                Stream.concat(table.table().foreignKeys().stream(), table.references().stream()));
  }

  /**
   * Who checks a foreign key changes too, so no transaction on its other table may span the switch.
   */
  private Set<String> withNeighbours(Set<String> tables) {
    return Stream.concat(
            tables.stream(),
            foreignKeysOf(tables).flatMap(key -> Stream.of(key.table(), key.parent())))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private void requireNoCascadeAcross(Set<String> moved, boolean back) {
    Predicate<String> switched =
        table -> moved.contains(table) ? !back : routes.switched().containsKey(table);
    foreignKeysOf(moved)
        .filter(
            key ->
                key.onDelete() != ForeignKey.Action.REFUSE
                    && switched.test(key.table()) != switched.test(key.parent()))
        .findFirst()
        .ifPresent(
            key -> {
              throw Problem.setup(
                  "A delete from "
                      + key.parent()
                      + " cascades into "
                      + key.table()
                      + ", which cannot be atomic across stores.",
                  "Give each a mapping of its own, and switch them in one command.");
            });
  }

  private void drain(Map<String, String> moved, boolean back, Duration patience) {
    Stream<String> unclean =
        back
            ? routes.backlog.settle(moved.keySet(), true, patience).stream().map(moved::get)
            : routes
                .levers
                .drain(
                    Levers.Reach.ROWS,
                    moved.values().stream()
                        .collect(Collectors.toMap(mapping -> mapping, mapping -> List.of())),
                    patience)
                .entrySet()
                .stream()
                .filter(left -> !left.getValue().clean())
                .map(Map.Entry::getKey);
    unclean
        .findFirst()
        .ifPresent(
            mapping -> {
              throw Problem.setup(
                  "Mapping "
                      + mapping
                      + " has a parked record or an open conflict, so its sides differ.",
                  "See 'twinbase parked' and 'twinbase conflicts'.");
            });
  }

  private void requireFit(Map<String, String> moved) {
    routes.definitions.schema().programs().dependingOn(moved.keySet()).stream()
        .filter(Programs.Program::isAutomatic)
        .findFirst()
        .ifPresent(
            program -> {
              throw Problem.setup(
                  "The "
                      + program.kind()
                      + " "
                      + program.name()
                      + " would not run with its statement, or would use the copy of a switched"
                      + " table.",
                  "Move its work into the application, and drop it.");
            });
    try (Backend backend = new Backend(routes.front.frontable())) {
      moved.forEach(
          (table, mapping) -> {
            try {
              new DocumentSide(routes, backend).rehearse(routes.definitions.table(table));
            } catch (SqlFault fault) {
              throw Problem.setup(
                  "Mapping " + mapping + " cannot be switched: " + fault.getMessage(),
                  "The manual's page on the gateway says what a switch needs.");
            }
            if (routes.definitions.schema().hasUniquePrefix(table)) {
              throw Problem.setup(
                  "Table " + table + " has a unique index on only the start of a column.",
                  "Index the whole column.");
            } else if (routes.levers.hasAliases(mapping, routes.patience())) {
              throw Problem.setup(
                  "Mapping " + mapping + " has documents whose ids are not their rows' keys.",
                  "Insert those anew, with the key as the id.");
            } else if (verifiedAt(mapping)
                .filter(Instant.now().minus(VERIFICATION_LASTS)::isBefore)
                .isEmpty()) {
              throw Problem.setup(
                  "Mapping "
                      + mapping
                      + " has not been verified in the last hour, or that found differences.",
                  "Run 'twinbase verify " + mapping + "'.");
            }
          });
    }
  }

  public Optional<Instant> verifiedAt(String mapping) {
    return notices.verifiedAt(mapping, Migrations.movable(routes, mapping).signature());
  }

  /** For how long this process held writes when it last switched a mapping. */
  public Optional<Duration> pauseOf(String mapping) {
    return Optional.ofNullable(pauses.get(mapping));
  }
}
