package io.twinbase.engine.endpoint;

import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Links;
import io.twinbase.spi.FeedEvent;

/** Takes the records that changes concern. */
public interface Marker {
  /** The change is to the record's own row or document. */
  void record(Key key, FeedEvent.Change change);

  /** The change is to a row embedded in the record. */
  void parent(Key key, FeedEvent.Change change);

  /** Marks the records that have a link, and says whether there were any. */
  boolean linked(Links.Link link, FeedEvent.Change change);

  /** There is no telling which records changed. */
  void rescan();
}
