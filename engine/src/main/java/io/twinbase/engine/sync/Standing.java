package io.twinbase.engine.sync;

import io.twinbase.config.Config;
import io.twinbase.config.Word;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A configured mapping's state in the ledger, which it has whether or not it fits its stores. */
public final class Standing {
  private static final Logger LOG = LoggerFactory.getLogger(Standing.class);

  private final Config.MappingSpec spec;
  private final Ledger ledger;
  private final Sides<HeldLosses> heldLosses = Sides.from(HeldLosses::new);
  private Mappings.State state;
  private @Nullable ExpiryMonitor expiry;
  private Mappings.@Nullable Pause expiryPause;

  private Standing(Config.MappingSpec spec, Mappings.State state, Ledger ledger) {
    this.spec = spec;
    this.state = state;
    this.ledger = ledger;
  }

  /** Enters the mappings that the ledger does not know yet. */
  public static List<Standing> of(Config config, Ledger ledger) {
    Map<String, Mappings.State> known = ledger.mappings().all();
    return config.mappings().stream()
        .map(
            spec ->
                new Standing(
                    spec,
                    known.computeIfAbsent(spec.name().text(), ledger.mappings()::add),
                    ledger))
        .toList();
  }

  /** The one of this name, or with no name all. */
  public static List<Standing> named(@Nullable String name, List<Standing> all) {
    List<String> names = all.stream().map(Standing::name).toList();
    if (name != null && !names.contains(name)) {
      throw new Request.Declined(
          "There is no mapping '" + name + "'.", Word.suggestion(name, names));
    }
    return name == null ? all : List.of(all.get(names.indexOf(name)));
  }

  /**
   * An unfit mapping is an error, unless it has started as it is written now: then a table has
   * changed, and it only pauses.
   */
  public static void requireFitted(Config config, Map<String, Problem> unfit, Ledger ledger) {
    Map<String, Mappings.State> known = ledger.mappings().all();
    for (Config.MappingSpec spec : config.mappings()) {
      Mappings.State state = known.get(spec.name().text());
      if (!spec.isImplied()
          && (state == null
              || state.task() == Mappings.Task.REMOVED
              || !state.layout().signature().equals(spec.signature()))) {
        Optional.ofNullable(unfit.get(spec.name().text())).ifPresent(Stores::fail);
      }
    }
  }

  Config.MappingSpec spec() {
    return spec;
  }

  String name() {
    return state.name();
  }

  Mappings.State state() {
    return state;
  }

  /** A missing {@code expired} outlasts any other pause. */
  void become(Mappings.State next) {
    state = next.pause() == null ? next.pausedFor(expiryPause) : next;
    ledger.mappings().save(state);
  }

  HeldLosses heldLosses(Side side) {
    return heldLosses.get(side);
  }

  /** Empty for a lane that holds rows, or from which nothing replicates. */
  Optional<ExpiryMonitor> expiry(Lane lane) {
    return lane.holdsRows() ? Optional.empty() : Optional.ofNullable(expiry);
  }

  void monitorExpiry(ExpiryMonitor monitor) {
    expiry = monitor;
  }

  /** Pauses with the request for the setting {@code expired}, or with null ends that pause. */
  void awaitExpirySetting(@Nullable Problem request) {
    expiryPause =
        request == null ? null : new Mappings.Pause(Mappings.Cause.EXPIRING, request.getMessage());
    Mappings.Pause present = state.pause();
    if (expiryPause != null && present == null) {
      pause(expiryPause.cause(), expiryPause.reason());
    } else if (request == null && present != null && present.cause() == Mappings.Cause.EXPIRING) {
      become(state.pausedFor(null));
    }
  }

  /** Whether a change to a record was discarded, so that its sides are meant to differ. */
  boolean hasDiscarded(Key record) {
    return ledger.conflicts().discarded(state.id()).contains(record);
  }

  public void pauseAsAsked() {
    if (!state.awaitsMigration()) {
      pause(
          Mappings.Cause.ASKED,
          "Somebody asked for it. Run 'twinbase resume " + name() + "' to carry on.");
    }
  }

  void awaitMigration() {
    if (state.pause() == null) {
      LOG.info("Mapping {} is copied once you run 'twinbase migrate'", name());
      become(
          state.pausedFor(
              new Mappings.Pause(
                  Mappings.Cause.UNMIGRATED, "Run 'twinbase migrate " + name() + "'.")));
    }
  }

  /** For what a person has to put right, after which it can simply carry on. */
  void pauseUntilMended(String what) {
    pause(Mappings.Cause.ASKED, what + " Mend that, and run 'twinbase resume " + name() + "'.");
  }

  void pauseForWipe(Side side, Place place) {
    pauseForLoss(
        side,
        Mappings.Cause.WIPED,
        place + " was dropped, truncated or replaced.",
        Set.of(LostParts.ofDataset(side, place.dataset())));
  }

  /** {@code parts} are the names of the {@link LostParts}. */
  void pauseForLoss(Side side, Mappings.Cause cause, String what, Set<String> parts) {
    become(state.havingLost(side, parts));
    String otherwise =
        spec.oneWay()
            ? "."
            : ", or '--restore' to copy it back from " + spec.place(side.other()).store() + ".";
    pause(
        cause,
        what
            + " Run 'twinbase resume "
            + name()
            + " --accept-deletes' to pass that on"
            + otherwise);
  }

  void pauseAsRewound(String store) {
    new RemovedMappings(ledger).forgetAll();
    pauseUntilPreferred(
        "Store "
            + store
            + " or the ledger was restored from a backup or replaced, or another sync there has the"
            + " same name, so old values could pass for edits.");
  }

  void pauseAsUnsettled() {
    pauseUntilPreferred(
        "A table went missing, or the mapping was changed, while a write was in doubt.");
  }

  void pauseUntilPreferred(String what) {
    pause(
        Mappings.Cause.REWOUND,
        what
            + " Run 'twinbase resume "
            + name()
            + " --prefer STORE' with the store that is right; it deletes nothing.");
  }

  /** A graver cause replaces a milder one, since loading a backup looks like a loss at first. */
  private void pause(Mappings.Cause cause, String reason) {
    Mappings.Pause present = state.pause();
    if (present == null || cause.compareTo(present.cause()) > 0) {
      LOG.warn("Mapping {} is paused: {}", name(), reason);
      become(state.pausedFor(new Mappings.Pause(cause, reason)));
    }
  }
}
