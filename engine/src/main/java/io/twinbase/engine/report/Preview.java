package io.twinbase.engine.report;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.reconcile.Absorption;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.reconcile.Debt;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Eviction;
import io.twinbase.core.reconcile.ExpiredDocuments;
import io.twinbase.core.reconcile.MissingEmbeds;
import io.twinbase.core.reconcile.Outcome;
import io.twinbase.core.reconcile.Sighting;
import io.twinbase.core.reconcile.Write;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.engine.ledger.Layout;
import io.twinbase.engine.ledger.LayoutChange;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.ledger.Marks;
import io.twinbase.engine.sync.ExpiryCheck;
import io.twinbase.engine.sync.RemovedMappings;
import io.twinbase.engine.sync.Wired;
import io.twinbase.spi.Expiry;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Works out what a sync would write for one mapping, by the engine's own rules, on entries that are
 * never saved.
 */
public final class Preview {
  private final Wired wired;
  private final Mapping mapping;
  private final Ledger ledger;
  private final Optional<Mappings.State> state;
  private final Consumer<Intention> out;
  private final List<Expiry> expiries;

  public Preview(Wired wired, Ledger ledger, Consumer<Intention> out) {
    this.wired = wired;
    this.ledger = ledger;
    this.out = out;
    mapping = wired.mapping();
    expiries = ExpiryCheck.keepsRows(mapping) ? ExpiryCheck.rulesOf(wired) : List.of();
    state =
        new RemovedMappings(ledger)
            .predecessorOf(wired)
            .or(() -> Optional.ofNullable(ledger.mappings().all().get(mapping.name())));
  }

  public void run() {
    Optional<Mappings.Pause> pause = state.map(Mappings.State::pause);
    if (pause.isPresent()) {
      out.accept(Intention.paused(mapping.name(), pause.get().reason()));
      return;
    }
    wired
        .missing()
        .forEach(
            made ->
                say(
                    NULL,
                    Intention.Action.CREATE,
                    wired.createdSide(),
                    "table " + made.table().name()));
    if (wired.missing().isEmpty() || wired.lacks(wired.createdSide())) {
      new Walk(wired).all(this::visit);
    }
  }

  void visit(Key key, Sides<Reading> readings) {
    Value id = Shown.key(mapping.root().keyNames(), key);
    Entry known = known(key);
    Entry entry = known;
    Set<String> contested = new LinkedHashSet<>();
    for (Side side : Side.values()) {
      // A one-way target is read only when it is written.
      if (!mapping.sends(side) && !entry.owes(side)) {
        continue;
      }
      if (readings.get(side) instanceof Reading.Unreadable unreadable) {
        say(id, Intention.Action.PARK, side, unreadable.reason());
        return;
      }
      Reading.Found found = (Reading.Found) readings.get(side);
      Content content = found.content();
      if (side != mapping.columnSide() && mapping.sends(side)) {
        entry = withoutFalseDeletes(entry, found);
      }
      Outcome outcome =
          Absorption.absorb(
              mapping,
              entry,
              new Sighting(
                  side,
                  content,
                  Debt.UNKNOWN,
                  Marks.NOT_DELETED,
                  Instant.now(),
                  Sighting.Mode.LIVE));
      outcome.conflicts().stream()
          .filter(conflict -> conflict.kind() != Conflict.Kind.READ_ONLY)
          .forEach(conflict -> contested.add(label(conflict.field())));
      entry = outcome.entry();
    }
    entry.clashes().keySet().forEach(field -> contested.add(label(field)));
    if (!contested.isEmpty()) {
      out.accept(
          new Intention(
              mapping.name(), id, Intention.Action.CONFLICT, "", String.join(", ", contested)));
      return;
    }
    entry =
        Eviction.review(
            mapping,
            known,
            entry,
            readings.get(mapping.columnSide()) instanceof Reading.Found row && row.outside());
    Side tables = mapping.columnSide();
    if (entry.owes(tables)
        && readings.get(tables) instanceof Reading.Found stored
        && stored.departed()
        && state.filter(its -> wired.layout().continues(its.layout())).isEmpty()) {
      say(
          id,
          Intention.Action.PARK,
          tables,
          "its row is flagged as deleted, or is of another kind");
      return;
    }
    for (Side side : Side.values()) {
      if (entry.owes(side)) {
        describe(id, key, side, new Write(mapping, entry, side));
      }
    }
  }

  /**
   * Leaves out the losses of a document that are no deletes. No feed is read, so none is announced.
   */
  private Entry withoutFalseDeletes(Entry entry, Reading.Found found) {
    if (!found.content().exists()) {
      return entry.seen(mapping.columnSide().other()).exists()
              && expiries.stream()
                  .anyMatch(
                      rule ->
                          ExpiryCheck.mayHaveRemoved(rule, mapping, entry, Instant.now(), false))
          ? ExpiredDocuments.keepRows(mapping, entry)
          : entry;
    }
    List<RowPath> returned =
        MissingEmbeds.returnedRows(mapping, entry, found.survey().missingEmbeds());
    Entry next =
        returned.isEmpty()
            ? entry
            : MissingEmbeds.reinstate(mapping, entry, returned, found.content());
    next =
        MissingEmbeds.retain(mapping, next, found.survey().missingEmbeds(), Debt.UNKNOWN).entry();
    return found.stripped(mapping, next).retain(Debt.UNKNOWN).entry();
  }

  private Entry known(Key key) {
    Layout layout = wired.layout();
    return state
        .filter(known -> layout.continues(known.layout()))
        .map(
            known -> {
              Entry entry = ledger.records().get(known.id(), key);
              return layout.equals(known.layout())
                  ? entry
                  : new LayoutChange(known.layout(), layout).carryOver(mapping, entry).entry();
            })
        .orElse(Entry.NONE);
  }

  private void describe(Value id, Key key, Side side, Write write) {
    Content before = write.seen();
    Content after = write.applyTo(before);
    Optional<String> misfit = wired.endpoints().get(side).misfit(key, write);
    if (misfit.isPresent()) {
      say(id, Intention.Action.PARK, side, misfit.get());
    } else if (before.exists() != after.exists()) {
      say(id, after.exists() ? Intention.Action.INSERT : Intention.Action.DELETE, side, "");
    } else if (!before.sameAs(after)) {
      say(
          id,
          Intention.Action.UPDATE,
          side,
          before.differences(after).stream().map(this::label).collect(joining(", ")));
    }
  }

  private String label(Field field) {
    return field.row().isRoot() && field.isExistence() ? "the whole record" : mapping.label(field);
  }

  private void say(Value id, Intention.Action action, Side side, String detail) {
    out.accept(new Intention(mapping.name(), id, action, mapping.store(side), detail));
  }
}
