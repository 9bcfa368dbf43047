package io.twinbase.engine.report;

import io.twinbase.config.Config;
import io.twinbase.ledger.FeedFault;
import io.twinbase.ledger.Ledger;
import java.util.List;

/**
 * Whether the change feeds can be trusted. Unlike a {@link Status} it counts nothing, so a probe
 * can ask for it often.
 *
 * @param repairing the mappings with missed changes that have yet to reach the other side
 */
public record FeedHealth(List<FeedFault> faults, List<String> repairing) {
  public static FeedHealth of(Config config, Ledger ledger) {
    return new FeedHealth(faultsOf(config, ledger), ledger.audits().repairingMappings());
  }

  /** The fault of a store that has left the configuration no longer matters. */
  static List<FeedFault> faultsOf(Config config, Ledger ledger) {
    return ledger.feedFaults().all().stream()
        .filter(fault -> config.usedStores().contains(fault.store()))
        .toList();
  }
}
