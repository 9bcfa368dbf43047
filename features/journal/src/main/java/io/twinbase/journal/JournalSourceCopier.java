package io.twinbase.journal;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.ledger.JournalSpool;
import io.twinbase.ledger.JournalState;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreRefusedException;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Copies a journal's whole source, a page at a time, while the source keeps changing. A page is
 * spooled only once the change feed has passed the moment of the read, and without the keys that
 * changed meanwhile. So a copied row never follows a newer state of that row in the journal, and
 * never precedes an older state.
 */
final class JournalSourceCopier {
  private static final int PAGE = 1000;

  private final JournalProjection projection;
  private final JournalState state;
  private final JournalSpoolWriter spoolWriter;
  private final Supplier<Instant> clock;
  private @Nullable Page page;
  private boolean hasSpooled;
  private JournalState.@Nullable Pass end;
  // Everything that was spooled up to this time must be written before the next page is read.
  private Instant awaitsUntil = Instant.MIN;

  private enum Stage {
    /** The page has been read, and waits for its barrier. */
    READ,
    /** The change feed has passed the barrier. */
    PASSED,
    /** All events before the barrier have been processed, so the page can be spooled. */
    HEARD
  }

  /**
   * A page that waits for its barrier. A journal that has yet to start waits with an empty page
   * that belongs to no pass.
   */
  private static final class Page {
    final Optional<JournalState.Pass> pass;
    final BooleanSupplier barrier;
    final Map<Key, Optional<Map<String, Row>>> found;
    final Runnable then;
    final Instant at;
    Stage stage = Stage.READ;

    Page(
        Optional<JournalState.Pass> pass,
        Map<Key, Optional<Map<String, Row>>> found,
        Instant at,
        BooleanSupplier barrier,
        Runnable then) {
      this.pass = pass;
      this.found = found;
      this.at = at;
      this.barrier = barrier;
      this.then = then;
    }
  }

  JournalSourceCopier(
      JournalProjection projection,
      JournalState state,
      JournalSpoolWriter spoolWriter,
      Supplier<Instant> clock) {
    this.projection = projection;
    this.state = state;
    this.spoolWriter = spoolWriter;
    this.clock = clock;
  }

  /** Runs one step of the copy, and returns whether there was any work. */
  boolean work(Store source, Supplier<BooleanSupplier> barriers) {
    if (page != null) {
      boolean passes = page.stage == Stage.READ && page.barrier.getAsBoolean();
      page.stage = passes ? Stage.PASSED : page.stage;
      return passes;
    } else if (!state.isStarted()) {
      page =
          new Page(
              state.pass(),
              new HashMap<>(),
              clock.get(),
              barriers.get(),
              () -> state.start(clock.get()));
      return true;
    }
    awaitsUntil = hasSpooled ? clock.get() : awaitsUntil;
    hasSpooled = false;
    JournalState.Pass pass = state.pass().orElse(null);
    if (pass == null
        || state.gapReason().isPresent()
        || state.spool.oldest().filter(since -> !since.isAfter(awaitsUntil)).isPresent()) {
      return false;
    }
    List<Key> keys =
        pass.inStore() ? nextPage(source, pass) : state.fingerprints.keysAfter(pass.last(), PAGE);
    if (!keys.isEmpty()) {
      read(source, barriers, pass, keys);
    } else if (pass.inStore()) {
      state.finishPass(clock.get());
    } else {
      state.advance(new JournalState.Pass(pass.since(), true, null));
    }
    return true;
  }

  private List<Key> nextPage(Store source, JournalState.Pass pass) {
    List<Key> keys =
        pass.equals(end) ? List.of() : source.scan(projection.dataset(), pass.last()).next(PAGE);
    // A page that is not full ends the pass. Otherwise a stream of new records would keep the pass
    // going forever.
    if (!keys.isEmpty() && keys.size() < PAGE) {
      end = new JournalState.Pass(pass.since(), true, keys.get(keys.size() - 1));
    }
    return keys;
  }

  /**
   * Reads the keys into a page. If they cannot be read together, it reads only as many of the first
   * keys as it can.
   */
  private void read(
      Store source, Supplier<BooleanSupplier> barriers, JournalState.Pass pass, List<Key> keys) {
    Set<Key> known = pass.inStore() ? state.fingerprints.of(keys).keySet() : Set.of();
    List<Key> wanted = keys.stream().filter(key -> !known.contains(key)).toList();
    JournalState.Pass further =
        new JournalState.Pass(pass.since(), pass.inStore(), keys.get(keys.size() - 1));
    if (wanted.isEmpty()) {
      state.advance(further);
      return;
    }
    Map<Key, Map<String, Row>> rows;
    try {
      rows = projection.read(source, wanted);
    } catch (StoreRefusedException refusal) {
      if (refusal.kind() != StoreRefusedException.Kind.MISFIT) {
        throw refusal;
      } else if (keys.size() > 1) {
        read(source, barriers, pass, keys.subList(0, keys.size() / 2));
        return;
      }
      rows = Map.of(keys.get(0), projection.unreadable(keys.get(0), refusal.reason()));
    }
    Map<Key, Optional<Map<String, Row>>> found = new LinkedHashMap<>();
    for (Key key : wanted) {
      found.put(key, Optional.ofNullable(rows.get(key)));
    }
    page =
        new Page(
            Optional.of(pass), found, source.now(), barriers.get(), () -> state.advance(further));
  }

  /**
   * Removes a key from the waiting page, because the journal has received a change that is at least
   * as new as the page.
   */
  void dropChangedKey(Key key) {
    if (page != null) {
      page.found.remove(key);
    }
  }

  /**
   * Notes that all events which the change feed had queued at the last step have now been
   * processed.
   */
  void drained() {
    if (page != null && page.stage == Stage.PASSED) {
      page.stage = Stage.HEARD;
    }
    spoolPageIfReady();
  }

  /**
   * Spools the page between two source transactions. In the middle of a transaction, the page could
   * not be sealed together with the copy's progress.
   */
  void spoolPageIfReady() {
    Page ready = page;
    if (ready == null || ready.stage != Stage.HEARD || !spoolWriter.isBetweenChanges()) {
      return;
    }
    page = null;
    if (ready.pass.equals(state.pass())) {
      ready.found.forEach(
          (key, rows) ->
              spoolWriter.add(
                  rows.isPresent() ? JournalSpool.Kind.FOUND : JournalSpool.Kind.MISSING,
                  key,
                  rows.orElse(Map.of()),
                  ready.at,
                  "",
                  "",
                  ""));
      spoolWriter.seal();
      hasSpooled = true;
      ready.then.run();
    }
  }
}
