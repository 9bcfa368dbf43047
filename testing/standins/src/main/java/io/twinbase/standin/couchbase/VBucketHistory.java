package io.twinbase.standin.couchbase;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;

/** The history of one partition, which DCP streams. */
final class VBucketHistory {
  /** A change to a document, or to the manifest. Its number is its place in the log, from 1. */
  @SuppressWarnings("ArrayRecordComponent")
  record Entry(int opcode, int collection, byte[] key, long cas, int event, byte[] value) {}

  /** A branch of the history, and the change after which it began. */
  record FailoverEntry(long uuid, long from) {}

  final List<Entry> log = new ArrayList<>();

  /** The newest is first. */
  final Deque<FailoverEntry> branches = new ArrayDeque<>();

  VBucketHistory() {
    branch();
  }

  void branch() {
    branches.push(
        new FailoverEntry(ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE), log.size()));
  }

  /** Where a consumer has to go back to, if what it has heard is not of this history. */
  OptionalLong rollback(long uuid, long heard) {
    long end = log.size();
    for (FailoverEntry branch : branches) {
      if (branch.uuid() == uuid) {
        return heard <= end ? OptionalLong.empty() : OptionalLong.of(end);
      }
      end = branch.from();
    }
    return uuid == 0 && heard == 0 ? OptionalLong.empty() : OptionalLong.of(0);
  }

  byte[] failoverLog() {
    ByteBuffer bytes = ByteBuffer.allocate(16 * branches.size());
    branches.forEach(branch -> bytes.putLong(branch.uuid()).putLong(branch.from()));
    return bytes.array();
  }
}
