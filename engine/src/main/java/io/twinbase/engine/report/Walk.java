package io.twinbase.engine.report;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.Endpoint;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.engine.sync.Wired;
import io.twinbase.spi.KeyScan;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads every record that either side of a mapping has, on both sides, in bounded memory. */
final class Walk {
  private static final int PAGE = 500;

  private final Wired wired;
  // Listed by the first side, which cannot read them. Other such keys are ones that it cannot even
  // look for.
  private final Set<Key> unreadable = new HashSet<>();
  private int batchSize = PAGE;

  Walk(Wired wired) {
    this.wired = wired;
  }

  void all(BiConsumer<Key, Sides<Reading>> visitor) {

    for (Side side : Stream.of(Side.values()).filter(each -> !wired.lacks(each)).toList()) {
      Endpoint endpoint = wired.endpoints().get(side);
      KeyScan scan = endpoint.store().scan(endpoint.dataset(), null);
      for (List<Key> page = scan.next(PAGE); !page.isEmpty(); page = scan.next(PAGE)) {
        List<Key> keys = endpoint.recordKeys(page);
        List<Key> unvisited = side == FIRST ? keys : absentFromFirst(keys);
        some(
            unvisited,
            (key, readings) -> {
              if (readings.first() instanceof Reading.Unreadable) {
                unreadable.add(key);
              }
              if (!isNoRecord(readings)) {

                visitor.accept(key, readings);
              }
            });
      }
    }
  }

  /** Visits those of some keys that are records of the mapping. */
  void records(List<Key> keys, BiConsumer<Key, Sides<Reading>> visitor) {
    some(
        keys,
        (key, readings) -> {
          if (!isNoRecord(readings)) {
            visitor.accept(key, readings);
          }
        });
  }

  /** A row outside the filter with no document, or a document of another kind with no row. */
  private boolean isNoRecord(Sides<Reading> readings) {
    Side rows = wired.mapping().columnSide();
    return readings.get(rows) instanceof Reading.Found row
        && (row.outside() || !row.content().exists())
        && readings.get(rows.other()) instanceof Reading.Found document
        && !document.content().exists();
  }

  void some(List<Key> keys, BiConsumer<Key, Sides<Reading>> visitor) {
    for (int done = 0; done < keys.size(); ) {
      Map<Key, Reading> first = read(FIRST, keys.subList(done, keys.size()));
      Map<Key, Reading> second = read(SECOND, keys.subList(done, done + first.size()));
      keys.subList(done, done + second.size())
          .forEach(
              key ->
                  visitor.accept(
                      key,
                      new Sides<>(
                          requireNonNull(first.get(key)), requireNonNull(second.get(key)))));
      done += second.size();
    }
  }

  private List<Key> absentFromFirst(List<Key> keys) {
    List<Key> absent = new ArrayList<>();
    for (int done = 0; done < keys.size(); ) {
      Map<Key, Reading> readings = read(FIRST, keys.subList(done, keys.size()));
      readings.forEach(
          (key, reading) -> {
            if (reading instanceof Reading.Found found
                ? !found.content().exists() && !found.departed()
                : !unreadable.contains(key)) {
              absent.add(key);
            }
          });
      done += readings.size();
    }
    return absent;
  }

  private Map<Key, Reading> read(Side side, List<Key> keys) {
    if (wired.lacks(side)) {
      return keys.stream().collect(Collectors.toMap(key -> key, key -> Reading.Found.ABSENT));
    }
    Map<Key, Reading> readings =
        wired.endpoints().get(side).readSome(keys.subList(0, Math.min(keys.size(), batchSize)));
    batchSize = Math.min(PAGE, 4 * readings.size());
    return readings;
  }
}
