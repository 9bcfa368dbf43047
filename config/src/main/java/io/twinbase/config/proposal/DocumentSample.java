package io.twinbase.config.proposal;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.DocumentValueCodec;
import io.twinbase.core.value.Value;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** The structure of some documents of a collection, or of the values that one field has in them. */
public final class DocumentSample {
  // The number of fields is capped, because documents may use field names as the keys of a map.
  private static final int MOST_FIELDS = 2000;

  private final DocumentValueCodec valueCodec;
  private final Map<String, DocumentSample> fields = new LinkedHashMap<>();
  private boolean arrays;
  private boolean objects;
  private boolean objectIds;
  private boolean texts;
  private boolean scalars;

  public DocumentSample(DocumentValueCodec valueCodec) {
    this.valueCodec = valueCodec;
  }

  /** The elements of an array count as values of the array's field. */
  public void add(Value value) {
    if (value instanceof Value.Array array) {
      arrays = true;
      array.elements().forEach(this::add);
    } else if (value instanceof Value.Struct object) {
      objects = true;
      object.fields().forEach(this::addField);
    } else if (value != NULL) {
      scalars = true;
      texts |= value instanceof Value.Text;
      objectIds |= valueCodec.objectIds().filter(ids -> ids.isObjectId(value)).isPresent();
    }
  }

  private void addField(String name, Value value) {
    if (fields.size() < MOST_FIELDS || fields.containsKey(name)) {
      fields.computeIfAbsent(name, unused -> new DocumentSample(valueCodec)).add(value);
    }
  }

  Set<String> fields() {
    return Collections.unmodifiableSet(fields.keySet());
  }

  /** Returns the sample of one field's values, which is empty if no document has the field. */
  DocumentSample at(String field) {
    return fields.getOrDefault(field, new DocumentSample(valueCodec));
  }

  boolean hasArrays() {
    return arrays;
  }

  boolean hasObjects() {
    return objects;
  }

  boolean hasScalars() {
    return scalars;
  }

  boolean hasTexts() {
    return texts;
  }

  boolean hasObjectIds() {
    return objectIds;
  }
}
