package io.twinbase.gateway.switched;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.engine.Runner;
import io.twinbase.engine.sync.Levers;
import io.twinbase.gateway.sql.Front;
import io.twinbase.gateway.sql.Schema;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Store;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the gateway knows of the tables on both sides. It learns that anew with each of the engine's
 * sessions, and every minute.
 */
public final class Definitions implements AutoCloseable {
  private static final Duration SCHEMA_LASTS = Duration.ofMinutes(1);

  private final Runner runner;
  private final Front front;
  private final Supplier<Duration> patience;
  private final Map<List<String>, DocumentStore> stores = new ConcurrentHashMap<>();
  private volatile @Nullable Knowledge knowledge;

  /** What holds for one of the engine's sessions, until it is old. */
  private record Knowledge(
      Schema schema,
      List<Levers.Movable> movable,
      Instant until,
      Map<String, SwitchedTable> tables) {}

  Definitions(Runner runner, Front front, Supplier<Duration> patience) {
    this.runner = runner;
    this.front = front;
    this.patience = patience;
  }

  @SuppressWarnings("ReferenceEquality") // Each session has a list of its own.
  private Knowledge knowledge() {
    List<Levers.Movable> movable = runner.levers().movable(patience.get());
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

  @Override
  public void close() {
    stores.values().forEach(Store::close);
  }
}
