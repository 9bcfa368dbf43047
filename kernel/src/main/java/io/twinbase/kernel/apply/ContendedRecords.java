package io.twinbase.kernel.apply;

import io.twinbase.core.record.RecordContent;
import io.twinbase.core.value.Key;
import io.twinbase.ledger.TargetRecord;
import io.twinbase.records.WriteContention;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Remembers the records of a flow that applications keep locking or editing in the target, and
 * decides how long the rest of their transactions waits for them.
 */
final class ContendedRecords {
  /** How long a transaction waits for a record whose write keeps being stale. */
  static final Duration EDIT_TIMEOUT = Duration.ofSeconds(2);

  /** How long a transaction waits for a record that Twinbase cannot lock. */
  private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(30);

  /** A record that has not failed for this long has a fresh start. */
  private static final Duration MEMORY = Duration.ofSeconds(5);

  /** The wait before a retry is this fraction of the time for which the record has been failing. */
  private static final int BACKOFF_DIVISOR = 60;

  private final Map<TargetRecord, Contention> records = new HashMap<>();

  /** What becomes of a record that has failed again. */
  enum Verdict {
    WAIT,
    /** The record is so busy that waiting would starve the others. */
    LEAVE_OUT,
    /** One transaction of an application has kept the record locked. */
    PARK
  }

  private static final class Contention {
    final Instant since;
    Instant retryAt;
    boolean wasStale;

    /** The target's last-read version at the last failure, and how often that has changed. */
    RecordContent lastRead;

    int edits;

    Contention(Instant since, RecordContent lastRead) {
      this.since = since;
      this.lastRead = lastRead;
      retryAt = since;
    }
  }

  Verdict verdict(TargetRecord record, Instant now) {
    Contention contention = records.get(record);
    if (contention == null
        || now.isBefore(contention.since.plus(contention.wasStale ? EDIT_TIMEOUT : LOCK_TIMEOUT))) {
      return Verdict.WAIT;
    }
    return contention.wasStale || contention.edits > 0 ? Verdict.LEAVE_OUT : Verdict.PARK;
  }

  /**
   * Notes a failed attempt, and returns whether the record has just begun to wait for long.
   *
   * @param lastRead the record's last-read version in the target
   */
  boolean noteFailure(TargetRecord record, RecordContent lastRead, boolean stale, Instant now) {
    Contention contention =
        records.computeIfAbsent(record, unused -> new Contention(now, lastRead));
    contention.wasStale |= stale;
    contention.edits += contention.lastRead.sameAs(lastRead) ? 0 : 1;
    contention.lastRead = lastRead;
    Instant longWait = contention.since.plus(EDIT_TIMEOUT);
    boolean waitedLong = !contention.retryAt.isBefore(longWait);
    contention.retryAt =
        now.plus(Duration.between(contention.since, now).dividedBy(BACKOFF_DIVISOR));
    return !waitedLong && !contention.retryAt.isBefore(longWait);
  }

  /** Delays a record's next attempt, although the record is neither locked nor stale. */
  void postpone(TargetRecord record, RecordContent lastRead, Instant until) {
    records.put(record, new Contention(until, lastRead));
  }

  /** Empty for a record that is not contended. */
  Optional<Instant> retryAt(TargetRecord record) {
    return Optional.ofNullable(records.get(record)).map(contention -> contention.retryAt);
  }

  /** Describes the contention for some writes to one side. */
  WriteContention of(List<QueuedWrite> writes) {
    if (isEmpty()) {
      return WriteContention.NONE;
    }
    Map<Key, Integer> edits = new LinkedHashMap<>();
    for (QueuedWrite write : writes) {
      Optional.ofNullable(records.get(write.record()))
          .ifPresent(its -> edits.put(write.key(), its.edits));
    }
    return new WriteContention(
        !edits.isEmpty(),
        edits.entrySet().stream()
            .filter(each -> each.getValue() > 0)
            .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
            .map(Map.Entry::getKey)
            .toList());
  }

  boolean isEmpty() {
    return records.isEmpty();
  }

  void forget(TargetRecord record) {
    records.remove(record);
  }

  void forgetOld(Instant now) {
    records.values().removeIf(contention -> contention.retryAt.plus(MEMORY).isBefore(now));
  }
}
