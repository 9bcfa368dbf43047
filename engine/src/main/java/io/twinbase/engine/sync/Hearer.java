package io.twinbase.engine.sync;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Links;
import io.twinbase.engine.ledger.Marks;

/** Takes what the feeds come to: into the ledger, or to the partitions. */
interface Hearer {
  void mark(Lane lane, Marks.Mark mark);

  /** Marks the records that have a link, and says whether any is known to. */
  boolean markLinked(Lane lane, Links.Link link, Marks.Mark mark);

  /** A record's row has another key now. It is marked too. */
  void rekeyed(Lane lane, Key record);

  /** A record's document has expired. It is marked too. */
  void expired(Lane lane, Key record);

  void rescan(Lane lane);

  /** The lane's rescan makes up for a broken feed, so the lane is not in sync until that ends. */
  void repairing(Lane lane);

  void wiped(Lane lane, String dataset);

  /**
   * A table may have another structure, or be a backup. The session has seen to that for itself.
   */
  default void doubted(Place table) {}
}
