package io.twinbase.engine.ledger;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import io.twinbase.spi.Feed;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the feeds come to, once their changes have been traced to records. */
public sealed interface Tiding {
  /** A record has to be read. {@code row} is its row's key, if its id does not lead there. */
  record Marked(int lane, Marks.Mark mark, @Nullable Key row) implements Tiding {}

  /** The records that have a link have to be read. */
  record Linked(int lane, Links.Link link, Marks.Mark mark) implements Tiding {}

  /** A record's row has another key now. */
  record Rekeyed(int lane, Key key) implements Tiding {}

  /** A record's document has expired. */
  record Expired(int lane, Key key) implements Tiding {}

  /** All records have to be read. */
  record Rescan(int lane) implements Tiding {}

  /** The lane's feed was broken, so the rescan that came before this is a repair. */
  record Repairing(int lane) implements Tiding {}

  /** A table or collection of a lane was dropped, truncated or replaced. */
  record Wiped(int lane, String dataset) implements Tiding {}

  /** A store was restored from a backup. */
  record Rewound(int lane) implements Tiding {}

  /** A table may have another structure, or be a backup. */
  record Doubted(Place table) implements Tiding {}

  /**
   * All has been told that some stores had committed when a barrier was drawn; see {@link Board}.
   *
   * @param stores each with what its feed leaves to be looked for
   */
  record Passed(long barrier, Map<String, Optional<Feed.Sweep>> stores) implements Tiding {}
}
