package io.twinbase.mongodb;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.mongodb.ClientSessionOptions;
import com.mongodb.client.ClientSession;
import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import io.twinbase.core.Problem;
import io.twinbase.core.StoreOptions;
import io.twinbase.core.mapping.DocumentIdScheme;
import io.twinbase.core.mapping.DocumentValueCodec;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Index;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.spi.AfterImageCapableStore;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.ExpiryRule;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.GatewayCapableDocumentStore;
import io.twinbase.spi.GatewayDocumentQuery;
import io.twinbase.spi.Json;
import io.twinbase.spi.KeyScan;
import io.twinbase.spi.MultiCollectionStore;
import io.twinbase.spi.PollingFeed;
import io.twinbase.spi.SnapshotCapableStore;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.SyncedDatasets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/** A store in one database of a MongoDB replica set. */
final class MongoStore
    implements DocumentStore,
        AfterImageCapableStore,
        GatewayCapableDocumentStore,
        SnapshotCapableStore,
        MultiCollectionStore {
  private static final BsonDocument BY_ID = new BsonDocument(ID, new BsonInt32(1));

  private final StoreSettings settings;
  private final MongoClient client;
  private final MongoDatabase database;
  private final MongoErrorTranslator errorTranslator;
  private @Nullable MongoBatchCommitSession receiptSession;
  private final MongoSnapshotTimes times =
      new MongoSnapshotTimes(
          () ->
              hello().getDocument("lastWrite").getDocument("opTime").getTimestamp("ts").getValue());
  private @Nullable ClientSession heldSnapshot;

  /** The collections whose validators refuse the field by which documents are locked. */
  private final Set<String> unlockable = new HashSet<>();

  private boolean muted;
  private Set<String> imaged = Set.of();

  MongoStore(StoreSettings settings, MongoClient client, String database) {
    this.settings = settings;
    this.client = client;
    this.database = client.getDatabase(database);
    errorTranslator = new MongoErrorTranslator(settings);
  }

  private BsonDocument hello() {
    return errorTranslator.call(
        () -> database.runCommand(new BsonDocument("hello", new BsonInt32(1)), BsonDocument.class));
  }

  private MongoCollection<BsonDocument> collection(Dataset dataset) {
    return database.getCollection(dataset.name(), BsonDocument.class);
  }

  @Override
  public List<String> names() {
    return errorTranslator
        .call(
            () ->
                database
                    .listCollectionNames()
                    .filter(Filters.eq("type", "collection"))
                    .into(new ArrayList<>()))
        .stream()
        .filter(
            name -> !name.equals(MongoBatchCommitSession.COLLECTION) && !name.startsWith("system."))
        .sorted()
        .toList();
  }

  @Override
  public Map<String, String> unsupported() {
    return errorTranslator
        .call(
            () ->
                database
                    .listCollections()
                    .filter(Filters.ne("type", "collection"))
                    .into(new ArrayList<>()))
        .stream()
        .collect(
            Collectors.toMap(
                found -> found.getString("name"),
                found ->
                    found.getString("type").equals("view")
                        ? "a view"
                        : "a time series collection"));
  }

  @Override
  public boolean listsNumbersInOrder() {
    return true;
  }

  @Override
  public Instant now() {
    return Instant.ofEpochMilli(hello().getDateTime("localTime").getValue());
  }

  @Override
  public List<Problem> check(SyncedDatasets usage) {
    return new MongoPreflightChecker(settings, database, errorTranslator).check(usage, hello());
  }

  @Override
  public ChangeFeed watch(List<Dataset> datasets, @Nullable String position) {
    if (settings.options().capture() instanceof StoreOptions.Capture.Poll poll) {
      return new PollingFeed(
          settings,
          poll,
          new MongoPollingFieldReader(database, errorTranslator, poll.column(), this::now),
          datasets,
          position);
    }
    return new ChangeStreamFeed(
        database,
        errorTranslator,
        datasets,
        imaged,
        position,
        times,
        muted ? excludeOwnWrites() : Filters.empty(),
        imaged.isEmpty()
            ? session -> FeedEvent.Author.UNKNOWN
            : errorTranslator.call(receiptSession()::authors),
        new FeedSelfTestDocument(settings, database));
  }

  @Override
  public BatchReceipt fence() {
    return errorTranslator.call(receiptSession()::fence);
  }

  private MongoBatchCommitSession receiptSession() {
    if (receiptSession == null) {
      receiptSession =
          errorTranslator.call(() -> new MongoBatchCommitSession(settings, client, receiptHome()));
    }
    return receiptSession;
  }

  @Override
  public Optional<Problem> whyNoImages(String collection, List<Column> columns) {
    boolean keeps =
        errorTranslator.call(
                () ->
                    database
                        .listCollections()
                        .filter(
                            Filters.and(
                                Filters.eq("name", collection),
                                Filters.eq("options.changeStreamPreAndPostImages.enabled", true)))
                        .first())
            != null;
    String command =
        "db.runCommand({"
            + (names().contains(collection) ? "collMod" : "create")
            + ": "
            + Json.compact(new Value.Text(collection))
            + ", changeStreamPreAndPostImages: {enabled: true}})";
    return keeps
        ? Optional.empty()
        : Optional.of(
            Problem.setup(
                "Collection "
                    + settings.name()
                    + "."
                    + collection
                    + " has a journal, which needs change stream post-images, but the server does"
                    + " not keep them for this collection.",
                "On MongoDB 6.0 or later, run " + command + "."));
  }

  @Override
  public void showImages(Map<String, List<Column>> columns) {
    imaged = columns.keySet();
  }

  @Override
  public void ignoreOwnWrites() {
    muted = true;
  }

  /**
   * Returns a filter that excludes this sync's own writes, whose events cost the server more to
   * build than the writes themselves. The server applies the filter as it reads the oplog, unless
   * the filter is part of an {@code $or}.
   */
  private Bson excludeOwnWrites() {
    return Filters.ne(
        "lsid.id", receiptSession().session().getServerSession().getIdentifier().getBinary("id"));
  }

  /**
   * Scans in the order of the {@code _id} index, because {@code $gt} would skip IDs of other types.
   */
  @Override
  public KeyScan scan(Dataset dataset, @Nullable Key start) {
    return KeyScan.paged(
        start, (after, limit) -> read(session -> keysAfter(session, dataset, after, limit)));
  }

  private List<Key> keysAfter(
      ClientSession session, Dataset dataset, @Nullable Key after, int limit) {
    FindIterable<BsonDocument> find =
        collection(dataset)
            .find(session)
            .projection(BY_ID)
            .hint(BY_ID)
            .limit(limit + 1)
            .batchSize(limit + 1);
    if (after != null) {
      find.min(new BsonDocument(ID, MongoDocumentReader.idOf(dataset, after)));
    }
    return find
        .map(document -> MongoDocumentReader.keyOf(dataset, document))
        .into(new ArrayList<>())
        .stream()
        .filter(key -> !key.equals(after))
        .limit(limit)
        .toList();
  }

  @Override
  public long estimate(Dataset dataset) {
    return errorTranslator.call(collection(dataset)::estimatedDocumentCount);
  }

  @Override
  public Map<Key, ReadResult> read(Dataset dataset, Collection<Key> keys) {
    return read(
        session ->
            MongoDocumentReader.read(
                dataset,
                keys,
                filter -> collection(dataset).find(session, filter, RawBsonDocument.class)));
  }

  /** Reads in the held snapshot, or else reads the newest data and notes its time. */
  private <T> T read(Function<ClientSession, T> reading) {
    ClientSession snapshot = heldSnapshot;
    if (snapshot != null) {
      return errorTranslator.inSnapshot(() -> reading.apply(snapshot));
    }
    return errorTranslator.call(
        () -> {
          try (ClientSession session = client.startSession()) {
            T result = reading.apply(session);
            times.noteOperation(session);
            return result;
          }
        });
  }

  @Override
  public Optional<String> whyNoSnapshots() {
    return settings.options().capture().whyNoSnapshots();
  }

  // https://www.mongodb.com/docs/manual/reference/read-concern-snapshot/
  @Override
  public HeldSnapshot holdSnapshot(List<Dataset> datasets) {
    BsonTimestamp time = times.beginSnapshot();
    ClientSession session =
        client.startSession(ClientSessionOptions.builder().snapshot(true).build());
    session.setSnapshotTimestamp(time);
    heldSnapshot = session;
    return () -> {
      heldSnapshot = null;
      session.close();
    };
  }

  @Override
  public Writes begin(Dataset dataset) {
    return new MongoCollectionWrites(
        dataset,
        collection(dataset),
        new MongoWriteTransaction(
            requireNonNull(receiptSession, "the fence comes first"), errorTranslator, times),
        /* ownsTransaction= */ true);
  }

  @Override
  public void lock(Writes transaction, Collection<Key> keys) {
    if (!unlockable.contains(((MongoCollectionWrites) transaction).dataset.name())) {
      ((MongoCollectionWrites) transaction).lock(keys, unlockable::add);
    }
  }

  @Override
  public Writes join(Writes transaction, Dataset dataset) {
    return ((MongoCollectionWrites) transaction).join(dataset, collection(dataset));
  }

  @Override
  public DocumentValueCodec valueCodec() {
    return new BsonOnlyTypeCodec();
  }

  @Override
  public List<List<String>> uniqueIndexes(Dataset dataset) {
    return listIndexes(dataset).stream()
        .filter(MongoIndexConverter::isUnique)
        .map(index -> List.copyOf(index.getDocument("key").keySet()))
        .toList();
  }

  @Override
  public List<Index> indexes(Dataset dataset) {
    return MongoIndexConverter.read(listIndexes(dataset));
  }

  @Override
  public List<ExpiryRule> expiries(Dataset dataset) {
    BsonDocument found =
        errorTranslator.call(
            () ->
                database
                    .listCollections(BsonDocument.class)
                    .filter(
                        Filters.and(
                            Filters.eq("name", dataset.name()), Filters.eq("type", "collection")))
                    .first());
    return found == null
        ? List.of()
        : MongoExpiryRuleReader.of(found.getDocument("options"), listIndexes(dataset));
  }

  private List<BsonDocument> listIndexes(Dataset dataset) {
    return errorTranslator.call(
        () -> collection(dataset).listIndexes(BsonDocument.class).into(new ArrayList<>()));
  }

  @Override
  public void create(
      Dataset dataset, List<Index> indexes, List<DocumentIdScheme.Constant> constants) {
    if (!indexes.isEmpty()) {
      errorTranslator.call(
          () -> collection(dataset).createIndexes(MongoIndexConverter.models(indexes, constants)));
    }
  }

  @Override
  public Set<Key> existing(Dataset dataset, Collection<Key> keys) {
    return read(session ->
            MongoDocumentReader.read(
                dataset,
                keys,
                filter ->
                    collection(dataset)
                        .find(session, filter, RawBsonDocument.class)
                        .projection(BY_ID)))
        .keySet();
  }

  @Override
  public boolean hasReceipt() {
    return errorTranslator.call(
        () ->
            receiptHome()
                    .getCollection(MongoBatchCommitSession.COLLECTION)
                    .countDocuments(Filters.eq(ID, settings.writer()))
                > 0);
  }

  @Override
  public List<String> removeReceipt() {
    return errorTranslator.call(() -> MongoBatchCommitSession.remove(settings, receiptHome()));
  }

  private MongoDatabase receiptHome() {
    return client.getDatabase(
        requireNonNullElse(settings.options().receiptSchema(), database.getName()));
  }

  @Override
  public void close() {
    if (receiptSession != null) {
      receiptSession.session().close();
    }
    client.close();
  }

  @Override
  public Optional<String> whyInexact(ColumnType type) {
    return Optional.of("MongoDB's dates have only millisecond precision")
        .filter(unused -> type instanceof ColumnType.Timestamp timestamp && timestamp.digits() > 3);
  }

  @Override
  public Stream<Map.Entry<Key, ReadResult>> find(Dataset dataset, GatewayDocumentQuery query) {
    return new MongoGatewayQueryExecutor(client, database, errorTranslator).find(dataset, query);
  }

  @Override
  public boolean swapsAtomically() {
    return true;
  }

  @Override
  public Set<Integer> swap(List<Swap> swaps) {
    return new MongoGatewayQueryExecutor(client, database, errorTranslator).swap(swaps)
        ? IntStream.range(0, swaps.size()).boxed().collect(Collectors.toSet())
        : Set.of();
  }
}
