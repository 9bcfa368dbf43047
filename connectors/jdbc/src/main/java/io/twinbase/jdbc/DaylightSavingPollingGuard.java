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
 * Keeps the polling of one column of local times from missing changes when summer time ends. The
 * stamps then go back by an hour, and so fall below a floor that lies in that hour.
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
   * The floor to poll from. That is the start of the repeated hour, from when the clocks go back
   * until polls have gone on for another hour after its end.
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
