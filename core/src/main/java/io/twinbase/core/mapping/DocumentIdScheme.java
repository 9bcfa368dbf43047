package io.twinbase.core.mapping;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a mapping's documents get their ids, and are told from others in their collection.
 *
 * @param format makes an id of a row's key
 * @param column holds the id of a row's document, where that is not made from its key
 * @param objectIds whether a row that has no document yet gets one with a new ObjectId
 */
public record DocumentIdScheme(
    @Nullable TextTemplate format,
    @Nullable Column column,
    boolean objectIds,
    List<Constant> constants) {
  public static final DocumentIdScheme PLAIN = new DocumentIdScheme(null, null, false, List.of());

  /**
   * A field that every document is given. Unless it is {@code required}, one that lacks it counts
   * too.
   */
  public record Constant(List<String> path, Value value, boolean required) {}

  /** Whether a document is of this mapping's kind. */
  public boolean picks(Value.Struct document) {
    for (Constant constant : constants) {
      Value held = DocumentPaths.valueAt(document, constant.path());
      if (held == NULL ? constant.required() : !Values.same(held, constant.value())) {
        return false;
      }
    }
    return true;
  }

  /** Whether no document can be of both kinds. */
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
