package io.twinbase.kernel.merge;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The records that were inserted on each side in the last 30 seconds. Nearly all of them are never
 * looked up, so they are kept in plain lists, one for each batch.
 */
final class RecentInserts {
  private static final Duration WINDOW = Duration.ofSeconds(30);
  private static final int MAX_RECORDS = 100_000;

  private final Deque<Batch> batches = new ArrayDeque<>();
  private int records;

  private record Batch(MappingSide mappingSide, Instant readAt, List<Key> keys) {}

  void add(MappingSide mappingSide, Key key, Instant readAt) {
    if (records < MAX_RECORDS) {
      Batch last = batches.peekLast();
      if (last == null
          || !last.readAt().equals(readAt)
          || !last.mappingSide().equals(mappingSide)) {
        last = new Batch(mappingSide, readAt, new ArrayList<>());
        batches.add(last);
      }
      last.keys().add(key);
      records++;
    }
  }

  void forgetOld(Instant now) {
    while (!batches.isEmpty() && batches.getFirst().readAt().plus(WINDOW).isBefore(now)) {
      records -= batches.removeFirst().keys().size();
    }
  }

  Set<Key> of(MappingSide mappingSide) {
    return batches.stream()
        .filter(batch -> batch.mappingSide().equals(mappingSide))
        .flatMap(batch -> batch.keys().stream())
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }
}
