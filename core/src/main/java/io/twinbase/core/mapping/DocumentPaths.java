package io.twinbase.core.mapping;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ColumnTypeInferrer;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads and writes the nested fields and embeds that a mapping names in a document. */
public final class DocumentPaths {
  private DocumentPaths() {}

  /**
   * Returns the objects that an embed has in its parent object: none, one, or the elements of an
   * array.
   */
  public static List<Value.Struct> of(TableNode embed, Value.Struct parent) {
    if (embed.isFlat()) {
      return List.of(parent);
    }
    Value held = find(parent, embed.path());
    if (held == null || held == NULL) {
      return List.of();
    } else if (embed.kind() != TableNode.Kind.CHILDREN) {
      return List.of(object(embed.name(), held));
    }
    if (!(held instanceof Value.Array array)) {
      throw new ValueMismatchException(
          embed.name() + ": " + Values.kindOf(held) + " is not an array");
    }
    return array.elements().stream()
        .map(
            element ->
                embed.form().style() == EmbedLayout.Style.VALUE
                    ? new Value.Struct(Map.of(embed.key().get(0).field(), element))
                    : object(embed.name(), element))
        .toList();
  }

  /** The value at a path, or null if it is missing. */
  public static @Nullable Value find(Value.Struct object, List<String> path) {
    Value value = object.find(path.get(0));
    if (path.size() == 1 || value == null) {
      return value;
    }
    return value == NULL ? null : find(object(path.get(0), value), path.subList(1, path.size()));
  }

  /** Like {@link #find}, with NULL for whatever is not there. */
  public static Value valueAt(Value.Struct object, List<String> path) {
    Value held = object;
    for (String name : path) {
      held = held instanceof Value.Struct inner ? inner.fields().getOrDefault(name, NULL) : NULL;
    }
    return held;
  }

  static void set(Map<String, Value> object, List<String> path, Value value) {
    if (path.size() == 1) {
      object.put(path.get(0), value);
      return;
    }
    Map<String, Value> inner =
        new LinkedHashMap<>(
            object.get(path.get(0)) instanceof Value.Struct struct ? struct.fields() : Map.of());
    set(inner, path.subList(1, path.size()), value);
    object.put(path.get(0), new Value.Struct(inner));
  }

  private static Value.Struct object(String field, Value value) {
    if (value instanceof Value.Struct struct) {
      return struct;
    }
    throw new ValueMismatchException(field + ": " + Values.kindOf(value) + " is not an object");
  }

  /** Every field that the mapping names in a document's own object. */
  public static List<List<String>> paths(Mapping mapping) {
    List<List<String>> paths = new ArrayList<>(mapping.root().paths());
    paths.add(List.of(DocumentToRecordConverter.ID));
    mapping.ids().constants().forEach(constant -> paths.add(constant.path()));
    return paths;
  }

  /**
   * Returns the fields of a node's object that do not count as unmapped: the mapped fields, the
   * object's {@code _id}, and the document's version counter.
   */
  public static List<List<String>> knownPaths(Mapping mapping, TableNode node) {
    boolean root = node.kind() == TableNode.Kind.ROOT;
    List<List<String>> paths = new ArrayList<>(root ? paths(mapping) : node.paths());
    paths.add(List.of(DocumentToRecordConverter.ID));
    if (root && mapping.version() != null) {
      paths.add(List.of(mapping.version().name()));
    }
    return paths;
  }

  /**
   * Describes the top-level fields of a document as typed columns. A field that contains other
   * fields has the JSON type, and counts as never NULL.
   */
  public static List<Column> topLevelColumns(Mapping mapping) {
    Map<String, Column> tops = new LinkedHashMap<>();
    mapping
        .root()
        .inOneObject()
        .flatMap(node -> node.fields().stream())
        .filter(binding -> binding.path().size() == 1)
        .forEach(
            binding ->
                tops.put(
                    binding.field(),
                    new Column(
                        binding.field(),
                        binding.conversion().shownType(binding.column().type()),
                        "",
                        binding.column().nullable(),
                        false,
                        false)));
    mapping.ids().constants().stream()
        .filter(constant -> constant.path().size() == 1)
        .forEach(
            constant -> {
              ColumnTypeInferrer inferrer = new ColumnTypeInferrer();
              inferrer.add(constant.value());
              tops.put(
                  constant.path().get(0),
                  new Column(constant.path().get(0), inferrer.type(), "", false, false, false));
            });
    paths(mapping).stream()
        .map(path -> path.get(0))
        .filter(name -> !name.equals(DocumentToRecordConverter.ID))
        .forEach(
            name ->
                tops.putIfAbsent(
                    name, new Column(name, new ColumnType.JsonTree(), "", false, false, false)));
    return List.copyOf(tops.values());
  }
}
