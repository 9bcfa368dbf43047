package io.twinbase.kernel.transaction;

import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.ledger.Ledger;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps in the ledger whether each side's transactions are being applied in parts, so that {@code
 * status} can tell. The ledger is committed before each batch, so it tells before any part arrives.
 */
public final class ConsistencyReporter {
  private static final Logger LOG = LoggerFactory.getLogger(ConsistencyReporter.class);

  private final Ledger ledger;
  private final Set<TransactionFlow> logged = new HashSet<>();
  private final Map<MappingSide, Optional<String>> reported = new HashMap<>();

  public ConsistencyReporter(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Makes a flow go on as the last session left it. */
  public void restore(TransactionFlow flow) {
    Optional<String> reason = reasonOf(flow.sides().get(0));
    if (reason.equals(Optional.of(PartialApplyReason.BACKLOG.text()))) {
      flow.fallBack(PartialApplyReason.BACKLOG);
    } else if (reason.isPresent()) {
      flow.markInconsistent(
          PartialApplyReason.withText(reason.get()).orElse(PartialApplyReason.SCAN));
    }
  }

  public void report(TransactionFlow flow) {
    Optional<String> reason = flow.partialApplyReason().map(PartialApplyReason::text);
    flow.sides().forEach(side -> report(side, reason));
    // A copy, a scan and a pause have their own lines in the log.
    if (flow.hasFallenBack() && logged.add(flow)) {
      LOG.info(
          "Transactions from {} to {} are applied in parts for now, because {}",
          flow.source(),
          flow.target(),
          reason.orElseThrow());
    } else if (reason.isEmpty() && logged.remove(flow)) {
      LOG.info("Transactions from {} to {} are applied whole again", flow.source(), flow.target());
    }
  }

  public void report(MappingSide source, Optional<String> reason) {
    if (!reasonOf(source).equals(reason)) {
      ledger.partialFlows().put(source.id(), reason);
      reported.put(source, reason);
    }
  }

  private Optional<String> reasonOf(MappingSide source) {
    return reported.computeIfAbsent(source, unused -> ledger.partialFlows().reason(source.id()));
  }
}
