package io.twinbase.mongodb;

import io.twinbase.core.mapping.ObjectIds;
import io.twinbase.core.value.Value;
import java.util.Optional;
import org.bson.BsonObjectId;
import org.bson.types.ObjectId;

/**
 * Generates and parses MongoDB's ObjectIds, which begin with the second in which they were
 * generated.
 */
final class BsonObjectIdGenerator implements ObjectIds {
  @Override
  public Value generate() {
    return BsonValueCodec.read(new BsonObjectId());
  }

  @Override
  public boolean isObjectId(Value value) {
    return value instanceof Value.Foreign && BsonValueCodec.write(value).isObjectId();
  }

  @Override
  public Optional<Value> parse(Value value) {
    return value instanceof Value.Text text && ObjectId.isValid(text.value())
        ? Optional.of(new ObjectId(text.value()))
            .filter(id -> id.toHexString().equals(text.value()))
            .map(id -> BsonValueCodec.read(new BsonObjectId(id)))
        : Optional.empty();
  }
}
