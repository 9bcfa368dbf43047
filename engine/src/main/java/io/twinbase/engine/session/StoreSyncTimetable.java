package io.twinbase.engine.session;

import static java.util.Objects.requireNonNull;

import io.twinbase.config.Config;
import io.twinbase.config.CronSchedule;
import io.twinbase.kernel.mapping.RunningMapping;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Tracks when each store that has a schedule is next due to be synced. */
final class StoreSyncTimetable {
  private final Map<String, CronSchedule> schedules = new HashMap<>();
  private final Map<String, Instant> next = new HashMap<>();

  StoreSyncTimetable(Config config, Instant now) {
    config
        .stores()
        .forEach(
            store ->
                Optional.ofNullable(store.schedule())
                    .ifPresent(schedule -> schedules.put(store.name(), schedule)));
    schedules.keySet().forEach(store -> plan(store, now));
  }

  private void plan(String store, Instant now) {
    next.put(store, requireNonNull(schedules.get(store)).after(now).orElse(Instant.MAX));
  }

  /** Returns the stores that are due, and schedules their next run. */
  Set<String> takeDue(Instant now) {
    Set<String> due =
        next.entrySet().stream()
            .filter(store -> !store.getValue().isAfter(now))
            .map(Map.Entry::getKey)
            .collect(Collectors.toSet());
    due.forEach(store -> plan(store, now));
    return due;
  }

  /** Whether a mapping is worked on while some stores are due. */
  boolean admits(RunningMapping running, Set<String> due) {
    if (schedules.isEmpty()) {
      return true;
    }
    List<String> stores = running.status().spec().stores();
    return Collections.disjoint(stores, schedules.keySet()) || !Collections.disjoint(stores, due);
  }
}
