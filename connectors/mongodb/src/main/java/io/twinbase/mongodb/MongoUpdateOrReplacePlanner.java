package io.twinbase.mongodb;

import com.mongodb.client.model.Collation;
import com.mongodb.client.model.ReplaceOneModel;
import com.mongodb.client.model.ReplaceOptions;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.UpdateOptions;
import com.mongodb.client.model.WriteModel;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the write that changes an existing document: an update of the changed fields where
 * possible, and otherwise a replacement.
 *
 * @param collation the filter's collation, or null to use the collection's
 */
record MongoUpdateOrReplacePlanner(Bson filter, @Nullable Collation collation) {
  /** The size limit of a document, a command and a change event alike. */
  static final int MAX_BYTES = 16 * 1024 * 1024;

  private static final int EVENT_OVERHEAD = 16 * 1024;

  static RawBsonDocument encode(BsonDocument document) {
    return new RawBsonDocument(document, new BsonDocumentCodec());
  }

  static int sizeOf(RawBsonDocument document) {
    return document.getByteBuffer().remaining();
  }

  /**
   * Returns the write that turns the stored document into the wanted one, or empty if they are
   * identical.
   */
  Optional<WriteModel<BsonDocument>> between(RawBsonDocument stored, RawBsonDocument wanted) {
    BsonDocument before = stored.decode(new BsonDocumentCodec());
    BsonDocument after = wanted.decode(new BsonDocumentCodec());
    Optional<BsonDocument> update = MongoSetUnsetBuilder.between(before, after);
    if (update.filter(BsonDocument::isEmpty).isPresent()) {
      return Optional.empty();
    }
    // If a field name is stored twice, $set changes the first value, but a read returns the last.
    boolean repeatsNames = sizeOf(encode(before)) < sizeOf(stored);
    return Optional.of(
        update
            .map(MongoUpdateOrReplacePlanner::encode)
            // An application's change stream may ask for the whole document beside the changes.
            .filter(changes -> sizeOf(changes) + sizeOf(wanted) <= MAX_BYTES - EVENT_OVERHEAD)
            .filter(changes -> !repeatsNames)
            .<WriteModel<BsonDocument>>map(
                changes -> new UpdateOneModel<>(filter, changes, options()))
            .orElseGet(() -> replacement(after, sizeOf(wanted) < MAX_BYTES / 4 && !repeatsNames)));
  }

  /** A write that matches the document and leaves it as it is. */
  WriteModel<BsonDocument> noOpUpdate() {
    return new UpdateOneModel<>(filter, new BsonDocument("$set", new BsonDocument()), options());
  }

  /**
   * Returns a write that replaces the document. With a pipeline, the server works out the changed
   * fields itself, and reports an update if they are smaller than the document. Only a pipeline can
   * store a field such as {@code $cost}.
   */
  private WriteModel<BsonDocument> replacement(BsonDocument document, boolean prefersPipeline) {
    return prefersPipeline || document.keySet().stream().anyMatch(name -> name.startsWith("$"))
        ? new UpdateOneModel<>(
            filter,
            List.of(new BsonDocument("$replaceWith", new BsonDocument("$literal", document))),
            options())
        : new ReplaceOneModel<>(filter, document, new ReplaceOptions().collation(collation));
  }

  private UpdateOptions options() {
    return new UpdateOptions().collation(collation);
  }
}
