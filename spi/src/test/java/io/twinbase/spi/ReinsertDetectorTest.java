package io.twinbase.spi;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class ReinsertDetectorTest {
  @ParameterizedTest
  @CsvSource({
    "DELETED:1 DELETED:2 TOUCHED:1, +--",
    "TOUCHED:1 DELETED:1, --",
    "DELETED:1 TOUCHED:1 DELETED:1, +--",
    "DELETED:1 REKEYED:2 TOUCHED:1 TOUCHED:1, ----"
  })
  void onlyADeleteThatAnInsertFollowsIsFlagged(String changes, String flags) {
    List<FeedEvent> events = new ArrayList<>();
    for (String change : changes.split(" ", -1)) {
      String[] parts = change.split(":", -1);
      events.add(
          new FeedEvent.Change(
              "t",
              Key.of(Integer.parseInt(parts[1])),
              FeedEvent.Kind.valueOf(parts[0]),
              Instant.EPOCH));
    }
    ReinsertDetector.flag(events);
    assertThat(events)
        .map(event -> ((FeedEvent.Change) event).reinserted() ? "+" : "-")
        .containsExactly(flags.split("", flags.length()));
  }
}
