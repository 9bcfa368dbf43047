package io.twinbase.engine.endpoint;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.References;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.engine.ledger.Aliases;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Translates the references between one SQL store's rows into those between one other store's
 * documents.
 */
public final class Pointers implements References {
  private final Map<String, List<Target>> mapped = new HashMap<>();
  private final Map<String, List<Target>> unmapped = new ConcurrentHashMap<>();
  private final Set<String> generating = new HashSet<>();
  private final Function<String, List<Aliases>> leftBehind;

  /**
   * The documents of one table's rows.
   *
   * @param rowKeys gives the key of a document's row
   * @param ids gives the id of a row's document, where the row has an alias or is due one
   */
  private record Target(
      Aliases aliases, Function<Key, Optional<Key>> rowKeys, Function<Key, Optional<Key>> ids) {}

  /**
   * {@code leftBehind} gives the aliases that a table has from a mapping which is gone, as its
   * documents keep their ids.
   */
  public Pointers(Function<String, List<Aliases>> leftBehind) {
    this.leftBehind = leftBehind;
  }

  public void add(Identities identities) {
    if (identities.generatesIds()) {
      generating.add(identities.mapping.root().table().name());
    }
    mapped
        .computeIfAbsent(identities.mapping.root().table().name(), unused -> new ArrayList<>())
        .add(
            new Target(
                identities.aliases(),
                identities::rowKey,
                row ->
                    identities.generatesIds()
                        ? Optional.of(identities.recordKey(row))
                        : identities.aliases().record(row)));
  }

  private List<Target> targets(Binding binding) {
    String table = binding.references();
    if (table == null) {
      return List.of();
    }
    List<Target> known = mapped.getOrDefault(table, unmapped.get(table));
    if (known == null) {
      known =
          leftBehind.apply(table).stream()
              .map(
                  aliases ->
                      new Target(
                          aliases,
                          id ->
                              aliases
                                  .row(id)
                                  .or(
                                      () ->
                                          Optional.of(id)
                                              .filter(
                                                  key ->
                                                      binding
                                                              .column()
                                                              .type()
                                                              .holds(key.parts().get(0))
                                                          && aliases.record(key).isEmpty())),
                          aliases::record))
              .toList();
      unmapped.put(table, known);
    }
    return known;
  }

  @Override
  public Value canonical(Binding binding, Value held, Value read) {
    boolean mayBeId =
        (held instanceof Value.Foreign || held instanceof Value.Text)
            && !binding.column().type().holds(read);
    // The text of an ObjectId may fit the column, and still not be the key of that document's row.
    mayBeId |=
        held instanceof Value.Foreign
            && (generating.contains(binding.references())
                || (KeyMaking.holdsUuids(binding.column()) && !Values.isUuid(Values.text(read))));
    return (mayBeId && !targets(binding).isEmpty()) || isNoKey(binding, held, read)
        ? new Value.Verbatim(held)
        : read;
  }

  /**
   * Whether a document's id is not its row's key, as it has another or another document's row has
   * this.
   */
  private boolean isNoKey(Binding binding, Value id, Value key) {
    for (Target target : id == NULL ? List.<Target>of() : targets(binding)) {
      Optional<Key> row = target.aliases().row(Key.of(id));
      if (row.isPresent()
          ? !row.get().equals(Key.of(id))
          : target.aliases().record(Key.of(key)).isPresent()) {
        return true;
      }
    }
    return false;
  }

  /** A column's value, or the id of the document that it stands for if that is another. */
  Value shown(Binding binding, Value stored) {
    for (Target target : stored == NULL ? List.<Target>of() : targets(binding)) {
      Optional<Key> record =
          target.ids().apply(Key.of(stored)).filter(id -> !id.equals(Key.of(stored)));
      if (record.isPresent()) {
        return new Value.Verbatim(record.get().parts().get(0));
      }
    }
    return stored;
  }

  /**
   * Gives the references in an entry the ids that their tables have since been set to generate.
   * Otherwise the next read of the rows would take those ids for edits.
   */
  Entry withGeneratedIds(Mapping mapping, Entry entry) {
    return generating.isEmpty()
        ? entry
        : entry.restated(mapping.columnSide(), content -> withGeneratedIds(mapping, content));
  }

  private Content withGeneratedIds(Mapping mapping, Content content) {
    Content.Editor restated = content.edit();
    content.forEach(
        (path, row) ->
            mapping.node(path).fields().stream()
                .filter(binding -> generating.contains(binding.references()))
                .filter(
                    binding ->
                        row.has(binding.name())
                            && binding.column().type().holds(row.get(binding.name())))
                .forEach(
                    binding ->
                        restated.set(
                            new Field(path, binding.name()),
                            shown(binding, row.get(binding.name())))));
    return restated.done();
  }

  /** The key of the row whose document has an id. */
  Optional<Value> row(Binding binding, Value id) {
    return targets(binding).stream()
        .flatMap(target -> target.rowKeys().apply(Key.of(id)).stream())
        .map(key -> key.parts().get(0))
        .findFirst();
  }

  /**
   * A content's value as its column is to hold it. What was a plain key when it was read may since
   * have become an alias.
   */
  Value stored(Binding binding, Value value) {
    Value id = value instanceof Value.Verbatim verbatim ? verbatim.held() : value;
    if (targets(binding).isEmpty()
        || !(value instanceof Value.Verbatim || isNoKey(binding, value, value))) {
      return binding.fit(value);
    }
    return row(binding, id)
        .orElseThrow(
            () ->
                new Unready(
                    binding.field()
                        + ": no document with the id "
                        + Values.brief(id)
                        + " has a row in "
                        + binding.references(),
                    binding.references(),
                    Key.of(id)));
  }
}
