package io.twinbase.api;

import io.twinbase.engine.report.ConflictReport;

/**
 * Decides how to resolve open conflicts. With {@code conflicts: manual}, every conflict is open.
 */
@FunctionalInterface
public interface Merger {
  /**
   * Chooses a resolution. This method is called again if a side changes before the choice has been
   * applied.
   */
  Choice merge(ConflictReport conflict);
}
