package io.twinbase.mongodb;

import com.mongodb.client.model.IndexModel;
import com.mongodb.client.model.IndexOptions;
import io.twinbase.core.mapping.DocumentIdScheme;
import io.twinbase.core.schema.Index;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;

/** Converts between a collection's indexes and a table's indexes. */
final class MongoIndexConverter {
  // The server's documented limits.
  private static final int MOST_INDEXES = 63;
  private static final int MOST_FIELDS = 32;

  private static final BsonDocument NOT_NULL =
      BsonDocument.parse("{$type: ['number', 'string', 'binData', 'objectId', 'bool', 'date']}");

  private MongoIndexConverter() {}

  /**
   * Returns the ordinary ascending and descending indexes. An index that is unique among only some
   * documents does not count as unique, unless it skips only nulls.
   */
  static List<Index> read(List<BsonDocument> listed) {
    return listed.stream()
        .filter(index -> index.getDocument("key").values().stream().allMatch(BsonValue::isNumber))
        .map(
            index ->
                new Index(
                    List.copyOf(index.getDocument("key").keySet()),
                    isUnique(index) && skipsOnlyNulls(index)))
        .toList();
  }

  static boolean isUnique(BsonDocument index) {
    BsonValue unique = index.getOrDefault("unique", BsonBoolean.FALSE);
    return unique.isNumber() ? unique.asNumber().intValue() != 0 : unique.equals(BsonBoolean.TRUE);
  }

  private static boolean skipsOnlyNulls(BsonDocument index) {
    return index.getDocument("partialFilterExpression", new BsonDocument()).entrySet().stream()
        .allMatch(
            condition ->
                index.getDocument("key").containsKey(condition.getKey())
                    && (condition.getValue().equals(NOT_NULL)
                        || condition
                            .getValue()
                            .equals(new BsonDocument("$exists", BsonBoolean.TRUE))));
  }

  /**
   * Returns the MongoDB indexes to create. An application's own {@code createIndex} fails if
   * another index has the same name or definition. So a unique index is either exactly the index
   * that Mongoose builds for {@code unique: true}, or leaves that name and definition free.
   */
  static List<IndexModel> models(List<Index> indexes, List<DocumentIdScheme.Constant> constants) {
    List<DocumentIdScheme.Constant> kind =
        constants.stream().filter(DocumentIdScheme.Constant::required).toList();
    List<IndexModel> models = new ArrayList<>();
    for (Index index : withoutRepeats(indexes)) {
      if (!index.unique() || (index.required() && kind.isEmpty())) {
        models.add(new IndexModel(keys(index, 1), new IndexOptions().unique(index.unique())));
      } else {
        models.add(partial(index, kind));
        // A plain query does not name a type, so it cannot use the partial index. A descending
        // index serves the same queries as an ascending one.
        models.add(new IndexModel(keys(index, -1)));
      }
    }
    return models.stream()
        .filter(model -> model.getKeys().toBsonDocument().size() <= MOST_FIELDS)
        .sorted(Comparator.comparing(model -> !model.getOptions().isUnique()))
        .limit(MOST_INDEXES)
        .toList();
  }

  /**
   * Keeps one index for each list of fields, preferring a unique index. On PostgreSQL, Django gives
   * a unique text column a second, plain index for LIKE.
   */
  private static Collection<Index> withoutRepeats(List<Index> indexes) {
    Map<List<String>, Index> byFields = new LinkedHashMap<>();
    indexes.forEach(
        index ->
            byFields.merge(index.columns(), index, (one, other) -> one.unique() ? one : other));
    return byFields.values();
  }

  private static BsonDocument keys(Index index, int direction) {
    BsonDocument keys = new BsonDocument();
    index.columns().forEach(field -> keys.put(field, new BsonInt32(direction)));
    return keys;
  }

  /**
   * Returns a unique index that leaves out documents with a null in its fields, because in SQL no
   * NULL equals another.
   */
  private static IndexModel partial(Index index, List<DocumentIdScheme.Constant> kind) {
    BsonDocument counted = new BsonDocument();
    index.columns().forEach(field -> counted.put(field, NOT_NULL));
    kind.forEach(
        constant ->
            counted.put(String.join(".", constant.path()), BsonValueCodec.write(constant.value())));
    String name =
        String.join("_", index.columns())
            + "_unique_"
            + Integer.toHexString(counted.toJson().hashCode());
    return new IndexModel(
        keys(index, 1),
        new IndexOptions().unique(true).partialFilterExpression(counted).name(name));
  }
}
