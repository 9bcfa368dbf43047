package io.twinbase.core.mapping;

import io.twinbase.core.record.EmbedPath;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Value;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * What a document shows beside its record's content.
 *
 * @param missingEmbeds the writable embeds that the document lacks, at any depth. An empty array is
 *     present, and so is an object that is null
 * @param elementIds the {@code _id} of each element that has one beside its key
 * @param strippedRows the known rows whose elements have an {@code _id} and do not show their keys
 */
public record DocumentStructure(
    Set<EmbedPath> missingEmbeds, Map<RowPath, Value> elementIds, Set<RowPath> strippedRows) {
  public static final DocumentStructure NONE = new DocumentStructure(Set.of(), Map.of(), Set.of());

  /** One for a {@link DocumentReader} to fill. */
  public static DocumentStructure blank() {
    return new DocumentStructure(
        new LinkedHashSet<>(), new LinkedHashMap<>(), new LinkedHashSet<>());
  }
}
