package io.twinbase.engine.endpoint;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.mapping.DocumentPatcher;
import io.twinbase.core.mapping.DocumentReader;
import io.twinbase.core.mapping.DocumentSurvey;
import io.twinbase.core.mapping.ElementIdSource;
import io.twinbase.core.mapping.GivenKeys;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Spelling;
import io.twinbase.core.mapping.Strays;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.MissingEmbeds;
import io.twinbase.core.reconcile.Write;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.EmbedPath;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.Rekeying;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.Scale;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** How one record lies in its document. */
final class DocumentForm implements GivenKeys {
  private final Identities identities;
  private final Mapping mapping;
  private final Strays strays;
  private final Key record;
  private final Spelling spelling;
  private final DocumentReader reader;
  private @Nullable Entry entry;
  private @Nullable Map<Map.Entry<EmbedPath, Value>, Key> keysById;

  /**
   * A document that is to take another's place, and the keys by which its keyless elements are then
   * known.
   */
  record Patched(Value.Struct body, Rekeying rekeying) {}

  DocumentForm(Identities identities, Strays strays, Spelling spelling, Key record) {
    this.strays = strays;
    this.identities = identities;
    this.spelling = spelling;
    this.record = record;
    mapping = identities.mapping;
    reader = new DocumentReader(spelling, identities.pointers, this);
  }

  @Override
  public Optional<Key> of(RowPath pending) {
    return Optional.ofNullable(entry().unkeyed().get(pending));
  }

  @Override
  public Optional<Key> ofElement(EmbedPath array, Value id) {
    if (keysById == null) {
      Map<Map.Entry<EmbedPath, Value>, Key> keys = new HashMap<>();
      entry().elementIds().entrySet().stream()
          .filter(known -> !known.getKey().isPending())
          .forEach(
              known ->
                  keys.putIfAbsent(
                      Map.entry(EmbedPath.of(known.getKey()), known.getValue()),
                      known.getKey().last().key()));
      keysById = keys;
    }
    return Optional.ofNullable(keysById.get(Map.entry(array, id)));
  }

  /** Until the sides have agreed on a record, the table's rows count too, as do retained rows. */
  @Override
  public Map<Key, Row> candidates(RowPath parent, String embed) {
    Side documents = mapping.columnSide().other();
    boolean agreed =
        entry().seen(documents).exists() && !entry().clashes().containsKey(Field.RECORD);
    Content known = entry().seen(agreed ? documents : documents.other());
    Map<Key, Row> rows = new LinkedHashMap<>();
    known.children(parent, embed).stream()
        .filter(path -> !path.isPending())
        .forEach(path -> rows.put(path.last().key(), known.row(path)));
    if (rows.isEmpty()) {
      MissingEmbeds.retainedRows(mapping, entry()).stream()
          .filter(
              path -> !path.isPending() && EmbedPath.of(path).equals(new EmbedPath(parent, embed)))
          .forEach(path -> rows.put(path.last().key(), entry().merged().row(path)));
    }
    return rows;
  }

  private Entry entry() {
    if (entry == null) {
      entry = identities.entry(record);
    }
    return entry;
  }

  Reading reading(DocumentStore.@Nullable Found found) {
    if (found instanceof DocumentStore.Unreadable unreadable) {
      return new Reading.Unreadable(unreadable.reason());
    }
    if (found instanceof DocumentStore.Alien alien && wasSeen()) {
      return new Reading.Unreadable(
          "it is " + alien.what() + " now; put the document back, or delete that");
    }
    if (!(found instanceof DocumentStore.Document document)) {
      return Reading.Found.ABSENT;
    } else if (!mapping.ids().picks(document.body())) {
      return wasSeen()
          ? new Reading.Unreadable(
              "it no longer has "
                  + mapping.ids().describeConstants()
                  + "; put that back, or delete the document")
          : Reading.Found.ABSENT;
    }
    try {
      DocumentSurvey survey = DocumentSurvey.blank();
      Content content = withoutUnshownKey(reader.read(mapping.root(), document.body(), survey));
      new Scale(1).add(content.rows().size(), 0);
      return new Reading.Found(
          content,
          Set.of(),
          document.modifiedAt(),
          survey,
          strays.of(document.body()),
          false,
          false,
          List.of(),
          content.size() == 1
              ? RowLocator.NONE
              : new ElementLocator(mapping.root(), reader, document.body()));
    } catch (Misfit e) {
      return new Reading.Unreadable(e.reason());
    } catch (Refusal e) {
      return new Reading.Unreadable(e.reason());
    }
  }

  private boolean wasSeen() {
    return entry().seen(mapping.columnSide().other()).exists();
  }

  /** Reads a document that {@link #patch} has made, and in which every key that is known stands. */
  Content readPatched(Value.Struct body, DocumentSurvey survey) {
    return withoutUnshownKey(afresh().read(mapping.root(), body, survey));
  }

  private DocumentReader afresh() {
    return new DocumentReader(spelling, identities.pointers, GivenKeys.NONE);
  }

  /** In a document whose id is its key, a field under the key's name is the application's own. */
  private Content withoutUnshownKey(Content content) {
    Optional<Field> unshown =
        identities
            .shownKey()
            .filter(field -> identities.referringKey().isEmpty())
            .filter(
                field ->
                    content.row(RowPath.ROOT).has(field.column())
                        && identities
                            .rowKey(record)
                            .filter(row -> identities.showsKey(record, row))
                            .isEmpty());
    return unshown.isEmpty() ? content : content.only(field -> !field.equals(unshown.get()));
  }

  /**
   * A new element must not be written into an array that has gone missing since the last read. The
   * array would be present again, and its other rows would pass for removed elements.
   */
  void requireArraysKept(Content from, Content to) {
    Side documents = mapping.columnSide().other();
    if (to.size() == 1 || !from.exists() || !mapping.sends(documents)) {
      return;
    }
    boolean overtaken =
        to.rows().keySet().stream()
            .filter(row -> !from.has(row) && from.has(row.parent()))
            .map(EmbedPath::of)
            .distinct()
            .anyMatch(
                embed ->
                    mapping.node(embed.parent()).embed(embed.embed()).orElseThrow().isOwned()
                        && embed.rowsIn(from).isEmpty()
                        && !embed.rowsIn(entry().seen(documents)).isEmpty());
    if (overtaken) {
      throw new Refusal(Refusal.Kind.BUSY, "an application has just removed an array from it");
    }
  }

  Patched patch(Write write, Value.Struct old, Content from, Content to) {
    Value id = requireNonNullElse(old.find(DocumentStore.ID), record.parts().get(0));
    ElementIdSource ids =
        new ElementIdSource(spelling.objectIds().orElse(null), id, write.elementIds());
    Value.Struct body = new DocumentPatcher(reader, ids, from, to).patch(mapping, old);
    // Of two equal elements without a key, the second counts as the first once that has one.
    List<RowPath> after = to.hasPending() ? afresh().unkeyed(mapping.root(), body) : List.of();
    List<RowPath> before =
        after.isEmpty() || !from.exists()
            ? List.of()
            : reader.unkeyed(mapping.root(), old).stream().filter(to::has).toList();
    Map<RowPath, Key> keys = new TreeMap<>();
    for (int i = 0;
        before.size() == after.size()
            && !Set.copyOf(before).equals(Set.copyOf(after))
            && i < before.size();
        i++) {
      keys.put(before.get(i), after.get(i).last().key());
    }
    return new Patched(body, new Rekeying(keys));
  }
}
