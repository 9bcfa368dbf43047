package io.twinbase.core.mapping;

import io.twinbase.core.record.EmbedPath;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Copies whole elements, with their unmapped fields, out of a document and back into one. */
public record DocumentElementCopier(TableNode root, DocumentToRecordConverter reader) {

  /** Returns the elements at the given paths. A plain value is wrapped in an object. */
  public Map<RowPath, Value.Struct> at(Value.Struct document, Set<RowPath> paths) {
    Map<RowPath, Value.Struct> found = new LinkedHashMap<>();
    collect(root, new DocumentToRecordConverter.Element(RowPath.ROOT, document), paths, found);
    return found;
  }

  private void collect(
      TableNode node,
      DocumentToRecordConverter.Element element,
      Set<RowPath> paths,
      Map<RowPath, Value.Struct> found) {
    if (paths.contains(element.path())) {
      found.put(element.path(), element.object());
      return;
    }
    for (TableNode embed : node.embeds()) {
      reader.elements(embed, element).forEach(child -> collect(embed, child, paths, found));
    }
  }

  /**
   * Returns the document with the elements appended to their arrays. An element at the root path
   * replaces the document.
   *
   * @throws ValueMismatchException if the document's structure does not match the mapping
   */
  public Value.Struct with(Value.Struct document, Map<RowPath, Value.Struct> elements) {
    Map<EmbedPath, Map<RowPath, Value.Struct>> byArray = new HashMap<>();
    elements.forEach(
        (path, element) -> {
          if (!path.isRoot()) {
            byArray
                .computeIfAbsent(
                    new EmbedPath(path.parent(), path.last().embed()),
                    unused -> new LinkedHashMap<>())
                .put(path, element);
          }
        });
    return with(root, RowPath.ROOT, elements.getOrDefault(RowPath.ROOT, document), byArray);
  }

  private Value.Struct with(
      TableNode node,
      RowPath path,
      Value.Struct object,
      Map<EmbedPath, Map<RowPath, Value.Struct>> added) {
    Value.Struct result = object;
    for (TableNode embed : node.embeds()) {
      if (embed.isFlat()) {
        result = with(embed, path.child(embed.name(), Key.NONE), result, added);
        continue;
      }
      Map<RowPath, Value.Struct> elements = new LinkedHashMap<>();
      reader
          .elements(embed, new DocumentToRecordConverter.Element(path, result))
          .forEach(element -> elements.put(element.path(), element.object()));
      List<Value.Struct> before = new ArrayList<>(elements.values());
      added
          .getOrDefault(new EmbedPath(path, embed.name()), Map.of())
          .forEach(elements::putIfAbsent);
      elements.replaceAll((place, element) -> with(embed, place, element, added));
      List<Value.Struct> after = new ArrayList<>(elements.values());
      if (!after.equals(before)) {
        Map<String, Value> fields = new LinkedHashMap<>(result.fields());
        DocumentPaths.set(fields, embed.path(), DocumentPatcher.toEmbedValue(embed, after));
        result = new Value.Struct(fields);
      }
    }
    return result;
  }
}
