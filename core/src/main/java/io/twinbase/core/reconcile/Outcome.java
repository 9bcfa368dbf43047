package io.twinbase.core.reconcile;

import java.util.List;

/** A record's next entry, and the conflicts that were settled on the way to it. */
public record Outcome(Entry entry, List<Conflict> conflicts) {}
