package io.twinbase.records.identity;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.DocumentPaths;
import io.twinbase.core.mapping.DocumentToRecordConverter;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.spi.DocumentStore;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Assigns row keys to documents whose ids cannot be keys. It uses the key that a document holds in
 * a field, or else the document's id as text.
 */
public record DocumentRowKeyAssigner(RowKeyDocumentIdTranslator keyResolver, DocumentStore store) {
  /**
   * Assigns keys where possible. The other documents get a generated key when their rows are
   * inserted.
   */
  public void assignKeys(Map<Key, Value.Struct> documents) {
    Mapping mapping = keyResolver.mapping;
    Table table = mapping.root().table();
    if (mapping.ids().column() != null
        && table.key().stream().anyMatch(column -> table.column(column).automatic())) {
      return;
    }
    Map<Key, Value.Struct> unassigned = new LinkedHashMap<>(documents);
    unassigned.keySet().removeIf(record -> keyResolver.rowKey(record).isPresent());
    assignAll(unassigned);
  }

  /**
   * Recovers an alias after a start without the ledger. A document whose id could be a key was
   * given a different key if that one was taken, and the document still holds the different key.
   *
   * @param hasRow tells whether the table has the row that an id would lead to
   */
  public void recoverKey(Value.Struct document, Predicate<Key> hasRow) {
    Key record =
        keyResolver.mapping.documents().keyOf(requireNonNull(document.find(DocumentStore.ID)));
    Optional<Key> own =
        keyResolver.aliases().row(record).isEmpty() ? keyResolver.rowKey(record) : Optional.empty();
    if (own.isPresent()
        && keyResolver.mapping.ids().matchesConstants(document)
        && keyHeldBy(document)
            .filter(key -> !key.equals(own.get()) && hasRow.test(keyResolver.derivedId(key)))
            .isPresent()) {
      assignAll(Map.of(record, document));
    }
  }

  private void assignAll(Map<Key, Value.Struct> documents) {
    for (Map<Key, Value.Struct> unassigned = documents; !unassigned.isEmpty(); ) {
      unassigned = assign(unassigned);
    }
  }

  /**
   * Assigns keys, and returns the documents whose ids have thereby become other documents' keys.
   */
  private Map<Key, Value.Struct> assign(Map<Key, Value.Struct> documents) {
    Map<Key, List<Key>> wanted = new LinkedHashMap<>();
    documents.forEach(
        (record, document) ->
            wanted.put(
                record,
                Stream.of(
                        keyHeldBy(document).stream(),
                        keyResolver
                            .derivedRowKey(record)
                            .filter(unused -> keyResolver.generatesIds())
                            .stream(),
                        keyResolver.textKeyCandidates(record))
                    .flatMap(keys -> keys)
                    .toList()));
    Set<Key> existing =
        existing(
            wanted.values().stream()
                .flatMap(List::stream)
                .filter(keyResolver::isRowKeyFree)
                .map(keyResolver::holderOf)
                .distinct()
                .toList());
    Set<Key> given = new HashSet<>();
    Map<Key, Value.Struct> displaced = new LinkedHashMap<>();
    wanted.forEach(
        (record, keys) -> {
          for (Key key : keys) {
            Key namesake = keyResolver.holderOf(key);
            if (!given.contains(key) && keyResolver.isRowKeyFree(key)) {
              boolean contested = existing.contains(namesake) && !namesake.equals(record);
              Optional<Value.Struct> yielding =
                  contested ? holdingAnother(namesake, key) : Optional.empty();
              if (!contested || yielding.isPresent()) {
                keyResolver.assignRowKey(record, key);
                given.add(key);
                yielding
                    .filter(unused -> keyResolver.rowKey(namesake).isEmpty())
                    .ifPresent(document -> displaced.put(namesake, document));
                break;
              }
            }
          }
        });
    return displaced;
  }

  /**
   * Returns the document with this id if it holds a different key. That shows that it was inserted
   * after its id had been assigned as another document's key.
   */
  private Optional<Value.Struct> holdingAnother(Key id, Key key) {
    return store.read(keyResolver.mapping.documents(), List.of(id)).get(id)
            instanceof DocumentStore.Document document
        ? Optional.of(document.body())
            .filter(body -> keyHeldBy(body).filter(other -> !other.equals(key)).isPresent())
        : Optional.empty();
  }

  private Set<Key> existing(List<Key> ids) {
    return ids.isEmpty() ? Set.of() : store.existing(keyResolver.mapping.documents(), ids);
  }

  private Optional<Key> keyHeldBy(Value.Struct document) {
    TableNode root = keyResolver.mapping.root();
    DocumentToRecordConverter reader = new DocumentToRecordConverter(store.valueCodec());
    List<Value> parts = new ArrayList<>();
    for (ColumnBinding part : root.key()) {
      ColumnBinding binding = root.field(part.name()).orElse(part);
      boolean isOtherField =
          root.field(part.name()).isEmpty()
              && (root.paths().contains(part.path())
                  || part.field().equals(DocumentToRecordConverter.ID));
      try {
        Value shown = requireNonNullElse(DocumentPaths.find(document, binding.path()), NULL);
        parts.add(
            isOtherField || shown == NULL
                ? NULL
                : keyResolver
                    .referenceTranslator
                    .row(binding, shown)
                    .orElseGet(() -> reader.read(binding, shown)));
      } catch (ValueMismatchException e) {
        return Optional.empty();
      }
    }
    return Optional.of(new Key(parts)).filter(root.table().dataset()::fits);
  }
}
