package io.twinbase.ledger;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.mapping.Side;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The mappings that the ledger knows, whether or not they are still configured. */
public final class MappingStateTable {
  /** The prefix that distinguishes a lost part from a side in the column {@code lost}. */
  private static final String PART = "part:";

  private final LedgerConnection db;
  private final BiConsumer<State, Instant> forgetting;

  /**
   * The purpose of a mapping's current reconciliation scan. The task returns to {@code FOLLOW} when
   * the scan ends.
   */
  public enum Task {
    FOLLOW,
    COPY,
    /** Fills the fields that a changed mapping has added. */
    FILL,
    ACCEPT_DELETES,
    RESTORE,
    /** The mapping has not started, or was removed from the configuration. */
    REMOVED,
    /** A copy that ends by settling every open conflict for the first side. */
    PREFER_FIRST,
    PREFER_SECOND;

    public boolean copies() {
      return this == COPY || preferred().isPresent();
    }

    public Optional<Side> preferred() {
      return this == PREFER_FIRST
          ? Optional.of(FIRST)
          : this == PREFER_SECOND ? Optional.of(SECOND) : Optional.empty();
    }
  }

  /** Why a mapping is paused, from the mildest cause to the gravest. */
  public enum Cause {
    /** The initial copy is left to the command {@code migrate}. */
    UNMIGRATED,
    /** The documents expire, and the mapping lacks the setting {@code expired}. */
    EXPIRING,
    /** The user paused the mapping. */
    ASKED,
    /** Many records or fields are missing, and the rest is as it should be. */
    MISSING,
    /** A table or collection was emptied, so what it holds now may be a backup. */
    WIPED,
    /** A store or the ledger has gone back in time, so no record state can be trusted. */
    REWOUND
  }

  /** A pause, whose {@code reason} tells the user what happened and what to do. */
  public record Pause(Cause cause, String reason) {}

  /**
   * The stored state of one mapping.
   *
   * @param lost the sides whose losses paused the mapping, until the scan that deals with the
   *     losses ends
   * @param lostParts the names of what those sides have lost, until that scan ends
   */
  public record State(
      int id,
      String name,
      MappingLayout layout,
      KnownSchema schema,
      Task task,
      @Nullable Pause pause,
      Set<Side> lost,
      Set<String> lostParts) {
    /**
     * Returns the id under which one side's dirty keys, pending writes, back-references and scan
     * are stored.
     */
    public int sideId(Side side) {
      return 2 * id + (side == FIRST ? 0 : 1);
    }

    public boolean hasSide(int number) {
      return number == sideId(FIRST) || number == sideId(SECOND);
    }

    public boolean awaitsMigration() {
      return pause != null && pause.cause() == Cause.UNMIGRATED;
    }

    public State with(Task other) {
      return other == Task.FOLLOW && pause == null
          ? new State(id, name, layout, schema, other, null, Set.of(), Set.of())
          : new State(id, name, layout, schema, other, pause, lost, lostParts);
    }

    public State with(MappingLayout other) {
      return new State(id, name, other, schema, task, pause, lost, lostParts);
    }

    public State with(KnownSchema other) {
      return new State(id, name, layout, other, task, pause, lost, lostParts);
    }

    public State pausedFor(@Nullable Pause other) {
      return new State(id, name, layout, schema, task, other, lost, lostParts);
    }

    public State havingLost(Side side, Set<String> parts) {
      return new State(
          id,
          name,
          layout,
          schema,
          task,
          pause,
          lost.contains(side.other()) ? Set.of(FIRST, SECOND) : Set.of(side),
          Stream.concat(lostParts.stream(), parts.stream()).collect(Collectors.toSet()));
    }
  }

  /**
   * The callback {@code forgetting} removes everything that the ledger holds about a mapping's
   * records.
   */
  MappingStateTable(LedgerConnection db, BiConsumer<State, Instant> forgetting) {
    this.forgetting = forgetting;
    this.db = db;
  }

  /** Returns the state of every mapping, by name. */
  public Map<String, State> all() {
    Map<String, State> states = new LinkedHashMap<>();
    db.query(
            "SELECT id, name, layout, task, paused, cause, lost FROM mappings ORDER BY id",
            MappingStateTable::read)
        .forEach(state -> states.put(state.name(), state));
    return states;
  }

  private static State read(ResultSet row) throws SQLException {
    List<String> lost = List.of(row.getString(7).split(" ", -1));
    Map.Entry<MappingLayout, KnownSchema> described =
        LedgerDecoder.read(
            row.getBytes(3), in -> Map.entry(MappingLayout.decode(in), KnownSchema.decode(in)));
    return new State(
        row.getInt(1),
        row.getString(2),
        described.getKey(),
        described.getValue(),
        Task.valueOf(row.getString(4)),
        row.getString(5) == null
            ? null
            : new Pause(Cause.valueOf(row.getString(6)), row.getString(5)),
        Stream.of(Side.values())
            .filter(side -> lost.contains(side.name()))
            .collect(Collectors.toSet()),
        lost.stream()
            .filter(word -> word.startsWith(PART))
            .map(word -> URLDecoder.decode(word.substring(PART.length()), UTF_8))
            .collect(Collectors.toSet()));
  }

  /** Adds a mapping that has not started yet. */
  public State add(String name) {
    State state =
        new State(
            (int)
                db.count(
                    "SELECT coalesce((SELECT id FROM %1$s WHERE name = ?), (SELECT max(id) + 1 FROM %1$s), 1)"
                        .formatted(db.mappingIdTable()),
                    name),
            name,
            MappingLayout.NONE,
            KnownSchema.NONE,
            Task.REMOVED,
            null,
            Set.of(),
            Set.of());
    save(state);
    return state;
  }

  public RemovedEmbedTable removedEmbeds() {
    return new RemovedEmbedTable(db);
  }

  public void save(State state) {
    removedEmbeds().noteBeforeSaving(state.id(), state.layout());
    Pause pause = state.pause();
    db.update(
        LedgerConnection.upsert(
            "mappings", "id", "name, layout, task, paused, cause, lost", "(?, ?, ?, ?, ?, ?, ?)"),
        state.id(),
        state.name(),
        LedgerEncoder.bytes(
            out -> {
              state.layout().encode(out);
              state.schema().encode(out);
            }),
        state.task().name(),
        pause == null ? null : pause.reason(),
        pause == null ? null : pause.cause().name(),
        Stream.concat(
                state.lost().stream().map(Side::name),
                state.lostParts().stream().map(part -> PART + URLEncoder.encode(part, UTF_8)))
            .sorted()
            .collect(joining(" ")));
  }

  public void remove(State state, Instant now) {
    forgetRecords(state, now);
    Stream.of(Side.values())
        .forEach(side -> expiries().replaceRules(state.sideId(side), List.of()));
    save(state.pausedFor(null).with(Task.REMOVED));
  }

  /** Forgets a mapping's records, as if it were new. Its conflicts stay in the log, closed. */
  public void forgetRecords(State state, Instant now) {
    forgetting.accept(state, now);
    Stream.of(Side.values()).map(state::sideId).forEach(expiries()::forgetKeys);
  }

  public DocumentExpiryTable expiries() {
    return new DocumentExpiryTable(db);
  }
}
