package io.twinbase.engine.report;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Filter;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.ExpiredDocuments;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.Sequence;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.sync.Wired;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Tells where the two readings of a record differ, and which of that is meant. */
final class Comparison {
  /** Empty unless the ledger has the mapping as it is now. */
  final Optional<Mappings.State> state;

  private final Mapping mapping;
  private final Ledger ledger;
  private final Set<Key> discarded;

  /** A difference, with a digest of its two values. */
  record Finding(Difference difference, int values) {}

  Comparison(Wired wired, Ledger ledger) {
    this.ledger = ledger;
    mapping = wired.mapping();
    if (!wired.missing().isEmpty() && !wired.lacks(wired.createdSide())) {
      throw Problem.setup(
          "Mapping " + mapping.name() + " has a table that is yet to be created.",
          "Run 'twinbase sync' first.");
    }
    state =
        Optional.ofNullable(ledger.mappings().all().get(mapping.name()))
            .filter(known -> known.layout().equals(wired.layout()));
    discarded = state.map(known -> ledger.conflicts().discarded(known.id())).orElse(Set.of());
  }

  Entry entry(Key key) {
    return state.map(known -> ledger.records().get(known.id(), key)).orElse(Entry.NONE);
  }

  List<Finding> of(Key key, Sides<Reading> readings) {
    Value id = Shown.key(mapping.root().keyNames(), key);
    for (Side side : Side.values()) {
      if (readings.get(side) instanceof Reading.Unreadable unreadable) {
        return List.of(
            new Finding(
                new Difference(
                    mapping.name(),
                    id,
                    "",
                    "cannot be read in " + mapping.store(side) + ": " + unreadable.reason(),
                    false),
                0));
      }
    }
    Sides<Content> held = Sides.from(side -> ((Reading.Found) readings.get(side)).content());
    Filter filter = mapping.filter();
    Side documents = mapping.columnSide().other();
    if (filter != null
        && ((Reading.Found) readings.get(mapping.columnSide())).outside()
        && !((filter.keeps() || entry(key).exempt()) && held.get(documents).exists())) {
      Difference leftBehind =
          new Difference(
              mapping.name(),
              id,
              "",
              "in " + mapping.store(documents) + ", though its row is outside the filter",
              false);
      return held.get(documents).exists() ? List.of(new Finding(leftBehind, 0)) : List.of();
    }
    if (!held.get(documents).exists()
        && !discarded.contains(key)
        && ExpiredDocuments.isKept(mapping, entry(key))) {
      return List.of();
    }
    List<Field> fields = held.first().differences(held.second());
    // After a discard the ledger knows of a difference too, and that one is real.
    Entry entry = fields.isEmpty() || discarded.contains(key) ? Entry.NONE : entry(key);
    return fields.stream()
        .filter(field -> !mapping.blurs(field, held.first().get(field), held.second().get(field)))
        // An order differs wherever its elements do.
        .filter(
            field ->
                mapping.ordered(field).isEmpty()
                    || !Sequence.of(held.first().get(field))
                        .agreesWith(Sequence.of(held.second().get(field))))
        .filter(
            field ->
                !Values.alike(held.first().get(field), held.second().get(field))
                    || (entry.merged().exists() && !isRecorded(field, held, entry)))
        .map(
            field ->
                new Finding(
                    new Difference(
                        mapping.name(),
                        id,
                        mapping.label(field),
                        describe(field, held),
                        isRecorded(field, held, entry)),
                    Objects.hash(held.first().get(field), held.second().get(field))))
        .toList();
  }

  /** Whether the ledger knows that the sides hold these two values, and owes neither that field. */
  private boolean isRecorded(Field field, Sides<Content> held, Entry entry) {
    // One way, a row can be on one side alone because the mapping does not allow its insert or
    // delete.
    if ((field.isExistence() && !mapping.oneWay()) || !entry.merged().exists()) {
      return false;
    }
    return !entry.isClashing(mapping, field)
        && Stream.of(Side.values())
            .allMatch(
                side ->
                    !owes(entry.view(side), field)
                        && entry.seen(side).get(field).equals(held.get(side).get(field)));
  }

  private boolean owes(Entry.View view, Field field) {
    return (view.derivedOwed() && mapping.derives(field))
        || view.owed().containsKey(field)
        || field.row().topmost(row -> view.owed().containsKey(Field.existenceOf(row))).isPresent();
  }

  private String describe(Field field, Sides<Content> held) {
    if (field.isExistence()) {
      return "only in " + mapping.store(held.first().has(field.row()) ? FIRST : SECOND);
    }
    return Stream.of(Side.values())
        .map(side -> Values.brief(held.get(side).get(field)) + " in " + mapping.store(side))
        .collect(joining(", "));
  }
}
