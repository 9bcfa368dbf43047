package io.twinbase.kernel.audit;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.merge.MassDeleteGuard;
import io.twinbase.ledger.RecordCountTable;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds back the rows that one audit pass finds outside their mapping's filter, until the pass has
 * counted them. A filter that reads another table matches nothing while that table is being
 * reloaded, and the audit must not remove every document for that.
 */
final class FilterEvictionGuard {
  private static final Logger LOG = LoggerFactory.getLogger(FilterEvictionGuard.class);
  // The next pass finds any further rows again.
  private static final int MAX_HELD = 100_000;

  private final MappingSide mappingSide;
  private final RecordCountTable recordCounts;
  private final List<Key> held = new ArrayList<>();
  private long found;
  private boolean warned;

  FilterEvictionGuard(MappingSide mappingSide, RecordCountTable recordCounts) {
    this.mappingSide = mappingSide;
    this.recordCounts = recordCounts;
  }

  void add(Key record) {
    if (found++ < MAX_HELD) {
      held.add(record);
    }
  }

  void reset() {
    held.clear();
    found = 0;
  }

  /** Returns the records that may lose their documents, or none if that would be a mass loss. */
  List<Key> release() {
    long known = found == 0 ? 0 : recordCounts.of(mappingSide.running().id());
    boolean tooMany = MassDeleteGuard.isMassLoss(found, known, MassDeleteGuard.MAX_PLAUSIBLE_LOSS);
    if (tooMany && !warned) {
      LOG.warn(
          "Mapping {}: {} of {} rows of {} no longer meet 'where', although they have not changed."
              + " Their documents stay, unless you remove them with 'twinbase verify --repair'",
          mappingSide.running().mapping().name(),
          found,
          known,
          mappingSide.place());
    }
    warned = tooMany;
    List<Key> released = tooMany ? List.of() : List.copyOf(held);
    reset();
    return released;
  }
}
