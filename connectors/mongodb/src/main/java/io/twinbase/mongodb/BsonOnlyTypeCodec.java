package io.twinbase.mongodb;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.mapping.DocumentValueCodec;
import io.twinbase.core.mapping.ObjectIds;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.spi.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonObjectId;
import org.bson.BsonValue;
import org.bson.json.JsonWriterSettings;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * Converts the BSON types that SQL lacks. In a JSON column, each such value is {@code {"$bson":
 * EXTENDED_JSON}}, so that bare Extended JSON stays plain data. In a text column, an ObjectId or a
 * UUID is its usual text, and keeps its BSON type when that text is edited.
 */
final class BsonOnlyTypeCodec implements DocumentValueCodec {
  private static final String TAG = "$bson";
  private static final JsonWriterSettings READABLE = JsonWriterSettings.builder().build();
  private static final Pattern OBJECT_ID = Pattern.compile("[0-9a-f]{24}");

  @Override
  public Value read(ColumnType type, Value held) {
    if (type instanceof ColumnType.JsonTree) {
      return Values.mapLeaves(held, BsonOnlyTypeCodec::tag);
    } else if (type instanceof ColumnType.ArrayOf array) {
      return ColumnType.ArrayOf.mapElements(held, element -> read(array.element(), element));
    } else if (type instanceof ColumnType.Timestamp || type instanceof ColumnType.Exact) {
      return HighPrecisionBsonKeyCodec.decode(held);
    } else if (type instanceof ColumnType.Characters && held instanceof Value.Foreign) {
      BsonValue bson = BsonValueCodec.write(held);
      return bson.isObjectId()
          ? new Value.Text(bson.asObjectId().getValue().toHexString())
          : isUuid(bson) ? new Value.Text(bson.asBinary().asUuid().toString()) : held;
    }
    return held;
  }

  @Override
  public Value write(ColumnType type, Value value, @Nullable Value replaced) {
    if (type instanceof ColumnType.JsonTree) {
      return untag(value);
    } else if (type instanceof ColumnType.ArrayOf array) {
      Value model =
          replaced instanceof Value.Array old && !old.elements().isEmpty()
              ? old.elements().get(0)
              : null;
      return ColumnType.ArrayOf.mapElements(
          value, element -> write(array.element(), element, model));
    } else if (value instanceof Value.Text text && replaced instanceof Value.Foreign) {
      BsonValue before = BsonValueCodec.write(replaced);
      if (before.isObjectId() && OBJECT_ID.matcher(text.value()).matches()) {
        return BsonValueCodec.read(new BsonObjectId(new ObjectId(text.value())));
      } else if (isUuid(before)
          && Values.isUuid(text.value())
          && text.value().equals(text.value().toLowerCase(Locale.ROOT))) {
        return BsonValueCodec.read(new BsonBinary(UUID.fromString(text.value())));
      }
    }
    return value;
  }

  /**
   * Restores the field order of a DBRef. Drivers recognise a DBRef by that order, which {@code
   * jsonb} does not keep.
   */
  @Override
  public Value.Struct arrange(Value.Struct object) {
    if (object.find("$ref") == null || object.find("$id") == null) {
      return object;
    }
    Map<String, Value> fields = new LinkedHashMap<>();
    for (String name : List.of("$ref", "$id", "$db")) {
      Optional.ofNullable(object.find(name)).ifPresent(value -> fields.put(name, value));
    }
    fields.putAll(object.fields());
    return new Value.Struct(fields);
  }

  @Override
  public Value exactKey(ColumnType type, Value written) {
    return type instanceof ColumnType.JsonTree
        ? written
        : HighPrecisionBsonKeyCodec.encode(written);
  }

  @Override
  public Optional<ObjectIds> objectIds() {
    return Optional.of(new BsonObjectIdGenerator());
  }

  /** Whether the ID is an ObjectId, or a UUID in the standard or the legacy encoding. */
  @Override
  public boolean isGeneratedId(Value id) {
    if (!(id instanceof Value.Foreign)) {
      return false;
    }
    BsonValue bson = BsonValueCodec.write(id);
    return bson.isObjectId()
        || (bson.isBinary() && BsonBinarySubType.isUuid(bson.asBinary().getType()));
  }

  @Override
  public Optional<Value> foreignId(String typed) {
    if (Values.isUuid(typed)) {
      return Optional.of(BsonValueCodec.read(new BsonBinary(UUID.fromString(typed))));
    }
    try {
      return Optional.of(
              OBJECT_ID.matcher(typed).matches()
                  ? new BsonObjectId(new ObjectId(typed))
                  : BsonValueCodec.parse(typed))
          .filter(id -> id.isObjectId() || id.isBinary())
          .map(BsonValueCodec::read);
    } catch (RuntimeException notExtendedJson) {
      return Optional.empty();
    }
  }

  private static boolean isUuid(BsonValue bson) {
    return bson.isBinary()
        && bson.asBinary().getType() == BsonBinarySubType.UUID_STANDARD.getValue()
        && bson.asBinary().getData().length == 16;
  }

  private static Value tag(Value leaf) {
    if (leaf == NULL
        || leaf instanceof Value.Text
        || leaf instanceof Value.Bool
        || Values.number(leaf) != null) {
      return leaf;
    }
    String json =
        BsonValueCodec.extendedJson(
            BsonValueCodec.write(leaf),
            leaf instanceof Value.Time ? READABLE : BsonValueCodec.EXACT);
    return new Value.Struct(Map.of(TAG, Json.parse(json.getBytes(UTF_8))));
  }

  private Value untag(Value value) {
    if (value instanceof Value.Array array) {
      return new Value.Array(array.elements().stream().map(this::untag).toList());
    } else if (value instanceof Value.Struct struct) {
      Map<String, Value> fields = new LinkedHashMap<>(struct.fields());
      fields.replaceAll((name, field) -> untag(field));
      return tagged(struct).orElseGet(() -> arrange(new Value.Struct(fields)));
    }
    return value;
  }

  /**
   * Returns the BSON value that a tagged object stands for. Only the exact form that {@link #tag}
   * writes counts, so that every JSON value reads back unchanged.
   */
  private static Optional<Value> tagged(Value.Struct struct) {
    if (struct.fields().size() != 1 || !(struct.find(TAG) instanceof Value.Struct notation)) {
      return Optional.empty();
    }
    try {
      return Optional.of(BsonValueCodec.read(BsonValueCodec.parse(Json.compact(notation))))
          .filter(leaf -> !(leaf instanceof Value.Struct) && tag(leaf).equals(struct));
    } catch (RuntimeException notExtendedJson) {
      // The driver's parser throws many different exception types.
      return Optional.empty();
    }
  }
}
