package io.twinbase.records;

import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;

/** Some records of one mapping, which are written in one transaction with other such parts. */
public record BatchPart(
    RecordEndpoint endpoint,
    Map<Key, RecordWritePlan> writes,
    BatchWriteOutcomeCollector attempt,
    WriteContention contention) {
  public BatchPart(
      RecordEndpoint endpoint,
      Map<Key, RecordWritePlan> writes,
      BatchWriteOutcomeCollector attempt) {
    this(endpoint, writes, attempt, WriteContention.NONE);
  }

  /** Returns the part with only some of its records. */
  public BatchPart only(Predicate<Key> wanted) {
    Map<Key, RecordWritePlan> some = new LinkedHashMap<>(writes);
    some.keySet().removeIf(wanted.negate());
    return new BatchPart(endpoint, some, attempt, contention);
  }
}
