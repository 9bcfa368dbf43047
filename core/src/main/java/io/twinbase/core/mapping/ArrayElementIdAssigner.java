package io.twinbase.core.mapping;

import static io.twinbase.core.mapping.DocumentToRecordConverter.ID;

import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Value;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Gives the elements that Twinbase writes an {@code _id}, as an object mapper such as Mongoose
 * would. Without one, an application cannot address the element.
 *
 * @param objectIds null if the store has no ObjectIds
 * @param documentId the {@code _id} of the document that holds the elements
 * @param known the ids that the rows' elements had earlier, which they get again
 */
public record ArrayElementIdAssigner(
    @Nullable ObjectIds objectIds, Value documentId, Map<RowPath, Value> known) {

  /** Returns the element's fields, with an {@code _id} added if the element should have one. */
  Map<String, Value> identified(
      TableNode embed, RowPath path, boolean isNew, Map<String, Value> element) {
    Optional<Value> id = idFor(embed, path, isNew, element.get(ID));
    if (id.isEmpty()) {
      return element;
    }
    Map<String, Value> identified = new LinkedHashMap<>();
    identified.put(ID, id.get());
    element.forEach(identified::putIfAbsent);
    return identified;
  }

  private Optional<Value> idFor(
      TableNode embed, RowPath path, boolean isNew, @Nullable Value held) {
    if (held == null && isNew && known.containsKey(path)) {
      return Optional.of(known.get(path));
    }
    // A keyless element is identified by its id or else by its values, so adding an id would change
    // its identity.
    if (objectIds == null || path.hasPlaceholderKey() || !wantsObjectId(embed, isNew, objectIds)) {
      return Optional.empty();
    }
    return held == null && !embed.mapsId()
        ? Optional.of(objectIds.generate())
        : Optional.ofNullable(held).filter(unused -> isNew).flatMap(objectIds::parse);
  }

  private boolean wantsObjectId(TableNode embed, boolean isNew, ObjectIds ids) {
    return embed.form().style() == EmbedLayout.Style.OBJECT
        && switch (embed.form().elementId()) {
          case OBJECT_ID -> true;
          case LIKE_DOCUMENT ->
              isNew && embed.kind() == TableNode.Kind.CHILDREN && ids.isObjectId(documentId);
          case NONE -> false;
        };
  }
}
