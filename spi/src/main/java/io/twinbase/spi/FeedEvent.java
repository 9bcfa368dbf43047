package io.twinbase.spi;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An event that a {@link ChangeFeed} emits. */
public sealed interface FeedEvent {
  /** Estimates how many bytes of record data this event holds. */
  default long estimatedBytes() {
    return this instanceof Image image && image.after() != null
        ? Values.estimatedBytes(image.after())
        : 0;
  }

  /**
   * A row or document may have changed, at a time by the store's clock.
   *
   * @param columns the only columns that an update changed, or in a document the dotted paths; null
   *     if any may have changed
   * @param reinserted for a delete, whether the same transaction inserted the key again; see {@link
   *     ReinsertDetector}
   * @param transaction names the transaction that made the change, or is null if the feed cannot
   *     tell. A feed that knows only where some transactions end gives one name to all the changes
   *     between two such ends
   */
  record Change(
      String dataset,
      Key key,
      Kind kind,
      Instant at,
      @Nullable List<String> columns,
      boolean reinserted,
      @Nullable String transaction)
      implements FeedEvent {
    public Change(String dataset, Key key, Kind kind, Instant at) {
      this(dataset, key, kind, at, null);
    }

    public Change(String dataset, Key key, Kind kind, Instant at, @Nullable String transaction) {
      this(dataset, key, kind, at, null, false, transaction);
    }

    public Change withColumns(@Nullable List<String> changed) {
      return changed == null
          ? this
          : new Change(dataset, key, kind, at, changed, reinserted, transaction);
    }
  }

  /**
   * A change that this writer's own transaction made before it called {@link Transaction#commit}
   * with that batch. A feed may report such a change as an ordinary one instead.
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
   * The after-image of a row or document, whose change is also reported separately. See {@link
   * AfterImageCapableStore}.
   *
   * @param isNew whether the row or document did not exist before
   * @param after the new content, or null after a delete
   * @param position the change's position in the store's log, for display to users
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

  /**
   * Whose transaction made a change. A feed must either report this reliably across restarts, or
   * always report it as unknown.
   */
  enum Author {
    /** Any client of the store other than this sync. */
    APPLICATION,
    THIS_SYNC,
    UNKNOWN
  }

  /** A change has no image, though one is wanted. The reason completes "as...". */
  record ImageLost(String dataset, String reason) implements FeedEvent {}

  /**
   * A part of the store's change history is lost, so anything may have changed. The reason
   * completes "as ...".
   */
  record HistoryLost(String reason) implements FeedEvent {}

  /** A table or collection was dropped, truncated or replaced. */
  record DatasetWiped(String dataset) implements FeedEvent {}

  /** A write of this writer's {@link ChangeFeed#sendHeartbeat} has come back through the feed. */
  record Heartbeat() implements FeedEvent {}

  /**
   * A checkpoint. A feed that is opened at this position reports every change that follows this
   * event.
   */
  record Position(String token) implements FeedEvent {}

  /** The kind of a change, as far as the feed knows it. */
  enum Kind {
    /** The record was inserted or updated, or the kind of change is unknown. */
    TOUCHED,
    DELETED,
    /** The row now has another key, which is announced too. */
    REKEYED
  }
}
