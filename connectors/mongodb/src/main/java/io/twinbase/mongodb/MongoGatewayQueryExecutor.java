package io.twinbase.mongodb;

import static java.util.Objects.requireNonNullElse;

import com.mongodb.ReadConcern;
import com.mongodb.TransactionOptions;
import com.mongodb.bulk.BulkWriteResult;
import com.mongodb.client.ClientSession;
import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Collation;
import com.mongodb.client.model.DeleteOneModel;
import com.mongodb.client.model.DeleteOptions;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.InsertOneModel;
import com.mongodb.client.model.Projections;
import com.mongodb.client.model.WriteModel;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.GatewayCapableDocumentStore;
import io.twinbase.spi.GatewayDocumentQuery;
import io.twinbase.spi.StoreRefusedException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonMaxKey;
import org.bson.BsonValue;
import org.bson.Document;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/**
 * Runs the reads and writes that the gateway makes for an application. Each write to several
 * documents runs in its own transaction.
 */
record MongoGatewayQueryExecutor(
    MongoClient client, MongoDatabase database, MongoErrorTranslator errorTranslator) {
  /**
   * Compares text by its bytes. A collection's own collation could leave documents out of a range,
   * or miss an edit that only changes case.
   */
  static final Collation BINARY = Collation.builder().locale("simple").build();

  private static final int BATCH_SIZE = 1000;

  Stream<Map.Entry<Key, DocumentStore.ReadResult>> find(
      Dataset dataset, GatewayDocumentQuery query) {
    List<Bson> filters = new ArrayList<>();
    Optional.ofNullable(query.keys())
        .ifPresent(
            keys ->
                filters.add(
                    Filters.in(
                        DocumentStore.ID,
                        keys.stream()
                            .flatMap(
                                key ->
                                    attempt(() -> MongoDocumentReader.idOf(dataset, key)).stream())
                            .toList())));
    query
        .conditions()
        .forEach(condition -> attempt(() -> filterOf(dataset, condition)).ifPresent(filters::add));
    FindIterable<BsonDocument> find =
        collection(dataset)
            .find(filters.isEmpty() ? Filters.empty() : Filters.and(filters))
            .batchSize(BATCH_SIZE);
    // Only a text range needs the binary collation. A lookup keeps the collection's collation, so
    // that it can use the indexes, and finds no fewer documents that way.
    if (query.conditions().stream().anyMatch(MongoGatewayQueryExecutor::isTextRange)) {
      find.collation(BINARY);
    }
    Optional.ofNullable(query.fields())
        .filter(fields -> fields.stream().allMatch(MongoGatewayQueryExecutor::isPlain))
        .ifPresent(
            fields ->
                find.projection(
                    Projections.include(
                        Stream.concat(Stream.of(DocumentStore.ID), fields.stream()).toList())));
    MongoCursor<BsonDocument> cursor = errorTranslator.call(find::cursor);
    return Stream.generate(
            () ->
                errorTranslator.call(
                    () ->
                        cursor.hasNext()
                            ? Optional.of(cursor.next())
                            : Optional.<BsonDocument>empty()))
        .takeWhile(Optional::isPresent)
        .map(Optional::orElseThrow)
        .map(
            document ->
                Map.<Key, DocumentStore.ReadResult>entry(
                    MongoDocumentReader.keyOf(dataset, document),
                    new DocumentStore.Document(BsonValueCodec.struct(document), null)))
        .onClose(cursor::close);
  }

  private static boolean isTextRange(GatewayDocumentQuery.Condition condition) {
    return (condition.relation() == GatewayDocumentQuery.Relation.AT_LEAST
            || condition.relation() == GatewayDocumentQuery.Relation.AT_MOST)
        && condition.values().get(0) instanceof Value.Text;
  }

  /**
   * Returns the result of {@code work}, or empty for a value that MongoDB cannot hold or a
   * condition that it cannot express.
   */
  private static <T> Optional<T> attempt(Supplier<@Nullable T> work) {
    try {
      return Optional.ofNullable(work.get());
    } catch (ValueMismatchException e) {
      return Optional.empty();
    }
  }

  /**
   * Whether a field's name is safe in a query. Any other name would be read as a path or an
   * operator.
   */
  private static boolean isPlain(String field) {
    return !field.contains(".") && !field.startsWith("$");
  }

  private static @Nullable Bson filterOf(
      Dataset dataset, GatewayDocumentQuery.Condition condition) {
    List<BsonValue> values = condition.values().stream().map(BsonValueCodec::write).toList();
    boolean inPart = condition.inKey() && dataset.key().size() > 1;
    if (!isPlain(condition.name())) {
      return null;
    } else if (inPart
        && dataset.keyNames().get(0).equals(condition.name())
        && condition.relation() == GatewayDocumentQuery.Relation.AMONG
        && values.size() == 1) {
      // The _id index holds only whole IDs, which sort field by field, so a match on the first
      // field becomes a range.
      BsonDocument first = new BsonDocument(condition.name(), values.get(0));
      return Filters.and(
          Filters.gte(DocumentStore.ID, first),
          Filters.lte(
              DocumentStore.ID, first.clone().append(dataset.keyNames().get(1), new BsonMaxKey())));
    }
    String path =
        inPart
            ? DocumentStore.ID + "." + condition.name()
            : condition.inKey() ? DocumentStore.ID : condition.name();
    return switch (condition.relation()) {
      case AMONG -> Filters.in(path, values);
      case AT_LEAST -> orZeroDate(path, values.get(0), Filters.gte(path, values.get(0)));
      case AT_MOST -> orZeroDate(path, values.get(0), Filters.lte(path, values.get(0)));
      case MATCHES -> Filters.regex(path, values.get(0).asString().getValue());
    };
  }

  /**
   * Extends a range of dates to match text too, because a zero date is stored as text, which no
   * date range includes.
   */
  private static Bson orZeroDate(String path, BsonValue bound, Bson range) {
    return bound.isDateTime() ? Filters.or(range, Filters.gte(path, "")) : range;
  }

  private MongoCollection<BsonDocument> collection(Dataset dataset) {
    return database.getCollection(dataset.name(), BsonDocument.class);
  }

  boolean swap(List<GatewayCapableDocumentStore.Swap> swaps) {
    Map<Dataset, List<WriteModel<BsonDocument>>> writes = new LinkedHashMap<>();
    // Deletes go first, as they free unique values.
    swaps.stream()
        .sorted(Comparator.comparing(swap -> swap.after() != null))
        .forEach(
            swap ->
                writes
                    .computeIfAbsent(swap.dataset(), unused -> new ArrayList<>())
                    .add(modelOf(swap)));
    try (ClientSession session = client.startSession()) {
      if (swaps.size() > 1) {
        session.startTransaction(
            TransactionOptions.builder().readConcern(ReadConcern.LOCAL).build());
      }
      return errorTranslator.inTransaction(
          () -> {
            boolean all =
                writes.entrySet().stream()
                    .allMatch(
                        its ->
                            matchedOrInserted(
                                    collection(its.getKey()).bulkWrite(session, its.getValue()))
                                == its.getValue().size());
            if (all && session.hasActiveTransaction()) {
              session.commitTransaction();
            }
            return all;
          });
    } catch (StoreRefusedException refusal) {
      if (refusal.kind() == StoreRefusedException.Kind.BUSY) {
        return false;
      }
      throw refusal;
    }
  }

  private static int matchedOrInserted(BulkWriteResult result) {
    return result.getInsertedCount() + result.getMatchedCount() + result.getDeletedCount();
  }

  private static WriteModel<BsonDocument> modelOf(GatewayCapableDocumentStore.Swap swap) {
    Value.Struct before = swap.before();
    Value.Struct after = swap.after();
    try {
      BsonDocument document =
          MongoDocumentReader.identified(
              swap.dataset(), swap.key(), requireNonNullElse(after, Value.Struct.EMPTY));
      if (before == null) {
        return new InsertOneModel<>(document);
      }
      // MongoDB 5.0 fails to optimise an $eq that has $$ROOT itself as an operand.
      Document comparison =
          new Document(
              "$cmp",
              List.of("$$ROOT", new BsonDocument("$literal", BsonValueCodec.write(before))));
      Bson unchanged =
          Filters.and(
              Filters.in(DocumentStore.ID, MongoDocumentReader.idOf(swap.dataset(), swap.key())),
              Filters.expr(new Document("$eq", List.of(comparison, 0))));
      MongoUpdateOrReplacePlanner updates = new MongoUpdateOrReplacePlanner(unchanged, BINARY);
      return after == null
          ? new DeleteOneModel<>(unchanged, new DeleteOptions().collation(BINARY))
          : updates
              .between(
                  MongoUpdateOrReplacePlanner.encode(BsonValueCodec.write(before).asDocument()),
                  MongoUpdateOrReplacePlanner.encode(document))
              .orElseGet(updates::noOpUpdate);
    } catch (ValueMismatchException e) {
      throw new StoreRefusedException(e);
    }
  }
}
