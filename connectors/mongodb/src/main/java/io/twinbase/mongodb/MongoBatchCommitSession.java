package io.twinbase.mongodb;

import static java.util.Objects.requireNonNull;

import com.mongodb.ClientSessionOptions;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.FindOneAndUpdateOptions;
import com.mongodb.client.model.PushOptions;
import com.mongodb.client.model.ReturnDocument;
import com.mongodb.client.model.Updates;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.StoreSettings;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/** Holds this writer's receipt, and the one session in which all the writer's transactions run. */
final class MongoBatchCommitSession {
  static final String COLLECTION = "_twinbase_receipts";

  private static final String SESSIONS = "session_ids";
  private static final int REMEMBERED_SESSIONS = 100;

  private final StoreSettings settings;
  private final MongoDatabase admin;
  private final MongoCollection<BsonDocument> receipts;
  private final Bson ownReceipt;
  private final ClientSession session;
  private long epoch;
  private long committedBatch;

  MongoBatchCommitSession(StoreSettings settings, MongoClient client, MongoDatabase database) {
    this.settings = settings;
    admin = client.getDatabase("admin");
    receipts = database.getCollection(COLLECTION, BsonDocument.class);
    ownReceipt = Filters.eq(DocumentStore.ID, settings.writer());
    session = client.startSession(ClientSessionOptions.builder().build());
  }

  static List<String> remove(StoreSettings settings, MongoDatabase database) {
    MongoCollection<BsonDocument> all = database.getCollection(COLLECTION, BsonDocument.class);
    all.deleteOne(new FeedSelfTestDocument(settings, database).filter());
    if (all.deleteOne(Filters.eq(DocumentStore.ID, settings.writer())).getDeletedCount() == 0) {
      return List.of();
    }
    if (all.countDocuments() > 0) {
      return List.of("its document in collection " + COLLECTION);
    }
    all.drop();
    return List.of("collection " + COLLECTION);
  }

  ClientSession session() {
    return session;
  }

  private BsonValue sessionId() {
    return session.getServerSession().getIdentifier().getBinary("id");
  }

  /**
   * Returns a function that tells this writer's sessions from others by their IDs. The receipt
   * remembers earlier sessions, because the feed may not yet have read what they wrote.
   */
  Function<@Nullable BsonDocument, FeedEvent.Author> authors() {
    Set<BsonValue> own = new HashSet<>(Set.of(sessionId()));
    BsonDocument receipt = receipts.find(ownReceipt).first();
    if (receipt != null) {
      own.addAll(receipt.getArray(SESSIONS, new BsonArray()));
    }
    FeedEvent.Author otherwise =
        settings.options().keepsReceipts()
            ? FeedEvent.Author.APPLICATION
            : FeedEvent.Author.UNKNOWN;
    return lsid ->
        lsid != null && own.contains(lsid.get("id")) ? FeedEvent.Author.THIS_SYNC : otherwise;
  }

  BatchReceipt fence() {
    if (!settings.options().keepsReceipts()) {
      return BatchReceipt.NONE;
    }

    // Kill the previous session, because a transaction that a killed process left open would lock
    // its documents for a minute.
    BsonDocument last = receipts.find(ownReceipt).first();
    if (last != null) {
      admin.runCommand(
          new BsonDocument("killSessions", new BsonArray(List.of(last.getDocument("session")))));
    }
    Bson raise =
        Updates.combine(
            Updates.inc("epoch", 1L),
            Updates.set("session", session.getServerSession().getIdentifier()),
            Updates.pushEach(
                SESSIONS, List.of(sessionId()), new PushOptions().slice(-REMEMBERED_SESSIONS)),
            Updates.setOnInsert("batch", 0L),
            Updates.setOnInsert("body", new BsonBinary(new byte[0])));
    BsonDocument receipt =
        requireNonNull(
            receipts.findOneAndUpdate(
                ownReceipt,
                raise,
                new FindOneAndUpdateOptions().upsert(true).returnDocument(ReturnDocument.AFTER)));
    epoch = receipt.getNumber("epoch").longValue();
    committedBatch = receipt.getNumber("batch").longValue();
    return new BatchReceipt(committedBatch, receipt.getBinary("body").getData());
  }

  /** Commits the open transaction, in which {@link #writeReceipt} has written the receipt. */
  BatchReceipt commit(BatchReceipt stamped) {
    session.commitTransaction();
    committedBatch = stamped.batch();
    return stamped;
  }

  /** Writes the receipt in the open transaction. */
  BatchReceipt writeReceipt(long batch, byte[] body) {
    if (!settings.options().keepsReceipts()) {
      return new BatchReceipt(batch, body);
    }
    Bson update =
        Updates.combine(Updates.set("batch", batch), Updates.set("body", new BsonBinary(body)));
    if (receipts
            .updateOne(
                session,
                Filters.and(
                    ownReceipt, Filters.eq("epoch", epoch), Filters.eq("batch", committedBatch)),
                update)
            .getMatchedCount()
        == 0) {
      throw BatchReceipt.fenced(
          settings,
          receipts.countDocuments(Filters.and(ownReceipt, Filters.gt("epoch", epoch))) > 0);
    }
    return new BatchReceipt(batch, body);
  }
}
