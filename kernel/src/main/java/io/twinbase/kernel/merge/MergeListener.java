package io.twinbase.kernel.merge;

import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.records.RecordReadResult;
import java.util.Collection;

/** Learns what the {@link ChangeMerger} reads and merges. */
public interface MergeListener {
  /** Receives a batch of records that have been read, before any of them is merged. */
  default void afterRead(MappingSide mappingSide, Collection<RecordReadResult> records) {}

  /** Runs after edits from this side have been merged. */
  default void afterMerge(MappingSide mappingSide) {}
}
