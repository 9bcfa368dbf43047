package io.twinbase.mongodb;

import static org.assertj.core.api.Assertions.assertThat;

import org.bson.BsonTimestamp;
import org.junit.jupiter.api.Test;

final class MongoSnapshotTimesTest {
  private long head = 100;
  private final MongoSnapshotTimes times = new MongoSnapshotTimes(() -> head);

  private long snapshotAfterEventAt(long time) {
    times.noteEvent(new BsonTimestamp(time));
    return times.beginSnapshot().getValue();
  }

  @Test
  void replayedEventsDoNotTakeASnapshotBackBeforeTheSessionBegan() {
    assertThat(snapshotAfterEventAt(40)).isEqualTo(100);
    assertThat(snapshotAfterEventAt(60)).isEqualTo(100);
  }

  @Test
  void aLaterSnapshotReadsAtTheLastEventIfThereIsANewOne() {
    times.beginSnapshot();
    head = 200;

    assertThat(snapshotAfterEventAt(150)).isEqualTo(150);
    assertThat(times.beginSnapshot().getValue()).isEqualTo(200);
  }
}
