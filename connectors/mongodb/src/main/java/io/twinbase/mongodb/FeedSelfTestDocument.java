package io.twinbase.mongodb;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.ReplaceOptions;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.StoreSettings;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.conversions.Bson;

/**
 * The self-test of {@link ChangeStreamFeed}: a document that is inserted beside the receipt and
 * deleted again. The change stream decodes its events like those of a mapped collection.
 *
 * <p>The heartbeat is not a field of the receipt, because writing the receipt would abort a batch's
 * open transaction. The heartbeat also stays out of the receipt's session, which a muted feed
 * leaves out.
 */
record FeedSelfTestDocument(StoreSettings settings, MongoDatabase database) {
  static final Dataset RECEIPTS =
      new Dataset(
          MongoBatchCommitSession.COLLECTION,
          List.of(new Column(DocumentStore.ID, new ColumnType.Characters(ColumnType.UNLIMITED))));

  private String id() {
    return settings.writer() + "/heartbeat";
  }

  /** Matches the document, which a process that was killed during a heartbeat leaves behind. */
  Bson filter() {
    return Filters.eq(DocumentStore.ID, id());
  }

  /** Matches the document's change events, so that the server sends no real receipt. */
  Bson events() {
    return Filters.and(Filters.eq("ns.coll", RECEIPTS.name()), Filters.eq("documentKey._id", id()));
  }

  /** Returns false if there are no receipts in the database that the change stream follows. */
  boolean send() {
    String home = settings.options().receiptSchema();
    if (!settings.options().keepsReceipts() || (home != null && !home.equals(database.getName()))) {
      return false;
    }
    MongoCollection<BsonDocument> receipts =
        database.getCollection(RECEIPTS.name(), BsonDocument.class);
    receipts.replaceOne(filter(), new BsonDocument(), new ReplaceOptions().upsert(true));
    receipts.deleteOne(filter());
    return true;
  }

  /** Turns the document's delete into a heartbeat, and drops its insert. Other events pass. */
  Optional<FeedEvent> recognise(FeedEvent event) {
    if (!(event instanceof FeedEvent.Change change) || !change.dataset().equals(RECEIPTS.name())) {
      return Optional.of(event);
    }
    return change.kind() == FeedEvent.Kind.DELETED
            && change.key().equals(Key.of(new Value.Text(id())))
        ? Optional.of(new FeedEvent.Heartbeat())
        : Optional.empty();
  }
}
