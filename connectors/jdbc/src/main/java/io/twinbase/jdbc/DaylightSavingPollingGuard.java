package io.twinbase.jdbc;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.LocalTimeConverter;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.util.function.Supplier;

/**
 * Keeps the polling of a column of local times from missing changes when daylight saving time ends.
 * The stamps then go back by an hour, so new stamps can fall below a lower bound that lies in the
 * repeated hour.
 */
final class DaylightSavingPollingGuard {
  private final ZoneId zone;
  private final Supplier<Instant> clock;
  private Instant pollsAfterTheHourSince = Instant.MAX;

  DaylightSavingPollingGuard(Column stamp, Supplier<Instant> clock) {
    zone = LocalTimeConverter.zoneOf(stamp.type());
    this.clock = clock;
  }

  /**
   * Returns the lower bound to poll from. A bound in the repeated hour is lowered to the start of
   * that hour, from when the clocks go back until polling has run for another hour after its end.
   */
  Value lower(Value floor) {
    if (!(floor instanceof Value.Time time)) {
      return floor;
    }
    ZoneOffsetTransition change =
        zone.getRules().getTransition(LocalDateTime.ofInstant(time.value(), zone));
    if (change == null) {
      return floor;
    }
    Instant now = clock.get();
    Instant start = change.getInstant().plus(change.getDuration());
    Instant end = change.getInstant().minus(change.getDuration());
    if (!now.isAfter(end)) {
      pollsAfterTheHourSince = Instant.MAX;
    } else if (now.isBefore(pollsAfterTheHourSince)) {
      pollsAfterTheHourSince = now;
    }
    boolean isOver = now.plus(change.getDuration()).isAfter(pollsAfterTheHourSince);
    return now.isBefore(change.getInstant()) || isOver
        ? floor
        : new Value.Time(start.minusSeconds(1));
  }
}
