package io.twinbase.spi;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a feed can say. */
public sealed interface FeedEvent {
  /** About how many bytes of a record it holds. */
  default long weight() {
    return this instanceof Image image && image.after() != null ? Values.weight(image.after()) : 0;
  }

  /**
   * A row or document may have changed, at a time by the store's clock.
   *
   * @param columns the only columns that an update changed, or in a document the dotted paths; null
   *     if any may have changed
   * @param reinserted for a delete, whether the same transaction inserted the key again; see {@link
   *     ReinsertDetector}
   */
  record Change(
      String dataset,
      Key key,
      Kind kind,
      Instant at,
      @Nullable List<String> columns,
      boolean reinserted)
      implements FeedEvent {
    public Change(String dataset, Key key, Kind kind, Instant at) {
      this(dataset, key, kind, at, null, false);
    }

    public Change withColumns(@Nullable List<String> changed) {
      return changed == null ? this : new Change(dataset, key, kind, at, changed, reinserted);
    }
  }

  /**
   * A change that this writer's own transaction made before it called {@link Transaction#commit}
   * with that batch. A feed need not tell.
   */
  record OwnWrite(long batch, Change change) implements FeedEvent {}

  /** The document's delete, which is announced next, is an expiry. */
  record Expired(String dataset, Key key) implements FeedEvent {}

  /** Anything in a table or collection may have changed, its structure included. */
  record DatasetInvalidated(String dataset) implements FeedEvent {}

  /**
   * The computed columns of any row of a table may have changed, and nothing that is stored has.
   */
  record Recomputed(String dataset) implements FeedEvent {}

  /**
   * What a change, which is announced too, made of its row or document. See {@link
   * ChangeImageSource}.
   *
   * @param isNew whether it was not there before
   * @param after null if it is gone
   * @param position where the change stands in the store's log, for people
   */
  record Image(
      Change change, boolean isNew, Value.@Nullable Struct after, String position, Author author)
      implements FeedEvent {
    public Image(Change change, boolean isNew, Value.@Nullable Struct after, String position) {
      this(change, isNew, after, position, Author.UNKNOWN);
    }

    public Image by(Author other) {
      return new Image(change, isNew, after, position, other);
    }
  }

  /** Whose transaction made a change. A feed must tell this across restarts too, or not at all. */
  enum Author {
    /** Any client of the store but this sync. */
    APPLICATION,
    THIS_SYNC,
    UNKNOWN
  }

  /** A change has no image, though one is wanted. The reason completes "as...". */
  record ImageLost(String dataset, String reason) implements FeedEvent {}

  /** A part of the log is lost, so anything may have changed. The reason completes "as ...". */
  record HistoryLost(String reason) implements FeedEvent {}

  /** A table or collection was dropped, truncated or replaced. */
  record DatasetWiped(String dataset) implements FeedEvent {}

  /** A write of this writer's {@link ChangeFeed#sendHeartbeat} has come back through the feed. */
  record Heartbeat() implements FeedEvent {}

  /** A feed opened at this position would announce all that comes after this event. */
  record Position(String token) implements FeedEvent {}

  /** What is known of a change. */
  enum Kind {
    /** Inserted or updated, or not known. */
    TOUCHED,
    DELETED,
    /** The row now has another key, which is announced too. */
    REKEYED
  }
}
