package io.twinbase.mongodb;

import static java.util.Objects.requireNonNull;

import com.mongodb.MongoException;
import com.mongodb.client.ChangeStreamIterable;
import com.mongodb.client.MongoChangeStreamCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Aggregates;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Projections;
import com.mongodb.client.model.changestream.ChangeStreamDocument;
import com.mongodb.client.model.changestream.FullDocument;
import io.twinbase.core.schema.Dataset;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BSONException;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/**
 * A change feed that reads one change stream over the whole database. A position is a resume token.
 */
final class ChangeStreamFeed implements ChangeFeed {
  private static final Duration AWAIT = Duration.ofMillis(100);
  private static final String HISTORY_LOST =
      "its oplog no longer reaches back to the saved position";
  // InvalidResumeToken, ChangeStreamFatalError and ChangeStreamHistoryLost.
  private static final Set<Integer> CANNOT_RESUME = Set.of(260, 280, 286);

  // BSONObjectTooLarge, InvalidBSON and Overflow: the server cannot build an event, now or later.
  private static final Set<Integer> CANNOT_SEND = Set.of(10334, 22, 15);
  // An image of this size, plus the rest of its event, stays under the limit of 16 MB.
  private static final int LARGEST_IMAGE = 15 << 20;

  private final MongoDatabase database;
  private final MongoErrorTranslator errorTranslator;
  private final Map<String, Dataset> datasets = new LinkedHashMap<>();
  private final Set<String> watchedNames;
  private final MongoSnapshotTimes times;
  private final Set<String> imaged;
  private final Bson wanted;
  private final Function<@Nullable BsonDocument, FeedEvent.Author> authors;
  private final FeedSelfTestDocument heartbeat;
  private final Queue<FeedEvent> pending = new ArrayDeque<>();
  private volatile MongoChangeStreamCursor<ChangeStreamDocument<BsonDocument>> cursor;
  private String position = "";
  private boolean isPositionDue;
  private @Nullable BsonTimestamp lastEventTime;
  private final ChangeStreamBatchMeter batch = new ChangeStreamBatchMeter();
  private final ChangeStreamProgress progress = new ChangeStreamProgress();
  private volatile boolean closed;

  /**
   * Creates the feed. The server sends only the events that match {@code wanted}. {@code authors}
   * maps the session of an event's transaction to its author.
   */
  ChangeStreamFeed(
      MongoDatabase database,
      MongoErrorTranslator errorTranslator,
      List<Dataset> watched,
      Set<String> imaged,
      @Nullable String position,
      MongoSnapshotTimes times,
      Bson wanted,
      Function<@Nullable BsonDocument, FeedEvent.Author> authors,
      FeedSelfTestDocument heartbeat) {
    this.heartbeat = heartbeat;
    this.wanted = wanted;
    this.authors = authors;
    this.database = database;
    this.errorTranslator = errorTranslator;
    this.times = times;
    this.imaged = imaged;
    watched.forEach(dataset -> datasets.put(dataset.name(), dataset));
    watchedNames = Set.copyOf(datasets.keySet());
    datasets.put(FeedSelfTestDocument.RECEIPTS.name(), FeedSelfTestDocument.RECEIPTS);
    cursor = errorTranslator.call(() -> open(position));
  }

  private MongoChangeStreamCursor<ChangeStreamDocument<BsonDocument>> open(@Nullable String after) {
    progress.noteOpening(times.head());
    // Only a journal needs the documents themselves.
    List<Bson> pipeline =
        List.of(
            Aggregates.match(wanted),
            Aggregates.match(
                Filters.or(
                    Filters.in("ns.coll", watchedNames),
                    Filters.in("to.coll", watchedNames),
                    heartbeat.events(),
                    Filters.eq("operationType", "invalidate"))),
            Aggregates.project(
                Projections.fields(
                    Projections.include(
                        "operationType", "ns", "to", "documentKey", "clusterTime", "wallTime"),
                    Projections.computed(ChangedFieldPaths.FIELD, ChangedFieldPaths.EXPRESSION),
                    imaged.isEmpty()
                        ? new BsonDocument()
                        : Projections.fields(
                            Projections.include("lsid"),
                            Projections.computed("fullDocument", imageIfWanted())))));
    ChangeStreamIterable<BsonDocument> stream =
        database
            .watch(pipeline, BsonDocument.class)
            .maxAwaitTime(AWAIT.toMillis(), TimeUnit.MILLISECONDS)
            .batchSize(ChangeStreamBatchMeter.MAX_EVENTS);
    stream.fullDocument(imaged.isEmpty() ? FullDocument.DEFAULT : FullDocument.WHEN_AVAILABLE);
    if (after == null) {
      return stream.cursor();
    }
    if (!after.matches("82\\p{XDigit}{16,}")) {
      return reopenFromNow(HISTORY_LOST);
    }
    try {
      return stream.startAfter(new BsonDocument("_data", new BsonString(after))).cursor();
    } catch (RuntimeException e) {
      return reopenFromNow(whyCannotResume(e));
    }
  }

  private Document imageIfWanted() {
    Document wanted =
        new Document("$in", List.of("$ns.coll", new Document("$literal", List.copyOf(imaged))));
    Document fits =
        new Document("$lt", List.of(new Document("$bsonSize", "$fullDocument"), LARGEST_IMAGE));
    return new Document(
        "$cond", List.of(new Document("$and", List.of(wanted, fits)), "$fullDocument", "$$REMOVE"));
  }

  private MongoChangeStreamCursor<ChangeStreamDocument<BsonDocument>> reopenFromNow(String reason) {
    pending.add(new FeedEvent.HistoryLost(reason));
    return open(null);
  }

  /**
   * Returns the reason for lost history, if every attempt to resume would fail in the same way. Any
   * other fault is rethrown.
   */
  private static String whyCannotResume(RuntimeException fault) {
    int code = fault instanceof MongoException server ? server.getCode() : 0;
    if (CANNOT_RESUME.contains(code)) {
      return HISTORY_LOST;
    } else if (CANNOT_SEND.contains(code)
        || fault instanceof BSONException
        || fault.getCause() instanceof BSONException) {
      return "an event of its change stream cannot be decoded";
    }
    throw fault;
  }

  @Override
  public void awaitEvents(Consumer<FeedEvent> sink) {
    try {
      next(sink);
    } catch (MongoException | IllegalStateException e) {
      if (!closed) {
        throw e instanceof MongoException fault ? errorTranslator.problem(fault) : e;
      }
    }
  }

  private void next(Consumer<FeedEvent> sink) {
    while (!pending.isEmpty()) {
      sink.accept(pending.remove());
    }
    BsonDocument tokenBefore = cursor.getResumeToken();
    ChangeStreamDocument<BsonDocument> change;
    try {
      change = cursor.tryNext();
    } catch (RuntimeException e) {
      String reason = whyCannotResume(e);
      cursor.close();
      cursor = reopenFromNow(reason);
      return;
    }
    if (change != null) {
      if (isPositionDue
          && tokenBefore != null
          && !Objects.equals(change.getClusterTime(), lastEventTime)) {
        announce(tokenBefore.getString("_data").getValue(), sink);
      }
      lastEventTime = change.getClusterTime();
      Optional.ofNullable(lastEventTime).ifPresent(times::noteEvent);
      List<FeedEvent> events = decode(change);
      batch.add(events);
      events.stream().flatMap(event -> heartbeat.recognise(event).stream()).forEach(sink);
    }
    BsonDocument token = cursor.getResumeToken();
    if (token != null && cursor.available() == 0) {
      advance(token.getString("_data").getValue(), batch.finish(), sink);
    }
    if (change != null && "invalidate".equals(change.getOperationTypeString())) {
      announce(change.getResumeToken().getString("_data").getValue(), sink);
      cursor.close();
      cursor = open(position);
    }
  }

  private void announce(String token, Consumer<FeedEvent> sink) {
    isPositionDue = false;
    if (!token.equals(position)) {
      position = token;
      sink.accept(new FeedEvent.Position(token));
    }
  }

  /**
   * A full batch may end within a transaction, so its position waits for that transaction's end.
   */
  private void advance(String token, boolean isAtEnd, Consumer<FeedEvent> sink) {
    isPositionDue = true;
    if (isAtEnd) {
      announce(token, sink);
    }
    // A token is a type byte followed by its cluster time.
    progress.noteBatch(Long.parseUnsignedLong(token.substring(2, 18), 16), isAtEnd);
  }

  /**
   * Decodes an event. An event that cannot be decoded would fail again after a restart, so it is
   * reported as lost history, which causes a reconciliation scan.
   */
  private List<FeedEvent> decode(ChangeStreamDocument<BsonDocument> change) {
    try {
      return eventsOf(change);
    } catch (RuntimeException e) {
      return List.of(
          new FeedEvent.HistoryLost(
              "an event of its change stream cannot be decoded ("
                  + e.getClass().getSimpleName()
                  + ")"));
    }
  }

  private List<FeedEvent> eventsOf(ChangeStreamDocument<BsonDocument> change) {
    Dataset dataset =
        change.getNamespace() == null
            ? null
            : datasets.get(change.getNamespace().getCollectionName());
    BsonDocument id = change.getDocumentKey();
    if (dataset != null && id != null) {
      Instant at =
          change.getWallTime() != null
              ? Instant.ofEpochMilli(change.getWallTime().getValue())
              : Instant.ofEpochSecond(requireNonNull(change.getClusterTime()).getTime());
      FeedEvent.Kind kind =
          "delete".equals(change.getOperationTypeString())
              ? FeedEvent.Kind.DELETED
              : FeedEvent.Kind.TOUCHED;
      FeedEvent.Change announced =
          new FeedEvent.Change(
                  dataset.name(),
                  MongoDocumentReader.keyOf(dataset, id),
                  kind,
                  at,
                  clusterTime(change))
              .withColumns(ChangedFieldPaths.of(change));
      return imaged.contains(dataset.name())
          ? List.of(announced, imageOf(announced, change))
          : List.of(announced);
    }
    // Any other event is a drop, or a rename from or onto a watched collection.
    return Stream.of(change.getNamespace(), change.getDestinationNamespace())
        .filter(
            name ->
                name != null
                    && name.getDatabaseName().equals(database.getName())
                    && watchedNames.contains(name.getCollectionName()))
        .<FeedEvent>map(name -> new FeedEvent.DatasetWiped(name.getCollectionName()))
        .toList();
  }

  private FeedEvent imageOf(FeedEvent.Change announced, ChangeStreamDocument<BsonDocument> change) {
    BsonDocument after = change.getFullDocument();
    if (after == null && announced.kind() != FeedEvent.Kind.DELETED) {
      return new FeedEvent.ImageLost(
          announced.dataset(),
          "the server has no post-image of an updated document, or the post-image is larger than 15"
              + " MiB");
    }
    return new FeedEvent.Image(
        announced,
        "insert".equals(change.getOperationTypeString()),
        after == null ? null : BsonValueCodec.struct(after),
        clusterTime(change),
        authors.apply(change.getLsid()));
  }

  /** All events of a transaction have the cluster time of its commit, which therefore names it. */
  private static String clusterTime(ChangeStreamDocument<BsonDocument> change) {
    BsonTimestamp time = requireNonNull(change.getClusterTime());
    return time.getTime() + "," + time.getInc();
  }

  @Override
  public BooleanSupplier barrier() {
    return progress.barrierAt(times.head());
  }

  @Override
  public BooleanSupplier snapshotBarrier() {
    return progress.barrierAt(times.ofSnapshot());
  }

  @Override
  public boolean sendHeartbeat() {
    return errorTranslator.call(heartbeat::send);
  }

  @Override
  public void close() {
    closed = true;
    cursor.close();
  }
}
