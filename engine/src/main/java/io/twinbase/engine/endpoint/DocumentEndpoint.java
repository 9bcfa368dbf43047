package io.twinbase.engine.endpoint;

import io.twinbase.core.mapping.DocumentElements;
import io.twinbase.core.mapping.DocumentPaths;
import io.twinbase.core.mapping.DocumentReader;
import io.twinbase.core.mapping.DocumentSurvey;
import io.twinbase.core.mapping.HiddenFields;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Strays;
import io.twinbase.core.reconcile.DocumentVersions;
import io.twinbase.core.reconcile.Landing;
import io.twinbase.core.reconcile.Salvage;
import io.twinbase.core.reconcile.Write;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Value;
import io.twinbase.engine.ledger.Links;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.Store;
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

/** Records as the documents of one collection. */
public final class DocumentEndpoint implements Endpoint {
  private static final Reading UNADOPTABLE =
      new Reading.Unreadable(
          "its _id is not made from a key that its table can hold, as a split ledger needs");

  private final DocumentStore store;
  private final Identities identities;
  private final Mapping mapping;
  private final Dataset dataset;
  private final Strays strays;

  public DocumentEndpoint(DocumentStore store, Identities identities) {
    this.store = store;
    this.identities = identities;
    mapping = identities.mapping;
    dataset = mapping.documents();
    strays = new Strays(mapping);
    store.expect(dataset, DocumentPaths.tops(mapping));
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

  private DocumentForm form(Key key) {
    return new DocumentForm(identities, strays, store.spelling(), key);
  }

  @Override
  public Map<Key, Reading> read(Collection<Key> keys) {
    Map<Key, DocumentStore.Found> found = store.read(dataset, keys);
    Map<Key, Value.Struct> documents = new LinkedHashMap<>();
    found.forEach(
        (key, each) -> {
          if (each instanceof DocumentStore.Document document
              && mapping.ids().picks(document.body())) {
            documents.put(key, document.body());
          }
        });
    Set<Key> unadoptable =
        identities.adopts()
            ? Set.of()
            : Set.copyOf(identities.unknown(List.copyOf(documents.keySet())));
    documents.keySet().removeAll(unadoptable);
    new KeyClaims(identities, store).claim(documents);
    Map<Key, Reading> readings = new LinkedHashMap<>();
    keys.forEach(
        key ->
            readings.put(
                key, unadoptable.contains(key) ? UNADOPTABLE : form(key).reading(found.get(key))));
    return readings;
  }

  @Override
  public Set<Key> lacking(Map<Key, Set<Links.Link>> records) {
    Set<Key> lacking = new LinkedHashSet<>(records.keySet());
    lacking.removeAll(store.existing(dataset, records.keySet()));
    return lacking;
  }

  @Override
  public void trace(List<FeedEvent.Change> changes, Marker marker) {
    changes.forEach(change -> marker.record(change.key(), change));
  }

  @Override
  public void write(Map<Key, Write> writes, Attempt attempt) {
    write(writes, attempt, new UniqueFields(identities, List.of()));
  }

  @Override
  public Optional<String> misfit(Key key, Write write) {
    try {
      form(key).patch(write, Value.Struct.EMPTY, Content.ABSENT, write.applyTo(write.seen()));
      return Optional.empty();
    } catch (Misfit e) {
      return Optional.of(e.reason());
    }
  }

  @Override
  public BiFunction<Key, Write, Ties> ties() {
    UniqueFields unique = new UniqueFields(identities, store.uniqueIndexes(dataset));
    return (key, write) -> Ties.of(unique.changes(key, write.seen(), write.applyTo(write.seen())));
  }

  /** No constraint spans collections, and each mapping of one goes by itself. */
  @Override
  public void writeKnot(List<Strand> strands) {
    write(
        strands.get(0).writes(),
        strands.get(0).attempt(),
        new UniqueFields(identities, store.uniqueIndexes(dataset)));
  }

  /** The {@code contested} fields that change are all given a passing value first. */
  private void write(Map<Key, Write> writes, Attempt attempt, UniqueFields contested) {
    try (DocumentStore.Writes transaction = store.begin(dataset)) {
      Map<Key, DocumentStore.Found> found = transaction.read(writes.keySet());
      if (!contested.isEmpty()) {
        writes.forEach(
            (key, write) -> stepAside(transaction, key, write, found.get(key), contested));
      }
      writes.forEach(
          (key, write) -> {
            DocumentForm form = form(key);
            if (!(form.reading(found.get(key)) instanceof Reading.Found current)
                || !write.admits(current.content())
                || hasUnreadStripping(key, current)) {
              attempt.stale(key);
              return;
            }
            Value.Struct old =
                found.get(key) instanceof DocumentStore.Document document
                    ? document.body()
                    : Value.Struct.EMPTY;
            if (found.containsKey(key)
                && (found.get(key) instanceof DocumentStore.Alien || !mapping.ids().picks(old))
                && write.applyTo(current.content()).exists()) {
              attempt.refused(
                  key,
                  new Refusal(
                      Refusal.Kind.BLOCKED,
                      "a document of another kind has its _id; "
                          + (mapping.ids().format() == null
                              ? "give the mapping ids of its own, with 'id: {format: ...}'"
                              : "give that document another, or remove it")));
              return;
            }
            try {
              writeOne(
                      transaction, form, trashOf(form, attempt, key), write, current.content(), old)
                  .ifPresentOrElse(
                      landing -> attempt.written(key, landing), () -> attempt.unchanged(key));
            } catch (Misfit e) {
              if (!contested.isEmpty()) {
                // Its passing value must not land.
                throw new Refusal(e);
              }
              attempt.refused(key, new Refusal(e));
            }
          });
      attempt.commit(transaction);
    }
  }

  /**
   * A write gives stripped elements their keys back. The fields that went with the keys would then
   * pass for removed, so the document has to be read first.
   */
  private boolean hasUnreadStripping(Key key, Reading.Found current) {
    return !current.survey().strippedRows().isEmpty()
        && !current.stripped(mapping, identities.entry(key)).kept().isEmpty();
  }

  private void stepAside(
      DocumentStore.Writes transaction,
      Key key,
      Write write,
      DocumentStore.@Nullable Found found,
      UniqueFields contested) {
    if (found instanceof DocumentStore.Document old
        && form(key).reading(old) instanceof Reading.Found current
        && write.admits(current.content())) {
      Content passing = contested.vacate(key, current.content(), write.applyTo(current.content()));
      try {
        if (!passing.sameAs(current.content())) {
          transaction.put(
              key, form(key).patch(write, old.body(), current.content(), passing).body());
        }
      } catch (Misfit e) {
        throw new Refusal(e);
      }
    }
  }

  /** Empty if there was nothing to write. */
  private Optional<Landing> writeOne(
      DocumentStore.Writes transaction,
      DocumentForm form,
      DocumentTrash trash,
      Write write,
      Content current,
      Value.Struct old) {
    Key key = trash.record();
    Content target = write.applyTo(current);
    if (!target.exists()) {
      if (!current.exists()) {
        return Optional.empty();
      }
      if (write.evicts()) {
        requireNoExcludedValues(old);
      }
      transaction.delete(key);
      trash.keepDeleted(write, old, current);
      return Optional.of(salvaged(Landing.AS_PLANNED, write, old, Value.Struct.EMPTY));
    }
    if (!write.replaces()) {
      form.requireArraysKept(current, target);
    }
    DocumentForm.Patched patched =
        write.restores()
            ? patchRestored(form, trash.withRestored(write, old), write, target)
            : form.patch(write, old, write.keptOf(current), target);
    if (target.sameAs(current) && !write.replaces() && patched.body().equals(old)) {
      return Optional.empty();
    }
    // Must fail before the put, which counts as a write.
    DocumentSurvey survey = DocumentSurvey.blank();
    Content planned = form.readPatched(patched.body(), survey);
    Value.Struct body = new DocumentVersions(mapping, write).stamp(old, patched.body(), current);
    Value.Struct stored = transaction.put(key, body);
    trash.keepRemoved(write, old, current, patched.body(), target);
    Content held =
        body.fields().entrySet().stream()
                .allMatch(field -> field.getValue().equals(stored.find(field.getKey())))
            ? planned
            : form.readPatched(stored, DocumentSurvey.blank());
    Map<RowPath, Value> newIds = survey.elementIds();
    write.elementIds().forEach(newIds::remove);
    // A document store answers nothing: whatever differs, it merely holds in another form.
    return Optional.of(
        salvaged(
            write.landing(current, held, held, patched.rekeying()).withElementIds(newIds),
            write,
            old,
            body));
  }

  private DocumentTrash trashOf(DocumentForm form, Attempt attempt, Key key) {
    DocumentReader reader = new DocumentReader(store.spelling(), identities.pointers, form);
    return new DocumentTrash(
        identities, strays, new DocumentElements(mapping.root(), reader), attempt.trash(), key);
  }

  /** Starts from the restored copy, so that unmapped fields and BSON types are as they were. */
  private static DocumentForm.Patched patchRestored(
      DocumentForm form, Value.Struct restored, Write write, Content target) {
    Content from =
        !restored.fields().isEmpty()
                && form.reading(new DocumentStore.Document(restored, null))
                    instanceof Reading.Found found
            ? write.keptOf(found.content())
            : Content.ABSENT;
    return form.patch(write, restored, from, target);
  }

  /**
   * The conflict log must not hold excluded values, and the trash cannot restore a document whose
   * row has stayed. So they would be lost with a document that leaves the filter.
   */
  private void requireNoExcludedValues(Value.Struct document) {
    HiddenFields hidden = mapping.hidden();
    List<String> excluded = strays.of(document).stream().filter(hidden::touches).toList();
    if (!excluded.isEmpty() && !hidden.hide(document).equals(document)) {
      throw new Misfit(
          "its row has left the filter, and removing the document would lose the excluded values in"
              + " "
              + String.join(", ", excluded)
              + "; remove them from it, or write 'unmatched: keep'");
    }
  }

  private Landing salvaged(Landing landing, Write write, Value.Struct old, Value.Struct written) {
    return write.salvages() && strays.areLost(old, written)
        ? Salvage.with(landing, mapping.hidden().hide(old))
        : landing;
  }

  @Override
  public Transaction begin() {
    return store.begin(dataset);
  }

  @Override
  public boolean isLinked() {
    return false;
  }

  @Override
  public Map<Links.Link, RowPath> movableRows(Key record, Content content) {
    return Map.of();
  }

  @Override
  public boolean movesRows() {
    return false;
  }
}
