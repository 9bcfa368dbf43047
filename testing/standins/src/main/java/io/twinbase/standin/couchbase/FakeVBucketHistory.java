package io.twinbase.standin.couchbase;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;

/** The change history of one partition (vBucket), which DCP streams to consumers. */
final class FakeVBucketHistory {
  /**
   * A change to a document or to the manifest. Its sequence number is its position in the log,
   * counted from 1.
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Entry(int opcode, int collection, byte[] key, long cas, int event, byte[] value) {}

  /** A branch of the history, with the sequence number after which it began. */
  record FailoverEntry(long uuid, long from) {}

  final List<Entry> log = new ArrayList<>();

  /** The failover log, with the newest branch first. */
  final Deque<FailoverEntry> branches = new ArrayDeque<>();

  FakeVBucketHistory() {
    branch();
  }

  void branch() {
    branches.push(
        new FailoverEntry(ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE), log.size()));
  }

  /**
   * Returns the sequence number that a consumer must roll back to, or empty if its position is part
   * of this history.
   */
  OptionalLong rollback(long uuid, long lastReceived) {
    long end = log.size();
    for (FailoverEntry branch : branches) {
      if (branch.uuid() == uuid) {
        return lastReceived <= end ? OptionalLong.empty() : OptionalLong.of(end);
      }
      end = branch.from();
    }
    return uuid == 0 && lastReceived == 0 ? OptionalLong.empty() : OptionalLong.of(0);
  }

  byte[] failoverLog() {
    ByteBuffer bytes = ByteBuffer.allocate(16 * branches.size());
    branches.forEach(branch -> bytes.putLong(branch.uuid()).putLong(branch.from()));
    return bytes.array();
  }
}
