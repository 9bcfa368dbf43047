package io.twinbase.gateway.switched;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.config.GatewaySpec;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.engine.Runner;
import io.twinbase.engine.ledger.Switches;
import io.twinbase.engine.sync.Levers;
import io.twinbase.gateway.query.Queries;
import io.twinbase.gateway.sql.Front;
import io.twinbase.gateway.sql.Schema;
import io.twinbase.gateway.sql.Zones;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Store;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Which tables are switched, and all that the gateway's connections share of those. */
public final class Routes implements AutoCloseable {
  private static final Duration SCHEMA_LASTS = Duration.ofMinutes(1);

  public final Front front;
  public final Levers levers;
  final Locks locks = new Locks();
  final Queries queries = new Queries();
  final Zones zones = new Zones();
  final Memory memory;
  final Commits commits;
  private final Runner runner;
  private final Map<List<String>, DocumentStore> stores = new ConcurrentHashMap<>();
  private final Map<String, Unsynced> unsynced = new ConcurrentHashMap<>();
  private final Map<String, Counter> counters = new ConcurrentHashMap<>();
  private final GatewaySpec first;

  /** By table, its mapping. */
  private volatile Map<String, String> switched;

  private volatile @Nullable Knowledge knowledge;
  private final Map<String, Instant> returns =
      new ConcurrentSkipListMap<>(String.CASE_INSENSITIVE_ORDER);

  /** What holds for one of the engine's sessions, until it is old. */
  private record Knowledge(
      Schema schema,
      List<Levers.Movable> movable,
      Instant until,
      Map<String, SwitchedTable> tables) {}

  public Routes(Runner runner) {
    this.runner = runner;
    levers = runner.levers();
    first = requireNonNull(runner.twinbase().config().gateway());
    front = new Front(first.store().text(), () -> runner.twinbase().open(first.store().text()));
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
    mappings.keySet().forEach(table -> unsynced(table).clear());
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

  @SuppressWarnings("ReferenceEquality") // Each session has a list of its own.
  private Knowledge knowledge() {
    List<Levers.Movable> movable = levers.movable(patience());
    Knowledge known = knowledge;
    if (known == null || known.movable() != movable || Instant.now().isAfter(known.until())) {
      known =
          new Knowledge(
              known == null ? new Schema(front) : known.schema().renewed(),
              movable,
              Instant.now().plus(SCHEMA_LASTS),
              new ConcurrentHashMap<>());
      knowledge = known;
    }
    return known;
  }

  public Schema schema() {
    return knowledge().schema();
  }

  public void forgetSchema() {
    Optional.ofNullable(knowledge)
        .ifPresent(
            known ->
                knowledge =
                    new Knowledge(known.schema(), known.movable(), Instant.EPOCH, known.tables()));
  }

  /** The table's own spelling of a name, if it is switched. */
  public Optional<String> switchedAs(String name) {
    Map<String, String> now = switched;
    return now.containsKey(name)
        ? Optional.of(name)
        : now.keySet().stream()
            .filter(table -> table.equalsIgnoreCase(name) && schema().same(table, name))
            .findFirst();
  }

  /** It need not be switched yet. Throws a {@link Problem} if it cannot be. */
  public SwitchedTable table(String name) {
    Knowledge known = knowledge();
    return known
        .tables()
        .computeIfAbsent(
            name,
            unused -> {
              List<Mapping> its =
                  known.movable().stream()
                      .map(Levers.Movable::mapping)
                      .filter(mapping -> mapping.root().table().name().equals(name))
                      .toList();
              if (its.size() != 1) {
                throw Problem.setup(
                    "Table "
                        + name
                        + " has "
                        + (its.isEmpty()
                            ? "no mapping that fits it."
                            : "several mappings to choose from."),
                    "It needs just one to HBase or MongoDB; see 'twinbase status'.");
              }
              Mapping mapping = its.get(0);
              return new SwitchedTable(
                  mapping,
                  known
                      .schema()
                      .table(name)
                      .orElseThrow(
                          () ->
                              Problem.setup(
                                  "Table " + name + " has been dropped.",
                                  "See 'twinbase status'.")),
                  documents(mapping.store(mapping.columnSide().other())));
            });
  }

  private DocumentStore documents(String store) {
    return stores.computeIfAbsent(
        List.of(store, runner.twinbase().config().store(store).url().text()),
        unused -> (DocumentStore) runner.twinbase().open(store));
  }

  Unsynced unsynced(String table) {
    return unsynced.computeIfAbsent(table, unused -> new Unsynced());
  }

  public int countUnsynced(String table) {
    return unsynced(table).size();
  }

  Counter counter(String table) {
    return counters.computeIfAbsent(table, unused -> new Counter(table, front, memory));
  }

  /**
   * Returns once the tables' copies in SQL have all that the gateway has committed, or cannot.
   * Gives those with a parked record or an open conflict.
   */
  public Set<String> settle(
      Collection<String> tables, boolean evenIfNothingIsNew, Duration patience) {
    commits.finish();
    Map<String, String> mappings = switched;
    Map<String, Unsynced.Moment> moments =
        tables.stream()
            .filter(mappings::containsKey)
            .collect(Collectors.toMap(table -> table, table -> unsynced(table).moment()));
    moments
        .values()
        .removeIf(
            moment -> !evenIfNothingIsNew && moment.entries().isEmpty() && moment.doubts() == 0);
    Map<String, List<FeedEvent.Change>> written = new HashMap<>();
    moments.forEach(
        (table, moment) ->
            written.put(
                mappings.get(table),
                moment.entries().stream()
                    .map(
                        entry ->
                            new FeedEvent.Change(
                                table,
                                entry.key(),
                                entry.row() == null
                                    ? FeedEvent.Kind.DELETED
                                    : FeedEvent.Kind.TOUCHED,
                                entry.at()))
                    .toList()));
    Map<String, Levers.Leftovers> left =
        written.isEmpty()
            ? Map.of()
            : levers.drain(
                moments.values().stream().anyMatch(moment -> moment.doubts() > 0)
                    ? Levers.Reach.BOTH
                    : Levers.Reach.NOBODY,
                written,
                patience);
    moments.forEach(
        (table, moment) ->
            unsynced(table).settle(moment, requireNonNull(left.get(mappings.get(table))).stuck()));
    return moments.keySet().stream()
        .filter(table -> !requireNonNull(left.get(mappings.get(table))).clean())
        .collect(Collectors.toSet());
  }

  @Override
  public void close() {
    counters.values().forEach(Counter::rest);
    stores.values().forEach(Store::close);
    front.close();
    memory.close();
  }
}
