package io.twinbase.kernel.scan;

import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.metrics.ProgressListener;
import java.util.List;

/** Tells a {@link ProgressListener} how far the initial copies have come. */
public final class CopyProgressReporter {
  private final ReconciliationScanner scanner;
  private final MappingRegistry registry;
  private final ProgressListener progress;
  private long toCopy;

  public CopyProgressReporter(
      ReconciliationScanner scanner, MappingRegistry registry, ProgressListener progress) {
    this.scanner = scanner;
    this.registry = registry;
    this.progress = progress;
  }

  /**
   * Updates the total. This runs before a turn, so that the total includes what the turn copies.
   */
  public void measure(List<MappingSide> working) {
    toCopy = Math.max(toCopy, scanner.remainingRecords(working));
  }

  public void report() {
    if (toCopy > 0) {
      long left = scanner.remainingRecords(registry.activeSides());
      if (left == 0 && scanner.remainingRecords(registry.sides().toList()) > 0) {
        progress.paused();
      } else {
        progress.copied(Math.max(0, toCopy - left), toCopy);
      }
      toCopy = left == 0 ? 0 : toCopy;
    }
  }
}
