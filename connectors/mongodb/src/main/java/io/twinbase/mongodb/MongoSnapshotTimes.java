package io.twinbase.mongodb;

import com.mongodb.client.ClientSession;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.bson.BsonTimestamp;

/**
 * Chooses the cluster time at which a snapshot reads. That is the time of the change stream's last
 * event if possible, so that the engine need not wait for the stream. The stream reports that it
 * has passed a later time only with its next event, or when its request times out.
 */
final class MongoSnapshotTimes {
  private final LongSupplier head;
  private final AtomicLong lastEvent = new AtomicLong();

  /** The latest time that a read has seen, or at which a record was written. */
  private long lastSeen;

  private long ofSnapshot;

  /** {@code head} gives the cluster time of the server's last write. */
  MongoSnapshotTimes(LongSupplier head) {
    this.head = head;
  }

  long head() {
    return head.getAsLong();
  }

  /** The feed's thread calls this before it passes an event on. */
  void noteEvent(BsonTimestamp time) {
    lastEvent.set(time.getValue());
  }

  /** Keeps later snapshots from going back before a session's last operation. */
  void noteOperation(ClientSession session) {
    BsonTimestamp time = session.getOperationTime();
    if (time != null) {
      lastSeen = later(lastSeen, time.getValue());
    }
  }

  /**
   * Chooses the time of the next snapshot. The first snapshot reads at the server's last write,
   * because the stream may be replaying events from before what an earlier session read or wrote.
   * So does a snapshot without a new event, because the last event may be older than the history
   * that the server keeps.
   */
  BsonTimestamp beginSnapshot() {
    long event = lastEvent.getAndSet(0);
    long wanted = ofSnapshot == 0 || event == 0 ? head() : event;
    ofSnapshot = later(later(ofSnapshot, lastSeen), wanted);
    return new BsonTimestamp(ofSnapshot);
  }

  long ofSnapshot() {
    return ofSnapshot;
  }

  private static long later(long one, long other) {
    return Long.compareUnsigned(one, other) > 0 ? one : other;
  }
}
