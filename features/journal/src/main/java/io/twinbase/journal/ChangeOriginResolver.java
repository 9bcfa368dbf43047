package io.twinbase.journal;

import io.twinbase.spi.FeedEvent;
import java.util.Set;

/**
 * Names the store in which a change to a journal's source was made.
 *
 * @param source the store that holds the source
 * @param replicatedFrom the stores whose changes this sync writes to the source
 */
public record ChangeOriginResolver(String source, Set<String> replicatedFrom) {
  /**
   * Returns the name of the store in which a change was made, or an empty string if that cannot be
   * known.
   */
  String of(FeedEvent.Author author) {
    return switch (author) {
      case APPLICATION -> source;
      case THIS_SYNC -> replicatedFrom.size() == 1 ? replicatedFrom.iterator().next() : "";
      case UNKNOWN -> replicatedFrom.isEmpty() ? source : "";
    };
  }
}
