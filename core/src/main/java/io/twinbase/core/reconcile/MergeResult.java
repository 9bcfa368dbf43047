package io.twinbase.core.reconcile;

import java.util.List;

/** A record's next entry, and the conflicts that were settled on the way to it. */
public record MergeResult(RecordState state, List<Conflict> conflicts) {}
