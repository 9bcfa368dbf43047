package io.twinbase.records.document;

import io.twinbase.core.mapping.DocumentElementCopier;
import io.twinbase.core.mapping.DocumentEmbedMetadata;
import io.twinbase.core.mapping.DocumentPaths;
import io.twinbase.core.mapping.DocumentToRecordConverter;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.RedactedFields;
import io.twinbase.core.mapping.UnmappedFieldFinder;
import io.twinbase.core.reconcile.DocumentVersionIncrementer;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.reconcile.UnmappedFieldBackup;
import io.twinbase.core.reconcile.WriteResult;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.ledger.BackReferences;
import io.twinbase.records.BatchPart;
import io.twinbase.records.BatchWriteOutcomeCollector;
import io.twinbase.records.FeedAffectedRecordSink;
import io.twinbase.records.RecordEndpoint;
import io.twinbase.records.RecordReadResult;
import io.twinbase.records.WriteDependencies;
import io.twinbase.records.identity.DocumentRowKeyAssigner;
import io.twinbase.records.identity.RowKeyDocumentIdTranslator;
import io.twinbase.records.table.WriteDependencyFinder;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.Transaction;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Reads and writes records as the documents of one collection. */
public final class DocumentEndpoint implements RecordEndpoint {
  private static final RecordReadResult UNADOPTABLE =
      new RecordReadResult.Unreadable(
          "its _id is not derived from a key that its table can hold, which a split ledger"
              + " requires; save the document under such an _id");

  private final DocumentStore store;
  private final RowKeyDocumentIdTranslator keyResolver;
  private final Mapping mapping;
  private final Dataset dataset;
  private final UnmappedFieldFinder unmappedFieldFinder;
  private @Nullable DocumentWriteCycleAdapter knownIndexes;

  public DocumentEndpoint(DocumentStore store, RowKeyDocumentIdTranslator keyResolver) {
    this.store = store;
    this.keyResolver = keyResolver;
    mapping = keyResolver.mapping;
    dataset = mapping.documents();
    unmappedFieldFinder = new UnmappedFieldFinder(mapping);
    store.declareFields(dataset, DocumentPaths.topLevelColumns(mapping));
  }

  @Override
  public Store store() {
    return store;
  }

  @Override
  public Dataset dataset() {
    return dataset;
  }

  @Override
  public List<Dataset> watched() {
    return List.of(dataset);
  }

  @Override
  public List<Dataset> written() {
    return List.of(dataset);
  }

  @Override
  public List<Key> recordKeys(List<Key> storeKeys) {
    return storeKeys;
  }

  private DocumentRecordMapper mapperOf(Key key) {
    return new DocumentRecordMapper(keyResolver, unmappedFieldFinder, store.valueCodec(), key);
  }

  @Override
  public Map<Key, RecordReadResult> read(Collection<Key> keys) {
    keyResolver.preloadRecords(keys);
    Map<Key, DocumentStore.ReadResult> readResult = store.read(dataset, keys);
    Map<Key, Value.Struct> documents = new LinkedHashMap<>();
    readResult.forEach(
        (key, each) -> {
          if (each instanceof DocumentStore.Document document
              && mapping.ids().matchesConstants(document.body())) {
            documents.put(key, document.body());
          }
        });
    Set<Key> unadoptable =
        keyResolver.adopts()
            ? Set.of()
            : Set.copyOf(keyResolver.withoutRowKey(List.copyOf(documents.keySet())));
    documents.keySet().removeAll(unadoptable);
    new DocumentRowKeyAssigner(keyResolver, store).assignKeys(documents);
    Map<Key, RecordReadResult> readResults = new LinkedHashMap<>();
    keys.forEach(
        key ->
            readResults.put(
                key,
                unadoptable.contains(key)
                    ? UNADOPTABLE
                    : mapperOf(key).readResult(readResult.get(key))));
    return readResults;
  }

  @Override
  public Set<Key> recordsWithMissingRows(Map<Key, Set<BackReferences.BackReference>> records) {
    Set<Key> lacking = new LinkedHashSet<>(records.keySet());
    lacking.removeAll(store.existing(dataset, records.keySet()));
    return lacking;
  }

  @Override
  public void trace(List<FeedEvent.Change> changes, FeedAffectedRecordSink sink) {
    changes.forEach(change -> sink.record(change.key(), change));
  }

  @Override
  public void write(Map<Key, RecordWritePlan> writes, BatchWriteOutcomeCollector attempt) {
    new DocumentBatchWriter(store, List.of(new BatchPart(this, writes, attempt))).write();
  }

  @Override
  public void writeTogether(List<BatchPart> parts) {
    new DocumentBatchWriter(store, parts).writeWithRetries();
  }

  @Override
  public Optional<String> validationError(Key key, RecordWritePlan write) {
    try {
      mapperOf(key)
          .patch(write, Value.Struct.EMPTY, RecordContent.ABSENT, write.applyTo(write.lastRead()));
      return Optional.empty();
    } catch (ValueMismatchException e) {
      return Optional.of(e.reason());
    }
  }

  @Override
  public BiFunction<Key, RecordWritePlan, WriteDependencies> writeDependencies() {
    DocumentWriteCycleAdapter unique =
        new DocumentWriteCycleAdapter(keyResolver, store.uniqueIndexes(dataset));
    knownIndexes = unique.isEmpty() ? null : unique;
    return (key, write) ->
        WriteDependencyFinder.of(
            unique.changes(key, write.lastRead(), write.applyTo(write.lastRead())));
  }

  @Override
  public Set<WriteDependencies.ConstraintFact> factsProvided(
      Key key, RecordContent before, RecordContent after) {
    return knownIndexes == null
        ? Set.of()
        : WriteDependencyFinder.of(knownIndexes.changes(key, before, after)).provides();
  }

  /**
   * Writes only the first member, because no constraint spans collections and each mapping's cycle
   * is resolved separately.
   */
  @Override
  public void writeCycle(List<BatchPart> members) {
    new DocumentBatchWriter(store, members.subList(0, 1)).writeCycle();
  }

  /**
   * Writes this endpoint's part of a transaction. With {@code freesUniqueValues}, each unique field
   * that changes is first set to a temporary value.
   */
  void write(DocumentStore.Writes transaction, BatchPart part, boolean freesUniqueValues) {
    Map<Key, RecordWritePlan> writes = part.writes();
    BatchWriteOutcomeCollector attempt = part.attempt();
    DocumentWriteCycleAdapter contested =
        new DocumentWriteCycleAdapter(
            keyResolver, freesUniqueValues ? store.uniqueIndexes(dataset) : List.of());
    Map<Key, DocumentStore.ReadResult> readResult = transaction.read(writes.keySet());
    if (!contested.isEmpty()) {
      writes.forEach(
          (key, write) ->
              putTemporaryValues(transaction, key, write, readResult.get(key), contested));
    }
    writes.forEach(
        (key, write) -> {
          DocumentRecordMapper mapper = mapperOf(key);
          if (!(mapper.readResult(readResult.get(key)) instanceof RecordReadResult.Found current)
              || !write.preconditionHolds(current.content())
              || hasUnreadStripping(key, current)) {
            attempt.stale(key);
            return;
          }
          Value.Struct old =
              readResult.get(key) instanceof DocumentStore.Document document
                  ? document.body()
                  : Value.Struct.EMPTY;
          if (readResult.containsKey(key)
              && (readResult.get(key) instanceof DocumentStore.NonDocument
                  || !mapping.ids().matchesConstants(old))
              && write.applyTo(current.content()).exists()) {
            attempt.refused(
                key,
                new StoreRefusedException(
                    StoreRefusedException.Kind.BLOCKED,
                    "a document in "
                        + dataset.name()
                        + " that does not belong to this mapping already has its _id; "
                        + (mapping.ids().format() == null
                            ? "give the mapping its own id pattern with 'id: {format: ...}'"
                            : "give that document a different _id, or delete it")));
            return;
          }
          try {
            writeOne(
                    transaction,
                    mapper,
                    trashOf(mapper, attempt, key),
                    write,
                    write.intern(current.content()),
                    old)
                .ifPresentOrElse(
                    result -> attempt.written(key, result), () -> attempt.unchanged(key));
          } catch (ValueMismatchException e) {
            if (!contested.isEmpty()) {
              // The record's temporary value must not commit.
              throw new StoreRefusedException(e);
            }
            attempt.refused(key, new StoreRefusedException(e));
          }
        });
  }

  /**
   * Whether the document has elements that lost their keys since the last read. A write would give
   * the keys back, and the fields that were lost with them would then look removed, so the document
   * has to be read first.
   */
  private boolean hasUnreadStripping(Key key, RecordReadResult.Found current) {
    return !current.structure().strippedRows().isEmpty()
        && !current.stripped(mapping, keyResolver.state(key)).kept().isEmpty();
  }

  private void putTemporaryValues(
      DocumentStore.Writes transaction,
      Key key,
      RecordWritePlan write,
      DocumentStore.@Nullable ReadResult readResult,
      DocumentWriteCycleAdapter contested) {
    if (readResult instanceof DocumentStore.Document old
        && mapperOf(key).readResult(old) instanceof RecordReadResult.Found current
        && write.preconditionHolds(current.content())) {
      RecordContent temporary =
          contested.withTemporaryValues(key, current.content(), write.applyTo(current.content()));
      try {
        if (!temporary.sameAs(current.content())) {
          transaction.put(
              key, mapperOf(key).patch(write, old.body(), current.content(), temporary).body());
        }
      } catch (ValueMismatchException e) {
        throw new StoreRefusedException(e);
      }
    }
  }

  /** Writes one document, and returns empty if there was nothing to write. */
  private Optional<WriteResult> writeOne(
      DocumentStore.Writes transaction,
      DocumentRecordMapper mapper,
      DocumentTrashCopier trash,
      RecordWritePlan write,
      RecordContent current,
      Value.Struct old) {
    Key key = trash.record();
    RecordContent target = write.applyTo(current);
    if (!target.exists()) {
      if (!current.exists()) {
        return Optional.empty();
      }
      if (write.evicts()) {
        requireNoExcludedValues(old);
      }
      transaction.delete(key);
      trash.keepDeleted(write, old, current);
      return Optional.of(
          withUnmappedBackup(WriteResult.AS_PLANNED, write, old, Value.Struct.EMPTY));
    }
    if (!write.replaces()) {
      mapper.requireArraysKept(current, target);
    }
    DocumentRecordMapper.Patched patched =
        write.restores()
            ? patchRestored(mapper, trash.withRestored(write, old), write, target)
            : mapper.patch(write, old, write.keptOf(current), target);
    if (target.sameAs(current) && !write.replaces() && patched.body().equals(old)) {
      return Optional.empty();
    }
    // Must fail before the put, which counts as a write.
    DocumentEmbedMetadata survey = DocumentEmbedMetadata.blank();
    RecordContent planned = mapper.readPatched(patched.body(), survey);
    Value.Struct body =
        new DocumentVersionIncrementer(mapping, write)
            .withNextVersion(old, patched.body(), current);
    Value.Struct stored = transaction.put(key, body);
    trash.keepRemoved(write, old, current, patched.body(), target);
    RecordContent held =
        body.fields().entrySet().stream()
                .allMatch(field -> field.getValue().equals(stored.find(field.getKey())))
            ? planned
            : mapper.readPatched(stored, DocumentEmbedMetadata.blank());
    Map<RowPath, Value> newIds = survey.elementIds();
    write.elementIds().forEach(newIds::remove);
    // A document store makes no store-generated changes. Any difference is only another
    // representation of the value.
    return Optional.of(
        withUnmappedBackup(
            write.resultOf(current, held, held, patched.keyChanges()).withElementIds(newIds),
            write,
            old,
            body));
  }

  private DocumentTrashCopier trashOf(
      DocumentRecordMapper mapper, BatchWriteOutcomeCollector attempt, Key key) {
    DocumentToRecordConverter reader =
        new DocumentToRecordConverter(store.valueCodec(), keyResolver.referenceTranslator, mapper);
    return new DocumentTrashCopier(
        keyResolver,
        unmappedFieldFinder,
        new DocumentElementCopier(mapping.root(), reader),
        attempt.trash(),
        key);
  }

  /** Starts from the restored copy, so that unmapped fields and BSON types are as they were. */
  private static DocumentRecordMapper.Patched patchRestored(
      DocumentRecordMapper mapper,
      Value.Struct restored,
      RecordWritePlan write,
      RecordContent target) {
    RecordContent from =
        !restored.fields().isEmpty()
                && mapper.readResult(new DocumentStore.Document(restored, null))
                    instanceof RecordReadResult.Found found
            ? write.keptOf(found.content())
            : RecordContent.ABSENT;
    return mapper.patch(write, restored, from, target);
  }

  /**
   * The conflict log must not hold excluded values, and the trash cannot restore a document whose
   * row has stayed. So they would be lost with a document that leaves the filter.
   */
  private void requireNoExcludedValues(Value.Struct document) {
    RedactedFields hidden = mapping.hidden();
    List<String> excluded =
        unmappedFieldFinder.of(document).stream().filter(hidden::touches).toList();
    if (!excluded.isEmpty() && !hidden.hide(document).equals(document)) {
      throw new ValueMismatchException(
          "its row no longer meets the mapping's 'where', and removing the document would lose the"
              + " excluded values in "
              + String.join(", ", excluded)
              + "; remove those fields from the document, or add 'unmatched: keep' to the mapping");
    }
  }

  private WriteResult withUnmappedBackup(
      WriteResult result, RecordWritePlan write, Value.Struct old, Value.Struct written) {
    return write.logsUnmapped() && unmappedFieldFinder.areLost(old, written)
        ? UnmappedFieldBackup.with(result, mapping.hidden().hide(old))
        : result;
  }

  @Override
  public Transaction begin() {
    return store.begin(dataset);
  }

  @Override
  public boolean usesBackReferences() {
    return false;
  }

  @Override
  public Map<BackReferences.BackReference, RowPath> movableRows(Key record, RecordContent content) {
    return Map.of();
  }

  @Override
  public boolean movesRows() {
    return false;
  }
}
