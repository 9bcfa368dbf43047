package io.twinbase.mongodb;

import static io.twinbase.mongodb.MongoUpdateOrReplacePlanner.MAX_BYTES;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.MongoWriteException;
import com.mongodb.bulk.BulkWriteError;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.DeleteOneModel;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.InsertOneModel;
import com.mongodb.client.model.Updates;
import com.mongodb.client.model.WriteModel;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.StoreRefusedException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.bson.BsonDocument;
import org.bson.BsonMaximumSizeExceededException;
import org.bson.RawBsonDocument;
import org.bson.conversions.Bson;

/**
 * A transaction's reads and writes in one collection. They need no version check, because MongoDB
 * reports a write conflict if a document has changed since the transaction read it. A put that
 * changes nothing is not sent, so it is ordered before any concurrent edit.
 */
final class MongoCollectionWrites implements DocumentStore.Writes {
  private static final String LOCK = "_twinbase_lock";

  final Dataset dataset;
  private final MongoCollection<BsonDocument> collection;
  private final MongoWriteTransaction transaction;
  private final boolean ownsTransaction;

  /**
   * Each document as the writes so far will leave it. The value is empty for a deleted document.
   */
  private final Map<Key, Optional<RawBsonDocument>> current = new HashMap<>();

  private final List<WriteModel<BsonDocument>> writes = new ArrayList<>();
  private final List<Key> writtenKeys = new ArrayList<>();
  private final Set<Key> marked = new HashSet<>();

  MongoCollectionWrites(
      Dataset dataset,
      MongoCollection<BsonDocument> collection,
      MongoWriteTransaction transaction,
      boolean ownsTransaction) {
    this.dataset = dataset;
    this.collection = collection;
    this.transaction = transaction;
    this.ownsTransaction = ownsTransaction;
    transaction.add(this);
  }

  MongoCollectionWrites join(Dataset other, MongoCollection<BsonDocument> its) {
    return new MongoCollectionWrites(other, its, transaction, /* ownsTransaction= */ false);
  }

  /**
   * Locks documents by setting a field, which the first read removes again. Only a real change
   * takes a lock. Without one, the transaction fails if any document changes between its first read
   * and its writes, which under load is nearly certain.
   *
   * @param onRefusal is given the collection's name if the collection refuses the field
   * @see <a
   *     href="https://www.mongodb.com/docs/manual/core/transactions-production-consideration/#in-progress-transactions-and-stale-reads">Stale
   *     reads</a>
   */
  void lock(Collection<Key> keys, Consumer<String> onRefusal) {
    transaction.run(
        session -> {
          try {
            return collection.updateMany(session, among(keys), Updates.set(LOCK, true));
          } catch (MongoWriteException refused) {
            onRefusal.accept(dataset.name());
            throw new StoreRefusedException(
                StoreRefusedException.Kind.BUSY,
                "its collection refuses the field "
                    + LOCK
                    + ", so Twinbase will retry without locking");
          }
        });
    marked.addAll(keys);
  }

  private Bson among(Collection<Key> keys) {
    return Filters.in(DocumentStore.ID, MongoDocumentReader.idsOf(dataset, keys));
  }

  @Override
  public Map<Key, DocumentStore.ReadResult> read(Collection<Key> keys) {
    if (!marked.isEmpty()) {
      transaction.run(
          session -> collection.updateMany(session, among(marked), Updates.unset(LOCK)));
      marked.clear();
    }
    return transaction.run(
        session ->
            MongoDocumentReader.read(
                dataset,
                keys,
                filter -> collection.find(session, filter, RawBsonDocument.class),
                (key, stored) -> current.putIfAbsent(key, Optional.of(stored))));
  }

  @Override
  public Value.Struct put(Key key, Value.Struct body) {
    BsonDocument document = MongoDocumentReader.identified(dataset, key, body);
    if (!MongoDocumentReader.keyOf(dataset, document).equals(key)) {
      throw new ValueMismatchException("its key cannot be stored exactly as a MongoDB _id");
    }
    RawBsonDocument encoded = MongoUpdateOrReplacePlanner.encode(document);
    int size = MongoUpdateOrReplacePlanner.sizeOf(encoded);
    if (size > MAX_BYTES) {
      throw new ValueMismatchException(
          "the document has " + size + " bytes, and MongoDB holds at most " + MAX_BYTES);
    }
    current
        .getOrDefault(key, Optional.empty())
        .map(stored -> new MongoUpdateOrReplacePlanner(byId(key), null).between(stored, encoded))
        .orElseGet(() -> Optional.of(new InsertOneModel<>(encoded)))
        .ifPresent(write -> add(key, write));
    current.put(key, Optional.of(encoded));
    return BsonValueCodec.struct(document);
  }

  @Override
  public void delete(Key key) {
    add(key, new DeleteOneModel<>(byId(key)));
    current.put(key, Optional.empty());
  }

  private BsonDocument byId(Key key) {
    return new BsonDocument(
        DocumentStore.ID, new BsonDocument("$eq", MongoDocumentReader.idOf(dataset, key)));
  }

  private void add(Key key, WriteModel<BsonDocument> write) {
    writes.add(write);
    writtenKeys.add(key);
  }

  /** Sends the writes in one bulk, and returns whether there were any. */
  boolean send(ClientSession session, MongoErrorTranslator errorTranslator) {
    try {
      if (!writes.isEmpty()) {
        collection.bulkWrite(session, writes);
      }
      return !writes.isEmpty();
    } catch (MongoBulkWriteException e) {
      BulkWriteError error = e.getWriteErrors().stream().findFirst().orElseThrow(() -> e);
      throw errorTranslator
          .refusal(error)
          .causedBy(
              new StoreRefusedException.Culprit(dataset.name(), writtenKeys.get(error.getIndex())));
    } catch (IllegalArgumentException | BsonMaximumSizeExceededException e) {
      // The driver itself rejected a field name or a size.
      throw new StoreRefusedException(
          StoreRefusedException.Kind.MISFIT, String.valueOf(e.getMessage()));
    }
  }

  @Override
  public BatchReceipt commit(long batch, byte[] body) {
    return transaction.commit(batch, body);
  }

  @Override
  public void close() {
    if (ownsTransaction) {
      transaction.close();
    }
  }
}
