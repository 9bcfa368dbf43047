package io.twinbase.mongodb;

import com.mongodb.client.model.changestream.ChangeStreamDocument;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Extracts the paths that an update changed, such as {@code lines.2.qty}. The server computes them
 * from the event's {@code updateDescription}, so that the new values are neither sent nor decoded.
 */
final class ChangedFieldPaths {
  static final String FIELD = "changedPaths";

  /** The aggregation expression for the paths. It yields null for any event except an update. */
  static final BsonDocument EXPRESSION =
      BsonDocument.parse(
          """
          {$concatArrays: [
            {$map: {input: {$objectToArray: "$updateDescription.updatedFields"}, in: "$$this.k"}},
            {$ifNull: ["$updateDescription.removedFields", []]},
            {$ifNull: ["$updateDescription.truncatedArrays.field", []]}]}
          """);

  private ChangedFieldPaths() {}

  /**
   * Returns the changed paths, or null if the event has none, as for an insert or a replacement.
   */
  static @Nullable List<String> of(ChangeStreamDocument<BsonDocument> change) {
    BsonDocument extra = change.getExtraElements();
    return extra != null && extra.get(FIELD) instanceof BsonArray paths
        ? paths.stream().map(path -> path.asString().getValue()).toList()
        : null;
  }
}
