package io.twinbase.core.mapping;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Defines how a mapping's documents get their ids, and how to distinguish them from other documents
 * in the collection.
 *
 * @param format builds a document's id from its row's key
 * @param column the column that holds the document's id, if the id is not built from the key
 * @param objectIds whether the document for a new row gets a new ObjectId
 */
public record DocumentIdScheme(
    @Nullable ReversibleTextPattern format,
    @Nullable Column column,
    boolean objectIds,
    List<Constant> constants) {
  public static final DocumentIdScheme PLAIN = new DocumentIdScheme(null, null, false, List.of());

  /**
   * A constant field that Twinbase writes to every document. Unless the field is {@code required},
   * a document that lacks it also belongs to the mapping.
   */
  public record Constant(List<String> path, Value value, boolean required) {}

  /** Whether a document belongs to this mapping, judging by the constants. */
  public boolean matchesConstants(Value.Struct document) {
    for (Constant constant : constants) {
      Value held = DocumentPaths.valueAt(document, constant.path());
      if (held == NULL ? constant.required() : !Values.same(held, constant.value())) {
        return false;
      }
    }
    return true;
  }

  /** Whether the constants guarantee that no document belongs to both mappings. */
  public boolean excludes(DocumentIdScheme other) {
    return constants.stream()
        .anyMatch(
            mine ->
                other.constants.stream()
                    .anyMatch(
                        theirs ->
                            mine.required()
                                && theirs.required()
                                && mine.path().equals(theirs.path())
                                && !Values.same(mine.value(), theirs.value())));
  }

  public String describeConstants() {
    return constants.stream()
        .map(constant -> String.join(".", constant.path()) + ": " + Values.brief(constant.value()))
        .collect(joining(", "));
  }
}
