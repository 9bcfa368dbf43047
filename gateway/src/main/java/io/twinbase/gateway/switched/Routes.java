package io.twinbase.gateway.switched;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.config.GatewaySpec;
import io.twinbase.engine.Runner;
import io.twinbase.engine.ledger.Switches;
import io.twinbase.engine.sync.Levers;
import io.twinbase.gateway.query.Queries;
import io.twinbase.gateway.sql.Front;
import io.twinbase.gateway.sql.Zones;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;

/** Which tables are switched, and all that the gateway's connections share of those. */
public final class Routes implements AutoCloseable {
  public final Front front;
  public final Levers levers;
  public final Definitions definitions;
  public final Backlog backlog = new Backlog(this);
  final Locks locks = new Locks();
  final Queries queries = new Queries();
  final Zones zones = new Zones();
  final Memory memory;
  final Commits commits;
  private final Runner runner;
  private final Map<String, Counter> counters = new ConcurrentHashMap<>();
  private final GatewaySpec first;

  /** By table, its mapping. */
  private volatile Map<String, String> switched;

  private final Map<String, Instant> returns =
      new ConcurrentSkipListMap<>(String.CASE_INSENSITIVE_ORDER);

  public Routes(Runner runner) {
    this.runner = runner;
    levers = runner.levers();
    first = requireNonNull(runner.twinbase().config().gateway());
    front = new Front(first.store().text(), () -> runner.twinbase().open(first.store().text()));
    definitions = new Definitions(runner, front, this::patience);
    memory = new Memory(runner.twinbase().config());
    commits = new Commits(this);
    switched =
        runner.twinbase().switched().stream()
            .collect(Collectors.toMap(Switches.Switch::table, Switches.Switch::mapping));
  }

  public String storeName() {
    return first.store().text();
  }

  /** How long a write may wait. */
  public Duration patience() {
    return requireNonNullElse(runner.twinbase().config().gateway(), first).writeTimeout();
  }

  /** By table, its mapping. */
  public Map<String, String> switched() {
    return switched;
  }

  /** Whether a table has been switched back since then. */
  public boolean hasReturnedSince(String table, Instant then) {
    return returns.getOrDefault(table, Instant.EPOCH).isAfter(then);
  }

  /** The ledger has this already, and the tables are the same on both sides. */
  public void reroute(Map<String, String> mappings, boolean toDocuments) {
    Map<String, String> next = new HashMap<>(switched);
    mappings.keySet().forEach(table -> backlog.of(table).clear());
    if (toDocuments) {
      next.putAll(mappings);
    } else {
      next.keySet().removeAll(mappings.keySet());
      mappings.keySet().forEach(table -> returns.put(table, Instant.now()));
    }
    switched = next;
  }

  /** For tables that the gateway makes no more keys for. */
  public void rest(Collection<String> tables) {
    tables.forEach(table -> counter(table).rest());
  }

  /** The table's own spelling of a name, if it is switched. */
  public Optional<String> switchedAs(String name) {
    Map<String, String> now = switched;
    return now.containsKey(name)
        ? Optional.of(name)
        : now.keySet().stream()
            .filter(table -> table.equalsIgnoreCase(name) && definitions.schema().same(table, name))
            .findFirst();
  }

  Counter counter(String table) {
    return counters.computeIfAbsent(table, unused -> new Counter(table, front, memory));
  }

  @Override
  public void close() {
    counters.values().forEach(Counter::rest);
    definitions.close();
    front.close();
    memory.close();
  }
}
