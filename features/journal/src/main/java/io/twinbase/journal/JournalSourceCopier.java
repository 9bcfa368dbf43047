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
 * Reads a journal's whole source, a page at a time, while changes go on. A page is spooled only
 * once the feed has passed the moment of its read, and without the keys that changed meanwhile. So
 * no copy follows a later state, and none comes before an earlier one.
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
  // What the spool took until then must be written before the next page is read.
  private Instant awaitsUntil = Instant.MIN;

  private enum Stage {
    READ,
    PASSED,
    HEARD
  }

  /** A journal that has yet to start waits with an empty page, of no pass. */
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

  /** Takes a step, and says whether there was one to take. */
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
    // A page that is not full is the last, or new records would keep the pass going.
    if (!keys.isEmpty() && keys.size() < PAGE) {
      end = new JournalState.Pass(pass.since(), true, keys.get(keys.size() - 1));
    }
    return keys;
  }

  /** As many of the first keys as can be read together. */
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

  /** The journal has heard of a change, which is at least as new as the page. */
  void dropChangedKey(Key key) {
    if (page != null) {
      page.found.remove(key);
    }
  }

  /** All that the feed had passed on at the last step has been heard by now. */
  void drained() {
    if (page != null && page.stage == Stage.PASSED) {
      page.stage = Stage.HEARD;
    }
    spoolPageIfReady();
  }

  /** In the middle of a transaction, a page could not be sealed together with its progress. */
  void spoolPageIfReady() {
    Page ripe = page;
    if (ripe == null || ripe.stage != Stage.HEARD || !spoolWriter.isBetweenChanges()) {
      return;
    }
    page = null;
    if (ripe.pass.equals(state.pass())) {
      ripe.found.forEach(
          (key, rows) ->
              spoolWriter.add(
                  rows.isPresent() ? JournalSpool.Kind.FOUND : JournalSpool.Kind.MISSING,
                  key,
                  rows.orElse(Map.of()),
                  ripe.at,
                  "",
                  ""));
      spoolWriter.seal();
      hasSpooled = true;
      ripe.then.run();
    }
  }
}
