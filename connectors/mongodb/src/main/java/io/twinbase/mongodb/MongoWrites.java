package io.twinbase.mongodb;

import static io.twinbase.mongodb.DocumentUpdates.MAX_BYTES;

import com.mongodb.ReadConcern;
import com.mongodb.TransactionOptions;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.DeleteOneModel;
import com.mongodb.client.model.InsertOneModel;
import com.mongodb.client.model.WriteModel;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Value;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Receipt;
import io.twinbase.spi.Refusal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonMaximumSizeExceededException;
import org.bson.RawBsonDocument;

/**
 * A transaction on one collection. It is its own guard: a write to a document that has changed
 * since the transaction read it fails as a conflict. A put that changes nothing is not sent, so it
 * counts as made before any concurrent edit.
 */
final class MongoWrites implements DocumentStore.Writes {
  private final Dataset dataset;
  private final MongoCollection<BsonDocument> collection;
  private final Receipts receipts;
  private final ClientSession session;
  private final Faults faults;

  /** Each document as the writes so far will leave it. Empty for one that they delete. */
  private final Map<Key, Optional<RawBsonDocument>> current = new HashMap<>();

  private final List<WriteModel<BsonDocument>> writes = new ArrayList<>();

  MongoWrites(
      Dataset dataset, MongoCollection<BsonDocument> collection, Receipts receipts, Faults faults) {
    this.dataset = dataset;
    this.collection = collection;
    this.receipts = receipts;
    this.faults = faults;
    session = receipts.session();
    // One member's reads come from one snapshot at any read concern, and this one takes the newest.
    session.startTransaction(TransactionOptions.builder().readConcern(ReadConcern.LOCAL).build());
  }

  @Override
  public Map<Key, DocumentStore.Found> read(Collection<Key> keys) {
    return faults.inTransaction(
        () ->
            Documents.read(
                dataset,
                keys,
                filter -> collection.find(session, filter, RawBsonDocument.class),
                (key, stored) -> current.putIfAbsent(key, Optional.of(stored))));
  }

  @Override
  public Value.Struct put(Key key, Value.Struct body) {
    BsonDocument document = Documents.identified(dataset, key, body);
    if (!Documents.keyOf(dataset, document).equals(key)) {
      throw new Misfit("MongoDB cannot hold its key exactly as an _id");
    }
    RawBsonDocument encoded = DocumentUpdates.encode(document);
    int size = DocumentUpdates.sizeOf(encoded);
    if (size > MAX_BYTES) {
      throw new Misfit(
          "the document has " + size + " bytes, and MongoDB holds at most " + MAX_BYTES);
    }
    current
        .getOrDefault(key, Optional.empty())
        .map(stored -> new DocumentUpdates(byId(key), null).between(stored, encoded))
        .orElseGet(() -> Optional.of(new InsertOneModel<>(encoded)))
        .ifPresent(writes::add);
    current.put(key, Optional.of(encoded));
    return BsonValues.struct(document);
  }

  @Override
  public void delete(Key key) {
    writes.add(new DeleteOneModel<>(byId(key)));
    current.put(key, Optional.empty());
  }

  private BsonDocument byId(Key key) {
    return new BsonDocument(
        DocumentStore.ID, new BsonDocument("$eq", Documents.idOf(dataset, key)));
  }

  @Override
  public Receipt commit(long batch, byte[] body) {
    Receipt receipt =
        faults.inTransaction(
            () -> {
              try {
                if (!writes.isEmpty()) {
                  collection.bulkWrite(session, writes);
                }
              } catch (IllegalArgumentException | BsonMaximumSizeExceededException e) {
                // The driver's own check of names and sizes.

                throw new Refusal(Refusal.Kind.MISFIT, String.valueOf(e.getMessage()));
              }
              return receipts.stamp(batch, body);
            });
    return faults.inTransaction(() -> receipts.commit(receipt));
  }

  @Override
  public void close() {
    if (session.hasActiveTransaction()) {
      session.abortTransaction();
    }
  }
}
