package io.twinbase.engine.report;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.engine.endpoint.Endpoint;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.engine.ledger.Layout;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.sync.Wiring;
import io.twinbase.spi.KeyScan;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Compares one mapping's sides by reading both. The ledger is asked only to excuse a difference.
 */
public final class Verifier {
  private static final int PAGE = 500;
  // Beside a running sync, a difference may be a change on its way.
  private static final int LOOKS = 6;
  private static final Duration FIRST_WAIT = Duration.ofMillis(100);

  private final Wiring.Wired wired;
  private final Mapping mapping;
  private final Ledger ledger;
  private final Optional<Mappings.State> state;
  private final boolean running;
  private final Consumer<Difference> out;
  private final Map<Key, List<Difference>> suspects = new LinkedHashMap<>();

  public Verifier(Wiring.Wired wired, Ledger ledger, boolean running, Consumer<Difference> out) {
    this.wired = wired;
    this.ledger = ledger;
    this.running = running;
    this.out = out;
    mapping = wired.mapping();
    state =
        Optional.ofNullable(ledger.mappings().all().get(mapping.name()))
            .filter(known -> known.layout().equals(Layout.of(mapping)));
  }

  /** Returns how many records either side has. */
  public long verify() {
    long records = 0;
    for (Side side : wired.missing() == null ? List.of(FIRST, SECOND) : List.of(FIRST)) {
      Endpoint endpoint = wired.endpoints().get(side);
      KeyScan scan = endpoint.store().scan(endpoint.dataset(), null);
      for (List<Key> page = scan.next(PAGE); !page.isEmpty(); page = scan.next(PAGE)) {
        List<Key> keys = page.stream().map(endpoint::recordKey).toList();
        List<Key> unchecked = side == FIRST ? keys : absent(read(FIRST, keys));
        records += unchecked.size();
        suspects.putAll(compare(unchecked));
        if (suspects.size() >= 10 * PAGE) {
          report();
        }
      }
    }
    report();
    return records;
  }

  private void report() {
    for (int look = 0;
        running
            && look < LOOKS
            && !suspects.values().stream().flatMap(List::stream).allMatch(Difference::recorded);
        look++) {
      LockSupport.parkNanos(FIRST_WAIT.toNanos() << look);
      Map<Key, List<Difference>> again = compare(List.copyOf(suspects.keySet()));
      suspects.clear();
      suspects.putAll(again);
    }
    suspects.values().forEach(differences -> differences.forEach(out));
    suspects.clear();
  }

  private static List<Key> absent(Map<Key, Reading> readings) {
    return readings.keySet().stream()
        .filter(
            key -> readings.get(key) instanceof Reading.Found found && !found.content().exists())
        .toList();
  }

  private Map<Key, Reading> read(Side side, List<Key> keys) {
    return side == SECOND && wired.missing() != null
        ? keys.stream().collect(Collectors.toMap(key -> key, key -> Reading.Found.ABSENT))
        : wired.endpoints().get(side).read(keys);
  }

  private Map<Key, List<Difference>> compare(List<Key> keys) {
    Map<Key, List<Difference>> found = new LinkedHashMap<>();
    if (!keys.isEmpty()) {
      Sides<Map<Key, Reading>> readings = Sides.from(side -> read(side, keys));
      keys.forEach(
          key ->
              found.put(
                  key,
                  compare(key, Sides.from(side -> requireNonNull(readings.get(side).get(key))))));
    }
    found.values().removeIf(List::isEmpty);
    return found;
  }

  private List<Difference> compare(Key key, Sides<Reading> readings) {
    Value id = Shown.key(mapping.root().keyNames(), key);
    for (Side side : Side.values()) {
      if (readings.get(side) instanceof Reading.Unreadable unreadable) {
        return List.of(
            new Difference(
                mapping.name(),
                id,
                "",
                "cannot be read in " + mapping.store(side) + ": " + unreadable.reason(),
                false));
      }
    }
    Sides<Content> held = Sides.from(side -> ((Reading.Found) readings.get(side)).content());
    List<Field> fields = held.first().differences(held.second());
    Entry entry =
        fields.isEmpty()
            ? Entry.NONE
            : state.map(known -> ledger.records().get(known.id(), key)).orElse(Entry.NONE);
    return fields.stream()
        .filter(
            field ->
                !Values.alike(held.first().get(field), held.second().get(field))
                    || (entry.merged().exists() && !isRecorded(field, held, entry)))
        .map(
            field ->
                new Difference(
                    mapping.name(),
                    id,
                    mapping.label(field),
                    describe(field, held),
                    isRecorded(field, held, entry)))
        .toList();
  }

  /** Whether the ledger knows that the sides hold these two values, and owes neither anything. */
  private static boolean isRecorded(Field field, Sides<Content> held, Entry entry) {
    if (field.isExistence() || !entry.merged().exists()) {
      return false;
    }
    return field.row().topmost(entry.clashes()::contains).isEmpty()
        && Stream.of(Side.values())
            .allMatch(
                side ->
                    !entry.owes(side)
                        && entry.seen(side).get(field).equals(held.get(side).get(field)));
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
