package io.twinbase.mongodb;

import static java.util.Objects.requireNonNull;

import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.model.Filters;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.ReadSizeLimiter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.conversions.Bson;

/** Finds documents by their keys. */
final class MongoDocumentReader {
  private MongoDocumentReader() {}

  static BsonValue idOf(Dataset dataset, Key key) {
    return BsonValueCodec.write(HighPrecisionBsonKeyCodec.encode(dataset.idOf(key)));
  }

  static List<BsonValue> idsOf(Dataset dataset, Collection<Key> keys) {
    List<BsonValue> ids = new ArrayList<>();
    for (Key key : keys) {
      try {
        ids.add(idOf(dataset, key));
      } catch (ValueMismatchException noSuchId) {
        // No document can have this ID, so the key reads as absent.
      }
    }
    return ids;
  }

  static Key keyOf(Dataset dataset, BsonDocument document) {
    Value id = BsonValueCodec.read(requireNonNull(document.get(DocumentStore.ID)));
    return dataset.keyOf(
        dataset.key().size() > 1
            ? HighPrecisionBsonKeyCodec.decodeParts(id)
            : HighPrecisionBsonKeyCodec.decode(id));
  }

  /** Returns the body as BSON. A body without an ID gets the ID for the key. */
  static BsonDocument identified(Dataset dataset, Key key, Value.Struct body) {
    Map<String, Value> fields =
        new LinkedHashMap<>(DocumentStore.withId(dataset, key, body).fields());
    fields.computeIfPresent(DocumentStore.ID, (name, id) -> HighPrecisionBsonKeyCodec.encode(id));
    return BsonValueCodec.write(new Value.Struct(fields)).asDocument();
  }

  static Map<Key, DocumentStore.ReadResult> read(
      Dataset dataset, Collection<Key> keys, Function<Bson, FindIterable<RawBsonDocument>> find) {
    return read(dataset, keys, find, (key, stored) -> {});
  }

  /** Reads documents, and also passes each one to {@code asStored} in the server's own bytes. */
  static Map<Key, DocumentStore.ReadResult> read(
      Dataset dataset,
      Collection<Key> keys,
      Function<Bson, FindIterable<RawBsonDocument>> find,
      BiConsumer<Key, RawBsonDocument> asStored) {
    List<BsonValue> ids = idsOf(dataset, keys);
    Map<Key, DocumentStore.ReadResult> readResult = new LinkedHashMap<>();
    ReadSizeLimiter limiter = new ReadSizeLimiter(keys.size());
    try (MongoCursor<RawBsonDocument> cursor =
        find.apply(Filters.in(DocumentStore.ID, ids)).batchSize(ids.size() + 1).cursor()) {
      while (cursor.hasNext()) {
        RawBsonDocument raw = cursor.next();
        limiter.add(1, raw.getByteBuffer().remaining());
        BsonDocument document = raw.decode(new BsonDocumentCodec());
        Key key = keyOf(dataset, document);
        asStored.accept(key, raw);
        readResult.put(key, new DocumentStore.Document(BsonValueCodec.struct(document), null));
      }
    }
    // With a collation, the server may also match IDs that differ from the requested keys.
    readResult.keySet().retainAll(new HashSet<>(keys));
    return readResult;
  }
}
